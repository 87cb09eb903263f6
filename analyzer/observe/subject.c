#include "analyzer/observe/subject.h"
#include "analyzer/util/proc.h"

#include <fcntl.h>
#include <limits.h>

void subject_announce(void)
{
    AUTO_FREE char *layout = xasprintf("%ju", (uintmax_t)STORE_LAYOUT);
    setenv(RUN_OBSERVER_VARIABLE, layout, 1);
}

bool subject_read(const struct subject *subject, const void *address, void *out, size_t size)
{
    return (intptr_t)address >= 0 &&
           pread(subject->memory, out, size, (off_t)(intptr_t)address) == (ssize_t)size;
}

bool subject_write(const struct subject *subject, const void *address, const void *bytes, size_t size)
{
    return (intptr_t)address >= 0 &&
           pwrite(subject->memory, bytes, size, (off_t)(intptr_t)address) == (ssize_t)size;
}

// Where the anchor lies in an object that is mapped from `start` on, or 0 if it has none.
static uintptr_t find_anchor(const char *path, uintptr_t start)
{
    struct elf_file file;
    if (!elf_file_open(path, &file))
        return 0;
    const Elf64_Shdr *anchor = elf_file_section(&file, STORE_ANCHOR_SECTION);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.data;
    uintptr_t address = 0;
    if (anchor && header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) <= file.size) {
        struct elf_image image = {(const Elf64_Phdr *)(file.data + header->e_phoff), header->e_phnum, 0};
        const Elf64_Phdr *first = elf_image_header(&image, PT_LOAD);
        address = first ? start - (first->p_vaddr - first->p_offset) + anchor->sh_addr : 0;
    }
    elf_file_close(&file);
    return address;
}

// Its number in its own pid namespace, which is the last of several.
static int own_pid(int pid)
{
    AUTO_FREE char *status = (char *)proc_read(pid, "status").data;
    char *rest = status ? strstr(status, "\nNSpid:") : NULL;
    for (rest = rest ? rest + strlen("\nNSpid:") : NULL; rest && *rest == '\t';)
        pid = (int)strtol(rest, &rest, 10);
    return pid;
}

// Of several copies of the runtime only one starts. A child has its parent's until it has a start time of its
// own.
static bool try_anchor(struct subject *subject, uintptr_t address)
{
    struct store_anchor anchor;
    struct process *its_process, facts;
    if (!address || !subject_read(subject, (void *)address, &anchor, sizeof anchor) ||
        anchor.layout != STORE_LAYOUT)
        return false;
    subject->store = (uintptr_t)anchor.store;
    return subject_read(subject, IN_STORE(subject, process), &its_process, sizeof(void *)) &&
           subject_read(subject, its_process, &facts, sizeof facts) && facts.started && facts.start_ns &&
           facts.pid == own_pid(subject->pid);
}

// The executable may have been rebuilt, so it is reached through /proc.
static bool find_store(struct subject *subject)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", subject->pid);
    AUTO_FREE char *maps = (char *)proc_read(subject->pid, "maps").data;
    char executable[PATH_MAX] = "";
    if (!maps || readlink(link, executable, sizeof executable - 1) < 0)
        return false;
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        char *after;
        uintptr_t start = strtoull(line, &after, 16);
        bool is_executable = path && strcmp(path, executable) == 0;
        bool is_file_start = strstr(after, "p 00000000 ");
        if (is_file_start && (is_executable || (path && strstr(path, ".so"))) &&
            try_anchor(subject, find_anchor(is_executable ? link : path, start)))
            return true;
    }
    return false;
}

bool subject_open(int pid, struct subject *out)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/mem", pid);
    *out = (struct subject){.pid = pid, .memory = open(path, O_RDWR | O_CLOEXEC)};
    if (out->memory >= 0 && find_store(out))
        return true;
    subject_close(out);
    return false;
}

void subject_close(struct subject *subject)
{
    auto_close(&subject->memory);
}

// The state goes last, because whoever changes that also puts the keys right.
bool subject_alert(const struct subject *subject)
{
    struct arcs_shared *its_arcs, arcs;
    if (!subject_read(subject, IN_STORE(subject, arcs), &its_arcs, sizeof(void *)) ||
        !subject_read(subject, its_arcs, &arcs, sizeof arcs))
        return false;
    for (size_t i = 0; i < SLOT_KEY_COPIES && arcs.keys[i]; i++)
        subject_write(subject, (void *)arcs.keys[i], &(uintptr_t){WRONG_SLOT_KEY}, sizeof(uintptr_t));
    return subject_write(subject, (char *)its_arcs + offsetof(struct arcs_shared, state),
                         &(uint8_t){ARCS_ASK}, 1);
}
