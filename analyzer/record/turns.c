#include "analyzer/record/turns.h"
#include "analyzer/record/preload.h"
#include "analyzer/record/series.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"
#include "gmon/read.h"

#include <fcntl.h>
#include <paths.h>
#include <sys/wait.h>

struct turns {
    const struct turns_request *request;
    struct series series;
    char **commands[TURNS_SIDES];
    struct gmon_file **files;
    int first_status[TURNS_SIDES];
    size_t pairs, next_look;
    int interruption;
};

// A shell would be part of the profile, so it is used only where the line needs one.
static char **command_of(const char *line)
{
    line += strspn(line, " \t");
    bool sets_variable = line[strcspn(line, "= \t")] == '=';
    if (!sets_variable && !strpbrk(line, "|&;<>()$`\\'\"*?[#~!\n"))
        return buildargv(line);
    return dupargv((char *[]){_PATH_BSHELL, "-c", (char *)line, NULL});
}

// Why the run cannot stand beside the others, or NULL.
static char *failure_of(const struct turns *turns, int side, const struct series_run *run)
{
    int status = run->end.status, code = WEXITSTATUS(status);
    if (run->end.timed_out)
        return xstrdup("ran past --timeout");
    if (WIFSIGNALED(status))
        return xasprintf("ended by a signal: %s", strsignal(WTERMSIG(status)));
    if (code == STATUS_CANNOT_EXECUTE || code == STATUS_NOT_FOUND)
        return xstrdup("could not be run");
    if (!run->file)
        return xstrdup("saved no profile");
    return turns->pairs && status != turns->first_status[side]
               ? xasprintf("exited with %d, and at first with %d", code,
                           WEXITSTATUS(turns->first_status[side]))
               : NULL;
}

static bool run_side(struct turns *turns, int side, struct series_run *run, struct error *err)
{
    if (!series_run(&turns->series, turns->commands[side], run, err))
        return false;
    turns->interruption = run->end.interruption;
    if (turns->interruption)
        return error_set(err, "interrupted");
    AUTO_FREE char *failure = failure_of(turns, side, run);
    if (failure)
        return error_set(err, "`%s` %s", turns->request->commands[side], failure);
    turns->first_status[side] = run->end.status;
    return true;
}

// A B, then B A, and so on: a steady drift cancels, and so does any gain from going second.
static bool run_pair(struct turns *turns, struct error *err)
{
    struct series_run runs[TURNS_SIDES] = {0};
    int first = (int)(turns->pairs % 2);
    bool ok = run_side(turns, first, &runs[first], err) && run_side(turns, !first, &runs[!first], err);
    for (int side = 0; side < TURNS_SIDES; side++)
        if (ok)
            series_add(&turns->files[side], &runs[side]);
        else
            gmon_file_free(runs[side].file);
    turns->pairs += ok;
    return ok;
}

static bool has_room_for_more(const struct turns *turns)
{
    const struct turns_request *request = turns->request;
    double after_next = series_seconds(&turns->series) * (double)(turns->pairs + 1) / (double)turns->pairs;
    return turns->pairs != request->pairs && !(request->seconds && after_next > request->seconds) &&
           !series_is_full(&turns->series);
}

static bool run_pairs(struct turns *turns, struct error *err)
{
    const struct turns_request *request = turns->request;
    for (bool is_settled = false; !is_settled;) {
        if (!run_pair(turns, err)) {
            if (turns->pairs)
                text_warn("%s; this is what the finished runs show", err->text);
            return turns->pairs;
        }
        if (!has_room_for_more(turns))
            break;
        series_progress(&turns->series, "%zu runs of each so far, in %.0f s", turns->pairs,
                        series_seconds(&turns->series));
        // Every look is a chance to stop by luck, so they come ever further apart.
        if (request->pairs || turns->pairs < turns->next_look)
            continue;
        turns->next_look = turns->pairs * 3 / 2 + 1;
        if (!request->is_settled(request->context, turns->files, &is_settled, err))
            return false;
    }
    return true;
}

static bool supervise(struct turns *turns, struct error *err)
{
    struct supervisor supervisor;
    if (!preload_runtime(err) || !supervisor_start(&supervisor, turns->request->commands, err))
        return false;
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    supervisor.output = nowhere;
    supervisor.outside = &turns->request->outside;
    bool ok = series_open(&turns->series, &supervisor, turns->request->timeout_ms, err);
    if (ok) {
        ok = run_pairs(turns, err);
        series_close(&turns->series);
    }
    supervisor_stop(&supervisor);
    sigprocmask(SIG_SETMASK, &supervisor.inherited_mask, NULL);
    if (turns->interruption && !turns->pairs)
        child_end_alike(W_EXITCODE(0, turns->interruption));
    return ok;
}

bool turns_record(const struct turns_request *request, struct gmon_file *files[TURNS_SIDES],
                  struct error *err)
{
    struct turns turns = {.request = request, .files = files, .next_look = 2};
    bool ok = true;
    for (int side = 0; side < TURNS_SIDES; side++) {
        files[side] = NULL;
        turns.commands[side] = command_of(request->commands[side]);
        ok = ok && preload_check_program(turns.commands[side][0], err);
    }
    ok = ok && supervise(&turns, err);
    for (int side = 0; side < TURNS_SIDES; side++) {
        freeargv(turns.commands[side]);
        if (!ok)
            gmon_file_free(files[side]);
    }
    return ok;
}
