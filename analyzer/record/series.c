#include "analyzer/record/series.h"
#include "analyzer/record/finish.h"
#include "analyzer/record/preload.h"
#include "analyzer/record/simulated.h"
#include "analyzer/symbols/perf_map.h"
#include "analyzer/util/text.h"
#include "base/sys.h"
#include "gmon/encode.h"
#include "gmon/read.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/stat.h>

#define SECOND_NS UINT64_C(1000000000)

bool series_open(struct series *series, struct supervisor *supervisor, uint64_t timeout_ms, struct error *err)
{
    AUTO_FREE char *temporary = lrealpath(choose_tmpdir());
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    *series = (struct series){.supervisor = supervisor,
                              .folder = concat(temporary, "/hprof-XXXXXX", NULL),
                              .replay.spool = -1,
                              .timeout_ms = timeout_ms,
                              .start_ns = now_ns,
                              .next_progress_ns = now_ns + SECOND_NS};
    if (!mkdtemp(series->folder)) {
        error_set(err, "%s: %s; choose another folder with TMPDIR", temporary, strerror(errno));
        free(series->folder);
        return false;
    }
    if (replay_open(&series->replay, series->folder, err))
        return true;
    series_close(series);
    return false;
}

static void empty_folder(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));)
        unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

void series_close(struct series *series)
{
    replay_close(&series->replay);
    empty_folder(series->folder);
    rmdir(series->folder);
    free(series->folder);
}

void series_add(struct gmon_file **sum, struct series_run *run)
{
    struct error err;
    if (!*sum)
        *sum = run->file;
    else if (run->file && !gmon_absorb(*sum, run->file, &err))
        xmalloc_failed(0);
    run->file = NULL;
}

// Only the parent sees SIGKILL, and a file has room for just one outcome, so the process itself is told.
static void label(struct gmon_file *file, const struct series *series, const struct child_end *end)
{
    struct gmon_outcome outcome = finish_outcome(end);
    SLICE_EACH (process, file->processes, file->process_count) {
        process->setting.run = 0;
        process->setting.timeout_ms = end->timed_out ? series->timeout_ms : 0;
        if (gmon_lost_its_end(process, &outcome))
            process->flags |= GMON_PROCESS_LOST_END;
        if (process->pid == outcome.pid && process->ending == GMON_RUNNING) {
            process->ending = outcome.ending;
            process->ending_code = outcome.ending_code;
        }
    }
}

static void gather(struct series *series, const struct run_identity *identity, struct series_run *run)
{
    struct run_files files = run_files_find(identity->path, identity->id);
    ARRAY_EACH (path, files.paths) {
        struct series_run part = {0};
        struct error err;
        struct stat facts;
        // Beside ranks, the run's own file is only their launcher's.
        if (files.paths.count > 1 && strcmp(*path, identity->path) == 0)
            continue;
        if (gmon_load(*path, (struct gmon_target){.pointer_size = 8}, &part.file, &err) &&
            !part.file->damage) {
            series->bytes += stat(*path, &facts) == 0 ? facts.st_size : 0;
            series_add(&run->file, &part);
        } else {
            text_warn("a run's profile is damaged; check that %s has room", series->folder);
            gmon_file_free(part.file);
        }
    }
    run_files_free(&files);
    empty_folder(series->folder);
    if (run->file) {
        label(run->file, series, &run->end);
        perf_map_name_frames(run->file);
    }
}

bool series_run(struct series *series, char **command, struct series_run *out, struct error *err)
{
    AUTO_FREE char *path = concat(series->folder, "/gmon.out", NULL);
    struct run_identity identity = {.id = run_random_id(), .path = path};
    *out = (struct series_run){0};
    // --delay counts from the start of each run.
    if (getenv(RUN_START_VARIABLE)) {
        AUTO_FREE char *now = xasprintf("%" PRIu64, sys_clock_ns(CLOCK_MONOTONIC));
        setenv(RUN_START_VARIABLE, now, 1);
    }
    if (!preload_join_run(&identity, err) ||
        !replay_begin_run(&series->replay, &series->supervisor->input, err))
        return false;
    bool ran = simulation_is_wanted(NULL)
                   ? simulated_run(series->supervisor, command, series->timeout_ms, &identity, &out->end, err)
                   : child_run(series->supervisor, command, series->timeout_ms, &out->end, err);
    series->supervisor->input = STDIN_FILENO;
    struct error ignored;
    if (!replay_end_run(&series->replay, ran ? err : &ignored) || !ran)
        return false;
    gather(series, &identity, out);
    return true;
}

double series_seconds(const struct series *series)
{
    return (double)(sys_clock_ns(CLOCK_MONOTONIC) - series->start_ns) / 1e9;
}

bool series_is_full(const struct series *series)
{
    return series->bytes > (uint64_t)GMON_LIMIT_MIB / 4 << 20;
}

// Whole lines, because the program writes to the same terminal. They come further apart as time passes.
void series_progress(struct series *series, const char *format, ...)
{
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (now_ns < series->next_progress_ns || !isatty(STDERR_FILENO))
        return;
    series->next_progress_ns = now_ns + MIN(2 * SECOND_NS + (now_ns - series->start_ns) / 8, 30 * SECOND_NS);
    va_list values;
    va_start(values, format);
    AUTO_FREE char *text = xvasprintf(format, values);
    va_end(values);
    text_warn("%s", text);
}
