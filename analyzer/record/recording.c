#include "analyzer/record/recording.h"
#include "analyzer/record/child.h"
#include "analyzer/record/finish.h"
#include "analyzer/record/locations.h"
#include "analyzer/record/preload.h"
#include "analyzer/record/simulated.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>

struct recording {
    const struct recording_request *request;
    struct run_identity identity;
    struct stat before; // Of the profile; zeroed if there was none.
    bool has_obstacle;  // The user has been told why there may be no profile.
    struct gmon_outcome outcome;
    bool timed_out;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// A folder that is merely read-only or full does not stop the run: the runtime says what was lost.
static bool check_output(struct recording *recording, const char *program, struct error *err)
{
    const char *path = recording->identity.path;
    AUTO_FREE char *folder = xstrndup(path, (size_t)(lbasename(path) - path));
    if (access(folder, F_OK) != 0)
        return error_set(err, "%s: %s; create the folder, or choose another file with -o", folder,
                         strerror(errno));
    if (stat(path, &recording->before) != 0)
        return errno != ENAMETOOLONG ||
               error_set(err, "%s: %s; choose another file with -o", path, strerror(errno));
    struct stat executable;
    bool is_run = program && stat(program, &executable) == 0 && is_same_file(&executable, &recording->before);
    enum file_kind kind = is_run ? FILE_PROGRAM : file_kind_of(path);
    if (kind == FILE_PROGRAM || kind == FILE_SOURCE)
        return error_set(err, "%s: is a %s, and the profile would replace it; choose another file with -o",
                         path, file_kind_name(kind));
    if (S_ISDIR(recording->before.st_mode))
        return error_set(err, "%s: is a folder; name a file with -o", path);
    return true;
}

static bool prepare(struct recording *recording, struct error *err)
{
    const char *name = recording->request->command[0];
    AUTO_FREE char *program = preload_find_program(name);
    if (!check_output(recording, program, err) || !preload_runtime(err))
        return false;
    const char *obstacle = program ? preload_obstacle(program) : NULL;
    recording->has_obstacle = obstacle && !outside_suits(program);
    if (recording->has_obstacle)
        text_warn("%s %s", name, obstacle);
    else if (obstacle && !recording->request->raw)
        text_warn("%s is statically linked, so it is sampled from outside, and calls are not counted", name);
    return preload_join_run(&recording->identity, err);
}

static void explain_absence(const struct recording *recording)
{
    const char *path = recording->identity.path;
    struct stat now = {0};
    bool exists = stat(path, &now) == 0;
    bool is_older = exists && is_same_file(&now, &recording->before) &&
                    memcmp(&now.st_mtim, &recording->before.st_mtim, sizeof now.st_mtim) == 0;
    if (is_older)
        text_warn("this run saved no profile; %s is from an earlier one", path);
    else if (exists && !recording->has_obstacle)
        text_warn("%s: another run has replaced this one's profile; give each a file of its own with -o",
                  path);
    else if (!exists && recording->outcome.ending == GMON_SIGNALLED)
        text_warn("no profile: the program ended by signal %u (%s) before it had saved one",
                  recording->outcome.ending_code, strsignal((int)recording->outcome.ending_code));
    else if (!exists)
        text_warn("this run saved no profile in %s", path);
}

static void finish(const struct recording *recording)
{
    const struct recording_request *request = recording->request;
    struct run_files files = run_files_find(recording->identity.path, recording->identity.id);
    struct finishing finishing = {.run_id = recording->identity.id,
                                  .outcome = recording->outcome,
                                  .timeout_ms = recording->timed_out ? request->timeout_ms : 0,
                                  .run_path = recording->identity.path,
                                  .locator = request->raw ? NULL : locator_create()};
    ARRAY(const char *) shown = {0};
    ARRAY_EACH (path, files.paths) {
        struct error err;
        bool is_rank;
        if (!finish_file(*path, &finishing, &is_rank, &err))
            text_warn("cannot finish %s", err.text);
        else if (is_rank ||
                 files.paths.count == 1) // Beside ranks, the run's own file is only their launcher's.
            ARRAY_PUSH(shown, *path);
    }
    if (finishing.locator)
        locator_free(finishing.locator);
    if (!files.paths.count && file_kind_of(recording->identity.path) != FILE_SPECIAL)
        explain_absence(recording);
    if (shown.count && !request->raw)
        request->summarize(shown.items, shown.count);
    free(shown.items);
    run_files_free(&files);
}

// In a process of its own, so that neither a second Ctrl-C, a limit on memory or time, nor a closed standard
// error changes the status that hprof ends with.
static void finish_apart(const struct supervisor *supervisor, const struct recording *recording)
{
    pid_t pid = child_fork(supervisor);
    if (pid > 0) {
        int status = child_wait(supervisor, pid);
        if (status != 0)
            text_warn("stopped before the summary; whatever the program saved is intact");
        return;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    finish(recording);
    if (pid == 0)
        exit(0);
}

static bool record(struct supervisor *supervisor, struct recording *recording, struct child_end *end,
                   struct error *err)
{
    const struct recording_request *request = recording->request;
    struct repeat_result result = {0};
    if (request->repetition.runs) {
        if (!repeat_record(supervisor, request->command, &request->repetition, request->timeout_ms,
                           recording->identity.path, &result, err))
            return false;
        recording->identity.id = result.run_id ? result.run_id : recording->identity.id;
    } else if (simulation_is_wanted(NULL)) {
        if (!simulated_run(supervisor, request->command, request->timeout_ms, &recording->identity,
                           &result.end, err))
            return false;
    } else if (!child_run(supervisor, request->command, request->timeout_ms, &result.end, err)) {
        return false;
    }
    *end = result.end;
    const struct child_end *kept = result.run_id ? &result.last_kept : end;
    recording->outcome = finish_outcome(kept);
    recording->timed_out = kept->timed_out;
    return true;
}

static bool supervise(struct recording *recording, int *status, struct error *err)
{
    struct supervisor supervisor;
    if (!supervisor_start(&supervisor, recording->request->command, err))
        return false;
    supervisor.outside = &recording->request->outside;
    struct child_end end;
    bool started = record(&supervisor, recording, &end, err);
    if (started) {
        if (end.timed_out)
            text_warn("the program was still running after %g s, and was ended",
                      (double)recording->request->timeout_ms / 1000);
        *status = end.timed_out ? W_EXITCODE(STATUS_TIMED_OUT, 0) : end.status;
        finish_apart(&supervisor, recording);
    }
    supervisor_stop(&supervisor);
    return started;
}

bool recording_run(const struct recording_request *request, struct error *err)
{
    struct buffer path = {0};
    run_output_path(request->output, environ, &path);
    struct recording recording = {.request = request,
                                  .identity = {.id = run_random_id(), .path = (const char *)path.data}};
    int status;
    if (path.failed)
        error_set(err, "out of memory");
    else if (prepare(&recording, err) && supervise(&recording, &status, err))
        child_end_alike(status);
    buffer_free(&path);
    return false;
}
