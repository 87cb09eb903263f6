#include "analyzer/grind/file.h"
#include "analyzer/profile/advice.h"
#include "analyzer/profile/blocks.h"
#include "analyzer/profile/classic.h"
#include "analyzer/profile/columns.h"
#include "analyzer/profile/cut_short.h"
#include "analyzer/profile/events.h"
#include "analyzer/profile/grind.h"
#include "analyzer/profile/heap.h"
#include "analyzer/profile/load_address.h"
#include "analyzer/profile/loops.h"
#include "analyzer/profile/modules.h"
#include "analyzer/profile/namesakes.h"
#include "analyzer/profile/processes.h"
#include "analyzer/profile/runs.h"
#include "analyzer/profile/settings.h"
#include "analyzer/profile/simulation.h"
#include "analyzer/profile/timeline.h"
#include "analyzer/profile/unseen.h"
#include "analyzer/symbols/perf_map.h"

#include <errno.h>
#include <glob.h>

static bool open_program(struct builder *builder, const char *path, struct error *err)
{
    struct module *code;
    if (!module_open(path, &code, err))
        return false;
    modules_add_program(builder, code);
    return true;
}

static const struct module_info *program_info(const struct builder *builder)
{
    uint32_t program = builder->named_program;
    return program == PROFILE_NONE ? NULL : module_info(builder->images.items[program].code);
}

static bool has_numbered_files(const char *path)
{
    AUTO_FREE char *pattern = concat(path, ".[0-9]*", NULL);
    glob_t found = {0};
    bool any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static bool explain_missing_file(const struct builder *builder, const char *path, struct error *err)
{
    if (strcmp(lbasename(path), "gmon.out") != 0)
        return error_set(err,
                         "%s: no such file\nName a profile, such as gmon.out; to run a program and record "
                         "one, use: hprof run ./PROGRAM ARGUMENTS",
                         path);
    if (has_numbered_files(path))
        return error_set(err,
                         "%s: no such file, but there is one for each rank or process\nName them all: %s.*",
                         path, path);
    const struct module_info *info = program_info(builder);
    const char *program = builder->request->program;
    if (!info || !program)
        return error_set(err,
                         "%s: no such file, so no profiled program has run in this folder\n"
                         "Run a program that was built with -pg, or for any program use: hprof run ./PROGRAM",
                         path);
    const char *folder = strchr(program, '/') ? "" : "./";
    if (info->starts_profiling || info->has_runtime)
        return error_set(err,
                         "%s: no such file; %s writes it when it ends, in the folder where it was run\n"
                         "Run %s%s first.%s",
                         path, program, folder, program,
                         info->has_runtime ? ""
                                           : " If it ends by a signal or _exit, start it with `hprof run`.");
    if (info->calls_mcount || info->calls_cyg_hooks)
        return error_set(err, "%s: no such file; %s was compiled with %s\nRecord it with: hprof run %s%s",
                         path, program,
                         info->calls_mcount ? "-pg but linked without it"
                                            : "-finstrument-functions, but has no runtime to write one",
                         folder, program);
    return error_set(
        err,
        "%s: no such file; %s was not built with -pg\n"
        "Give -pg both when compiling and when linking, and run it again; or use: hprof run %s%s",
        path, program, folder, program);
}

static struct gmon_target target_of(const struct builder *builder)
{
    const struct module_info *info = program_info(builder);
    return (struct gmon_target){.pointer_size = info ? info->pointer_size : sizeof(void *),
                                .big_endian = info && info->big_endian,
                                .layout = builder->request->layout,
                                .windows = info && !info->is_elf};
}

static bool add_file(struct builder *builder, const struct gmon_file *file, const char *path,
                     struct error *err)
{
    struct profile *profile = builder->profile;
    if (profile->file_count > 1 && profile->estimated == file->from_hprof) {
        const char *first = builder->request->paths[0];
        return error_set(
            err,
            "%s has measured stacks and %s is a classic gprof file, so their times do not add up\n"
            "Report on each kind by itself.",
            file->from_hprof ? path : first, file->from_hprof ? first : path);
    }
    profile->estimated = !file->from_hprof;
    profile->gaps |= file->damage ? PROFILE_DAMAGED : 0;
    if (file->damage)
        builder_warn(builder,
                     "%s is damaged (%s), so only its complete parts are shown. Run the program again.", path,
                     file->damage);
    if (file->from_hprof)
        return processes_add_file(builder, file, path, err);

    if (builder->request->thread || builder->request->process)
        return error_set(err,
                         "%s is a classic gprof file, which records no threads or processes\n"
                         "Record the program with `hprof run`.",
                         path);
    if (builder->request->takes_no_program)
        return error_set(err,
                         "%s is a classic gprof file, which does not name its program\n"
                         "Record the program again, with `hprof run`.",
                         path);
    if (builder->named_program == PROFILE_NONE)
        return error_set(err,
                         "%s is a classic gprof file, which does not name its program\n"
                         "Name the program first: hprof PROGRAM %s",
                         path, path);
    classic_add_file(builder, file, path);
    return true;
}

// Frees the bytes as soon as they are decoded, since loading is when memory peaks.
static bool add_gmon_bytes(struct builder *builder, struct file_bytes bytes, const char *path,
                           struct error *err)
{
    struct gmon_file *file;
    bool is_decoded = gmon_decode(bytes.data, bytes.size, target_of(builder), &file, err);
    free(bytes.data);
    if (!is_decoded)
        return error_prefix(err, path);
    if (builder->named_program != PROFILE_NONE)
        load_address_undo(file, builder->images.items[builder->named_program].code);
    perf_map_name_frames(file);
    bool ok = add_file(builder, file, path, err);
    gmon_file_free(file);
    return ok;
}

// Other tools' formats. What none of them recognises is taken for gmon.out, of which some kinds have no mark.
static const struct reader *const readers[] = {&grind_reader};

static bool add_path(struct builder *builder, const char *path, struct error *err)
{
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0 && errno == ENOENT)
        return explain_missing_file(builder, path, err);
    struct file_bytes bytes;
    if (!file_load(path, GMON_LIMIT_MIB, &bytes, err))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
        if (readers[i]->recognises(bytes)) {
            bool ok = readers[i]->add(builder, bytes, path, err);
            free(bytes.data);
            return ok;
        }
    return add_gmon_bytes(builder, bytes, path, err);
}

static bool check_anything_was_read(const struct builder *builder, struct error *err)
{
    const struct profile_request *request = builder->request;
    if (builder->profile->estimated || builder->profile->processes.count)
        return true;
    if (request->thread)
        return error_set(err, "%s has no thread \"%s\"%s\nList the threads with --threads.",
                         request->paths[0], request->thread, request->process ? " in that process" : "");
    if (request->process)
        return error_set(err, "%s has no process \"%s\"\nList the processes with --processes.",
                         request->paths[0], request->process);
    return error_set(err,
                     "%s holds no process: it was cut short, or the program was killed before it first "
                     "saved\nRun the program again.",
                     request->paths[0]);
}

// Without a program from the user, or with one of another build, the report is about the busiest executable;
// the user's own come before the system's.
static void choose_program(struct builder *builder)
{
    struct profile *profile = builder->profile;
    if (profile->program != PROFILE_NONE && builder->images.items[profile->program].is_used)
        return;
    double best = -1;
    ARRAY_EACH (process, profile->processes) {
        if (process->program == PROFILE_NONE)
            continue;
        double score =
            process->cpu_ns + (profile->modules.items[process->program].is_system ? 0 : profile->cpu_ns + 1);
        if (score > best) {
            best = score;
            profile->program = process->program;
        }
    }
}

struct profile *builder_finish(struct builder *builder)
{
    struct profile *profile = builder->profile;
    events_finish(builder);
    blocks_finish(builder);
    heap_finish(builder);
    simulation_finish(builder);
    ARRAY_EACH (function, profile->functions)
        function->calls_exact = function->counted && (!function->was_inlined || function->counted_inline) &&
                                !builder->lost_calls && !(builder->process_flags & GMON_PROCESS_BLOCKS_LOST);
    for (enum gmon_clock clock = GMON_CLOCK_CYCLES; clock <= GMON_CLOCK_TIMER; clock++)
        if (builder->clock_ns[clock] > (profile->clock ? builder->clock_ns[profile->clock] : 0))
            profile->clock = clock;
    runs_finish(builder);
    profile->elapsed_ns = processes_elapsed_ns(builder);
    columns_finish(builder);
    timeline_finish(profile);
    choose_program(builder);
    if (builder->request->with_loops)
        loops_add(builder);
    settings_finish(builder);
    for (const char *const *folder = builder->request->source_folders; folder && *folder; folder++)
        ARRAY_PUSH(profile->source_folders, builder_text(builder, *folder));
    advice_add(builder);
    if (builder->request->list_unseen)
        unseen_add_functions(builder);
    cut_short_mark(builder);
    namesakes_label(&profile, 1);
    builder_free(builder);
    return profile;
}

static bool fill(struct builder *builder, struct error *err)
{
    const struct profile_request *request = builder->request;
    if (request->program && !open_program(builder, request->program, err))
        return false;
    // Valgrind's files come last, so that their names can be matched with the functions of the others.
    for (int by_name = 0; by_name <= 1; by_name++)
        for (size_t i = 0; i < request->path_count; i++) {
            const struct gmon_file *file = request->files ? request->files[i] : NULL;
            if (by_name != (!file && grind_is_at(request->paths[i])))
                continue;
            builder->profile->file_count++;
            if (file ? !add_file(builder, file, request->paths[i], err)
                     : !add_path(builder, request->paths[i], err))
                return false;
        }
    return check_anything_was_read(builder, err);
}

bool profile_load(const struct profile_request *request, struct profile **out, struct error *err)
{
    struct builder *builder = builder_create(request);
    if (fill(builder, err)) {
        *out = builder_finish(builder);
        return true;
    }
    profile_free(builder->profile);
    builder_free(builder);
    return false;
}
