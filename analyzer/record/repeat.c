#include "analyzer/record/repeat.h"
#include "analyzer/record/series.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"
#include "gmon/encode.h"
#include "gmon/files.h"
#include "gmon/read.h"

#include <math.h>
#include <sys/wait.h>

// Fewer runs than this say too little about their scatter, and would often look precise by luck.
enum { RUNS_BEFORE_JUDGING = 5 };

struct repeater {
    struct series series;
    const struct repetition *plan;
    const char *path;
    struct gmon_file *sum;
    size_t runs, next_look;
    int first_status;
    double margin, next_save_seconds;
};

// Whether the series can go on after this run.
static bool accept_run(struct repeater *repeater, struct series_run *run, struct repeat_result *result)
{
    int status = run->end.status;
    size_t number = repeater->runs + 1;
    result->end = run->end;
    if (!run->file || (run->end.interruption && repeater->runs)) {
        if (repeater->runs)
            text_warn("run %zu %s, and is left out", number,
                      run->end.interruption ? "was interrupted" : "saved no profile");
        gmon_file_free(run->file);
        return false;
    }
    result->last_kept = run->end;
    series_add(&repeater->sum, run);
    if (!repeater->runs++)
        repeater->first_status = status;
    if (run->end.interruption || run->end.timed_out)
        return false;
    if (WIFSIGNALED(status) && repeater->plan->runs > 1)
        text_warn("stopping, because run %zu ended by a signal", number);
    else if (status != repeater->first_status)
        text_warn("stopping, because run %zu exited with %d and the first with %d", number,
                  WEXITSTATUS(status), WEXITSTATUS(repeater->first_status));
    return !WIFSIGNALED(status) && status == repeater->first_status;
}

// Every look costs time, and is a chance to stop by luck. So the next is halfway to where the goal should be.
static bool is_precise(struct repeater *repeater)
{
    if (!repeater->plan->until_points || repeater->runs < repeater->next_look)
        return false;
    repeater->margin = repeater->plan->margin(repeater->sum);
    double factor = (1 + pow(repeater->margin / repeater->plan->until_points, 2)) / 2;
    repeater->next_look = (size_t)ceil((double)repeater->runs * fmin(fmax(factor, 1.1), 2));
    return repeater->margin <= repeater->plan->until_points;
}

static bool wants_more(struct repeater *repeater)
{
    const struct repetition *plan = repeater->plan;
    double seconds = series_seconds(&repeater->series), each = seconds / (double)repeater->runs;
    if (is_precise(repeater) || repeater->runs == plan->runs ||
        (plan->until_points && seconds + each > plan->seconds))
        return false;
    if (series_is_full(&repeater->series)) {
        text_warn("stopping after %zu runs, because the profile would grow too large", repeater->runs);
        return false;
    }
    if (!plan->until_points)
        series_progress(&repeater->series, "%zu of %zu runs done, about %.0f s left", repeater->runs,
                        plan->runs, ceil(each * (double)(plan->runs - repeater->runs)));
    else if (repeater->margin)
        series_progress(&repeater->series,
                        "%zu runs done; the leading shares are within ±%.2g points, not yet ±%g",
                        repeater->runs, repeater->margin, plan->until_points);
    else
        series_progress(&repeater->series, "%zu of at least %d runs done", repeater->runs,
                        RUNS_BEFORE_JUDGING);
    return true;
}

static void tell_precision(const struct repeater *repeater, bool ran_its_course)
{
    const struct repetition *plan = repeater->plan;
    double margin = plan->margin(repeater->sum);
    const char *remedy = !ran_its_course                ? ""
                         : repeater->runs == plan->runs ? "; allow more runs with --repeat"
                                                        : "; allow more time with --max-time";
    if (repeater->runs == 1)
        text_warn("one run cannot show how much runs differ%s", remedy);
    else if (margin <= plan->until_points)
        text_warn("after %zu runs the leading shares are within ±%.2g points", repeater->runs, margin);
    else
        text_warn("after %zu runs the leading shares are only within ±%.2g points, not ±%g%s", repeater->runs,
                  margin, plan->until_points, remedy);
}

// So that SIGKILL loses little, without spending more than a twentieth of the time on saving.
static void save_meanwhile(struct repeater *repeater)
{
    double before = series_seconds(&repeater->series);
    if (before < repeater->next_save_seconds || file_kind_of(repeater->path) == FILE_SPECIAL)
        return;
    struct error err; // The last save reports any failure.
    bool saved = gmon_save(repeater->path, repeater->sum, &err);
    double after = series_seconds(&repeater->series);
    repeater->next_save_seconds = saved ? after + fmax(20 * (after - before), 1) : INFINITY;
}

// False if the first run could not be started.
static bool run_all(struct repeater *repeater, char **command, struct repeat_result *result,
                    struct error *err)
{
    bool went_well;
    for (struct series_run run;; save_meanwhile(repeater)) {
        went_well = series_run(&repeater->series, command, &run, err);
        if (!went_well && !repeater->runs)
            return false;
        if (!went_well) {
            text_warn("stopping: %s", err->text);
            result->end.status = W_EXITCODE(MAX(err->status, STATUS_RUN_FAILED), 0);
        }
        if (!(went_well = went_well && accept_run(repeater, &run, result)) || !wants_more(repeater))
            break;
    }
    if (repeater->sum && repeater->plan->until_points)
        tell_precision(repeater, went_well);
    return true;
}

bool repeat_record(struct supervisor *supervisor, char **command, const struct repetition *plan,
                   uint64_t timeout_ms, const char *path, struct repeat_result *out, struct error *err)
{
    struct repeater repeater = {
        .plan = plan, .path = path, .next_look = RUNS_BEFORE_JUDGING, .next_save_seconds = 1};
    *out = (struct repeat_result){0};
    if (!series_open(&repeater.series, supervisor, timeout_ms, err))
        return false;
    bool ok = run_all(&repeater, command, out, err);
    series_close(&repeater.series);
    if (repeater.sum) {
        ok = gmon_save(path, repeater.sum, err);
        out->run_id = repeater.sum->run_id;
    }
    gmon_file_free(repeater.sum);
    return ok;
}
