#include "analyzer/record/sweep.h"
#include "analyzer/record/preload.h"
#include "analyzer/record/series.h"
#include "analyzer/record/simulated.h"
#include "analyzer/util/crash.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"
#include "gmon/read.h"

#include <fcntl.h>
#include <sys/wait.h>

// Without --repeat: up to this many rounds while time allows, and in each a quick size runs several times.
enum { ROUNDS = 5, ROUNDS_SECONDS = 10, TURN_MS = 60, MOST_RUNS_IN_TURN = 20 };
// A speed-up has only the runs' scatter to give it an interval.
enum { LEAST_TIMED_ROUNDS = 3 };

struct sweep {
    const struct sweep_request *request;
    struct series series;
    struct gmon_file **files;
    sweep_warnings *warnings;
    size_t repeats; // As the request's.
    size_t usable;  // The sizes from here on have failed.
    int interruption;
    bool ignores_status; // The first run's was not 0.
};

bool sweep_has_mark(char **command, const char *mark)
{
    for (char **word = command; *word; word++)
        if (strstr(*word, mark))
            return true;
    return false;
}

char *sweep_fill_marks(const char *text, double size, double threads)
{
    struct output_file filled;
    FILE *out = output_file_open(&filled);
    while (*text) {
        bool is_size = starts_with(text, SWEEP_MARK);
        if (is_size || (threads && starts_with(text, SWEEP_THREADS_MARK))) {
            fprintf(out, "%.0f", is_size ? size : threads);
            text += strlen(is_size ? SWEEP_MARK : SWEEP_THREADS_MARK);
        } else {
            fputc(*text++, out);
        }
    }
    fclose(out);
    return filled.bytes;
}

static char **command_for(const struct sweep_request *request, size_t index)
{
    char **command = dupargv(request->command);
    for (char **word = command; *word; word++) {
        AUTO_FREE char *pattern = *word;
        *word =
            sweep_fill_marks(pattern, request->sizes[index], request->threads ? request->threads[index] : 0);
    }
    return command;
}

// "n = 1000" or "p = 4". The caller frees it.
static char *name_of_step(const struct sweep_request *request, size_t index)
{
    return request->threads ? xasprintf("p = %.0f", request->threads[index])
                            : xasprintf("n = %.0f", request->sizes[index]);
}

// Why the run's figures would bend the curves, or NULL. Some programs never return 0, so a status counts only
// if the first run's was 0. A shell can hide a crash in its status, but not in the profile.
static char *failure_of(const struct sweep *sweep, const struct series_run *run)
{
    int status = run->end.status;
    if (run->end.timed_out)
        return xstrdup("ran past --timeout");
    if (WIFSIGNALED(status))
        return xasprintf("ended by a signal: %s", strsignal(WTERMSIG(status)));
    if (!run->file)
        return xstrdup("saved no profile");
    for (size_t i = 0; i < run->file->process_count; i++) {
        const struct gmon_process *process = &run->file->processes[i];
        uint32_t signal = process->ending == GMON_SIGNALLED ? process->ending_code : 0;
        if (signal_is_crash(signal) && signal != SIGKILL) // Some programs dismiss their workers so.
            return xasprintf("had a process end by a signal: %s", strsignal((int)signal));
    }
    return status && sweep->files[0] && !sweep->ignores_status
               ? xasprintf("exited with status %d", WEXITSTATUS(status))
               : NULL;
}

// Takes over the text. The user hears of it at once, and the report keeps it.
static void warn(struct sweep *sweep, const char *lead, char *text)
{
    text_warn("%s%s", lead, text);
    ARRAY_PUSH(*sweep->warnings, text);
}

// Returns whether the run was whole.
static bool keep_run(struct sweep *sweep, size_t index, struct series_run *run)
{
    AUTO_FREE char *step = name_of_step(sweep->request, index);
    sweep->interruption = run->end.interruption;
    AUTO_FREE char *failure = failure_of(sweep, run);
    if (!sweep->interruption && !failure) {
        if (run->end.status && !sweep->ignores_status)
            warn(sweep, "warning: ",
                 xasprintf("at %s the program exited with status %d; check that it did its work", step,
                           WEXITSTATUS(run->end.status)));
        sweep->ignores_status |= run->end.status != 0;
        if (sweep->request->times)
            ARRAY_PUSH(sweep->request->times[index], (double)run->end.elapsed_ns);
        series_add(&sweep->files[index], run);
        return true;
    }
    gmon_file_free(run->file);
    if (sweep->interruption)
        return false;
    sweep->usable = index;
    warn(sweep, "",
         xasprintf("at %s the program %s, so that %s and any larger are left out", step, failure,
                   sweep->request->threads ? "count" : "size"));
    return false;
}

static bool take_turn(struct sweep *sweep, size_t index, struct error *err)
{
    char **command = command_for(sweep->request, index);
    if (sweep->request->threads) {
        AUTO_FREE char *threads = xasprintf("%.0f", sweep->request->threads[index]);
        setenv("OMP_NUM_THREADS", threads, 1);
    }
    double until = series_seconds(&sweep->series) + TURN_MS / 1e3;
    size_t runs = 0, most = sweep->repeats ? 1 : MOST_RUNS_IN_TURN;
    struct series_run run;
    bool ok;
    do
        ok = series_run(&sweep->series, command, &run, err);
    while (ok && keep_run(sweep, index, &run) && ++runs < most && series_seconds(&sweep->series) < until);
    freeargv(command);
    return ok;
}

static bool run_rounds(struct sweep *sweep, struct error *err)
{
    size_t repeats = sweep->repeats, rounds = repeats ? repeats : ROUNDS;
    for (size_t round = 1; round <= rounds; round++) {
        for (size_t i = 0; i < sweep->usable && !sweep->interruption; i++) {
            AUTO_FREE char *step = name_of_step(sweep->request, i);
            series_progress(&sweep->series, "round %zu of %s%zu: %s", round, repeats ? "" : "at most ",
                            rounds, step);
            if (!take_turn(sweep, i, err))
                return false;
        }
        double after_next = series_seconds(&sweep->series) * (double)(round + 1) / (double)round;
        if (sweep->interruption || sweep->usable < 2 || series_is_full(&sweep->series) ||
            (!repeats && after_next > ROUNDS_SECONDS &&
             round >= (sweep->request->threads ? LEAST_TIMED_ROUNDS : 1)))
            break;
    }
    while (sweep->usable && !sweep->files[sweep->usable - 1])
        sweep->usable--;
    return sweep->usable >= 2 || sweep->interruption ||
           error_set(err, sweep->request->threads
                              ? "a speed-up needs at least two counts of threads that run to their end"
                              : "growth needs at least two sizes that run to their end");
}

bool sweep_record(const struct sweep_request *request, struct gmon_file **files, size_t *count,
                  sweep_warnings *warnings, struct error *err)
{
    struct supervisor supervisor;
    if (!preload_check_program(request->command[0], err) || !preload_runtime(err) ||
        !supervisor_start(&supervisor, request->command, err))
        return false;
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    supervisor.output = nowhere;
    supervisor.outside = &request->outside;
    // A simulation gives the same figures every time.
    size_t repeats = request->repeats ?: simulation_is_wanted(NULL) ? 1 : 0;
    struct sweep sweep = {.repeats = repeats,
                          .request = request,
                          .files = files,
                          .warnings = warnings,
                          .usable = request->size_count};
    memset(files, 0, request->size_count * sizeof(void *));
    bool ok = series_open(&sweep.series, &supervisor, request->timeout_ms, err);
    if (ok) {
        ok = run_rounds(&sweep, err);
        series_close(&sweep.series);
    }
    supervisor_stop(&supervisor);
    sigprocmask(SIG_SETMASK, &supervisor.inherited_mask, NULL);
    if (sweep.interruption && sweep.usable < 2)
        child_end_alike(W_EXITCODE(0, sweep.interruption));
    if (sweep.interruption)
        warn(&sweep, "", xstrdup("interrupted; this is what the finished runs show"));
    *count = ok ? sweep.usable : 0;
    for (size_t i = *count; i < request->size_count; i++)
        gmon_file_free(files[i]);
    return ok;
}
