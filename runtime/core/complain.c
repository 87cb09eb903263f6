#include "runtime/core/complain.h"
#include "base/sys.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat original;

void complain_start(void)
{
    SYS(fstat, STDERR_FILENO, &original);
}

void complain(const char *const *parts, size_t count)
{
    struct stat now = {0};
    if (SYS(fstat, STDERR_FILENO, &now) != 0 || now.st_dev != original.st_dev ||
        now.st_ino != original.st_ino)
        return;
    char line[1024] = "hprof: ";
    size_t length = sizeof "hprof: " - 1;
    for (size_t i = 0; i < count; i++)
        for (const char *next = parts[i]; *next && length < sizeof line - 1; next++)
            line[length++] = (unsigned char)*next < ' ' ? '?' : *next;
    line[length++] = '\n';
    long result = SYS(write, STDERR_FILENO, line, length);
    if (result == -EPIPE || result == -EFBIG)
        sys_drop_signal(result == -EPIPE ? SIGPIPE : SIGXFSZ);
}
