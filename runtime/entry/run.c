#include "runtime/entry/run.h"
#include "base/pages.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/complain.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4000 };

static struct buffer entry; // This run, as it stands in the environment.

static void note_option(const char *variable, const char *value)
{
    const char *parts[] = {process.options.size ? " " : "", variable, "=", value};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        buffer_append_text(&process.options, parts[i]);
}

static void read_options(char *const *environment)
{
    process.settings = run_defaults;
    for (const struct run_option *option = run_options; option < run_options + RUN_OPTION_COUNT; option++) {
        const char *value = run_getenv(environment, option->variable);
        if (value && !option->apply(&process.settings, value))
            COMPLAIN("ignoring ", option->variable, ", which must be ", option->expected);
        else if (value && option->letter != 'o')
            note_option(option->variable, value);
    }
    process.frequency = run_clock_frequency(&process.settings);
}

static void read_command(void)
{
    char *text = buffer_extend(&process.command, LONGEST_COMMAND);
    long fd = SYS(openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    long size = text && fd >= 0 ? SYS(read, fd, text, LONGEST_COMMAND) : 0;
    if (fd >= 0)
        SYS(close, fd);
    if (size > 0) {
        text[size - 1] = 0;
        process.command.size = (size_t)size;
    } else {
        process.command.size = 0;
        buffer_append(&process.command, program_invocation_name, strlen(program_invocation_name) + 1);
    }
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

char *const *run_add_to(char *const *environment, char **room, size_t size)
{
    if (size < 2)
        return environment;
    memcpy(room, environment, (size - 2) * sizeof *room);
    room[size - 2] = (char *)entry.data;
    room[size - 1] = NULL;
    return room;
}

// As putenv, without malloc.
static void export_entry(void)
{
    for (char **old = environ; *old; old++)
        if (strncmp(*old, (char *)entry.data, sizeof RUN_VARIABLE) == 0) {
            *old = (char *)entry.data;
            return;
        }
    size_t size = count_entries(environ) + 2;
    char **longer = pages_get(size * sizeof *longer);
    if (longer)
        environ = (char **)run_add_to(environ, longer, size);
}

struct inquiry {
    const char *path;
    bool has_runtime;
};

static long look_for_runtime(void *argument)
{
    struct inquiry *inquiry = argument;
    struct elf_file file;
    if (elf_file_open(inquiry->path, &file)) {
        inquiry->has_runtime = elf_file_section(&file, ".hprof");
        elf_file_close(&file);
    }
    return 0;
}

size_t run_room_needed(const char *path, char *const *environment)
{
    if (!entry.data || entry.failed || run_getenv(environment, RUN_VARIABLE))
        return 1;
    struct inquiry inquiry = {.path = path};
    uint64_t mask = guest_block_signals();
    if (process_is_profiled())
        descriptors_lend(look_for_runtime, &inquiry);
    else
        look_for_runtime(&inquiry);
    guest_set_mask(mask);
    return inquiry.has_runtime ? count_entries(environment) + 2 : 1;
}

// A rank that was started by a profiled launcher needs a file of its own. Returns whether it got one.
static bool branch_off_for_rank(void)
{
    struct buffer suffix = {0};
    buffer_append_text(&suffix, ".");
    buffer_append_number(&suffix, (uint64_t)process.rank);
    bool has_one = suffix.failed ||
                   (process.path.size >= suffix.size &&
                    !memcmp(process.path.data + process.path.size - suffix.size, suffix.data, suffix.size));
    if (!has_one)
        buffer_append_text(&process.path, (char *)suffix.data);
    buffer_free(&suffix);
    return !has_one;
}

// An hprof run of another release could not read this one's store.
static bool is_observed(char *const *environment)
{
    struct buffer layout = {0};
    buffer_append_number(&layout, STORE_LAYOUT);
    const char *offered = run_getenv(environment, RUN_OBSERVER_VARIABLE);
    bool is_same = offered && !layout.failed && strcmp(offered, (char *)layout.data) == 0;
    buffer_free(&layout);
    return is_same;
}

bool run_join(void)
{
    process.privileged = getauxval(AT_SECURE);
    char *const *environment = process.privileged ? NULL : environ;
    read_options(environment);
    read_command();
    process.rank = run_rank(environment);
    process.rank_count = run_rank_count(environment);
    process.is_observed = is_observed(environment);

    struct run_identity run;
    const char *inherited = run_getenv(environment, RUN_VARIABLE);
    if (inherited && run_identity_parse(inherited, &run)) {
        buffer_append_text(&process.path, run.path);
        if (process.rank >= 0 && branch_off_for_rank())
            run.executable = 0;
    } else {
        run = (struct run_identity){.id = run_random_id()};
        run_output_path(process.settings.output, environment, &process.path);
        process.file_each = !process.settings.output && run_getenv(environment, "GMON_OUT_PREFIX");
    }

    const struct gmon_module *module = modules_get(MODULE_EXECUTABLE);
    uint64_t executable = gmon_crc32(0, module->build_id, module->build_id_size) + UINT64_C(1);
    bool first = !run.executable;
    process.run_id = run.id;
    process.writes_classic_records = first || run.executable == executable;
    if (environment && !process.file_each && !process.path.failed) {
        buffer_append_text(&entry, RUN_VARIABLE "=");
        run_identity_format(
            &(struct run_identity){run.id, first ? executable : run.executable, (char *)process.path.data},
            &entry);
        if (first && !entry.failed)
            export_entry();
    }
    return first;
}

void run_after_fork(void)
{
    if (!process.file_each || process.path.failed)
        return;
    while (process.path.data[process.path.size - 1] != '.')
        process.path.size--;
    buffer_append_number(&process.path, (uint64_t)process.pid);
    process.run_id = run_random_id();
}
