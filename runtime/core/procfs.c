#include "runtime/core/procfs.h"
#include "base/sys.h"

#include <fcntl.h>
#include <string.h>

static char *put_text(char *end, const char *text)
{
    size_t length = strlen(text);
    return (char *)memcpy(end, text, length + 1) + length;
}

static char *put_number(char *end, unsigned number)
{
    char digits[12], *first = digits + sizeof digits;
    *--first = 0;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return put_text(end, first);
}

struct procfs_path procfs_path(int pid, int tid, const char *name)
{
    struct procfs_path path;
    char *end = put_text(path.text, "/proc/");
    end = pid == PROCFS_SELF ? put_text(end, "self") : put_number(end, (unsigned)pid);
    if (tid)
        end = put_number(put_text(end, "/task/"), (unsigned)tid);
    put_text(put_text(end, "/"), name);
    return path;
}

long procfs_read(int pid, int tid, const char *name, char *text, size_t size)
{
    struct procfs_path path = procfs_path(pid, tid, name);
    memset(text, 0, size);
    long fd = SYS(openat, AT_FDCWD, path.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fd;
    long length = SYS(read, fd, text, size - 1);
    SYS(close, fd);
    return length;
}

const char *procfs_field(const char *text, const char *label)
{
    size_t length = strlen(label);
    for (const char *at = text; *at; at++)
        if ((at == text || at[-1] == '\n') && strncmp(at, label, length) == 0)
            return at + length;
    return "";
}

struct procfs_numbers procfs_read_numbers(int pid, int tid, const char *name)
{
    char text[200];
    long length = procfs_read(pid, tid, name, text, sizeof text);
    struct procfs_numbers numbers = {.count = length < 0 ? length : 0};
    const long most = sizeof numbers.items / sizeof *numbers.items;
    for (const char *at = text + (*text == '-'); *at >= '0' && *at <= '9' && numbers.count < most;
         at += *at == ' ') {
        bool is_hex = at[1] == 'x';
        uint64_t *number = &numbers.items[numbers.count++];
        for (at += is_hex ? 2 : 0; *at > ' '; at++)
            *number = *number * (is_hex ? 16 : 10) + (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
    }
    return numbers;
}
