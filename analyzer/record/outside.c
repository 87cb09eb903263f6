#include "analyzer/record/outside.h"
#include "analyzer/record/child.h"
#include "analyzer/record/finish.h"
#include "analyzer/record/preload.h"
#include "analyzer/util/text.h"
#include "base/event_open.h"
#include "gmon/encode.h"
#include "gmon/files.h"
#include "gmon/read.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum program_loader outside_loader_of(const char *path)
{
    AUTO_CLOSE int fd = file_kind_of(path) == FILE_PROGRAM ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    Elf64_Ehdr header;
    if (fd < 0 || read(fd, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return LOADER_USUAL;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        char name[PATH_MAX] = "";
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
            sizeof segment)
            return LOADER_USUAL;
        if (segment.p_type == PT_INTERP)
            return pread(fd, name, MIN(segment.p_filesz, sizeof name - 1), (off_t)segment.p_offset) > 0 &&
                           strstr(name, "ld-musl")
                       ? LOADER_MUSL
                       : LOADER_USUAL;
    }
    return LOADER_NONE;
}

static bool may_sample(void)
{
    struct event clock;
    event_parse("task-clock", strlen("task-clock"), &clock);
    struct perf_event_attr attr = {.disabled = 1, .exclude_kernel = 1};
    AUTO_CLOSE int fd = (int)MAX(event_open(&clock, (struct event_target){.cpu = -1}, &attr), -1);
    return fd >= 0;
}

bool outside_suits(const char *program)
{
    return outside_loader_of(program) != LOADER_USUAL &&
           preload_is_loader_obstacle(preload_obstacle(program)) && may_sample();
}

// Dynamic programs that the static one started have the runtime, and may have saved their part already.
static bool save(struct gmon_file *file, const struct run_identity *identity, struct error *err)
{
    struct run_files saved = run_files_find(identity->path, identity->id);
    bool has_others = saved.paths.count && strcmp(saved.paths.items[0], identity->path) == 0;
    run_files_free(&saved);
    file->run_id = identity->id;
    if (!has_others)
        return gmon_save(identity->path, file, err);
    struct file_bytes others;
    if (!file_load(identity->path, GMON_LIMIT_MIB, &others, err))
        return false;
    AUTO_FREE uint8_t *owned = others.data;
    __attribute__((cleanup(buffer_free))) struct buffer bytes = {0};
    // gprof takes the histogram of one program only.
    struct gmon_file plain = *file;
    plain.histogram_count = 0;
    for (size_t i = 0; i < file->process_count; i++)
        file->processes[i].histograms_end = 0;
    gmon_encode(&plain, &bytes);
    buffer_append(&bytes, owned + GMON_HEADER_SIZE, others.size - GMON_HEADER_SIZE);
    return bytes.failed ? error_set(err, "out of memory")
                        : file_replace(identity->path, bytes.data, bytes.size, err);
}

static _Noreturn void be_sampler(const struct outside_sampler *sampler, int gate)
{
    setpgid(0, 0); // The program may outlive a Ctrl-C.
    signal(SIGTTOU, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    pid_t pid;
    struct run_identity identity;
    if (TEMP_FAILURE_RETRY(read(gate, &pid, sizeof pid)) != sizeof pid ||
        !run_identity_parse(getenv(RUN_VARIABLE) ?: "", &identity))
        _exit(0);
    struct gmon_file *file = sampler->sample(sampler->settings, pid, gate);
    // As after SIGKILL, the parent will say how it ended.
    for (size_t i = 0; file && i < file->process_count; i++)
        if (file->processes[i].pid == (uint32_t)pid && file->processes[i].ending != GMON_EXECUTED)
            file->processes[i].ending = GMON_RUNNING;
    struct error err;
    if (file && !save(file, &identity, &err))
        text_warn("%s", err.text);
    _exit(0);
}

struct outside outside_begin(const struct supervisor *supervisor, const char *command)
{
    AUTO_FREE char *program = supervisor->outside ? preload_find_program(command) : NULL;
    int ends[2];
    if (!program || !outside_suits(program) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct outside){.gate = -1};
    pid_t pid = child_fork(supervisor);
    if (pid == 0) {
        close(ends[0]);
        auto_close(&(int){supervisor->input == STDIN_FILENO ? -1 : supervisor->input});
        be_sampler(supervisor->outside, ends[1]);
    }
    close(ends[1]);
    return (struct outside){MAX(pid, 0), ends[0]};
}

void outside_pass_gate(int gate)
{
    pid_t pid = getpid();
    char ready;
    if (gate >= 0 && send(gate, &pid, sizeof pid, MSG_NOSIGNAL) == sizeof pid)
        TEMP_FAILURE_RETRY(recv(gate, &ready, 1, 0));
}

void outside_end(struct outside outside)
{
    auto_close(&outside.gate);
    if (outside.pid)
        TEMP_FAILURE_RETRY(waitpid(outside.pid, NULL, 0));
}
