#include "analyzer/top/source.h"
#include "analyzer/observe/observer.h"
#include "analyzer/record/finish.h"
#include "analyzer/record/locations.h"
#include "analyzer/record/preload.h"
#include "analyzer/record/snapshot.h"
#include "base/sys.h"
#include "gmon/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { LOOK_EVERY_MS = 25 };

static bool choose_path(struct top_source *source, struct error *err)
{
    if (!source->request->output) {
        AUTO_FREE char *pattern = concat(choose_tmpdir(), "hprof-top-XXXXXX", NULL);
        if (!mkdtemp(pattern))
            return error_set(err, "%s: %s; set TMPDIR, or name a file with -o", pattern, strerror(errno));
        source->folder = lrealpath(pattern);
    }
    AUTO_FREE char *name =
        source->folder ? concat(source->folder, "/gmon.out", NULL) : xstrdup(source->request->output);
    struct buffer path = {0};
    run_output_path(name, environ, &path);
    source->path = xstrdup(path.failed ? name : (const char *)path.data);
    buffer_free(&path);
    return true;
}

static void keep_off_terminal(struct top_source *source, int nothing)
{
    struct supervisor *supervisor = &source->watch.supervisor;
    source->kept_output = tmpfile();
    int kept = source->kept_output ? fileno(source->kept_output) : nothing;
    fcntl(kept, F_SETFD, FD_CLOEXEC);
    supervisor->input = isatty(STDIN_FILENO) ? nothing : STDIN_FILENO;
    supervisor->output = kept;
    supervisor->errors = isatty(STDERR_FILENO) ? kept : STDERR_FILENO;
}

static bool start_command(struct top_source *source, struct error *err)
{
    const struct top_request *request = source->request;
    const char *name = request->target->command[0];
    AUTO_FREE char *program = preload_find_program(name);
    const char *obstacle = program ? preload_obstacle(program) : NULL;
    if (obstacle)
        return error_set(err, "%s %s\nOr start it yourself, and use: hprof top -p PID", name, obstacle);
    source->run_id = run_random_id();
    if (!choose_path(source, err) || !preload_runtime(err) ||
        !preload_join_run(&(struct run_identity){.id = source->run_id, .path = source->path}, err))
        return false;
    AUTO_FREE char *seconds = xasprintf("%.3f", (double)request->delay_ns / 1e9);
    AUTO_FREE char *frequency = xasprintf("%ju", (uintmax_t)request->frequency);
    setenv("HPROF_CHECKPOINT", seconds, 1);
    if (request->frequency)
        setenv("HPROF_FREQUENCY", frequency, 1);
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (request->owns_terminal)
        keep_off_terminal(source, nothing);
    if (!watch_start(&source->watch, err))
        return false;
    source->observer = observer_start(source->watch.child);
    return true;
}

static bool join_running(struct top_source *source, struct error *err)
{
    const struct target *target = source->request->target;
    bool is_one_process = target->pids.count == 1 && !target->tids.count && !target->cpus.count;
    if (is_one_process && snapshot_is_offered(*target->pids.items))
        source->asked = *target->pids.items;
    return (source->asked ? snapshot_fetch(source->asked, &source->answer, err)
                          : attach_open(&source->attach, &source->watch, &source->attachment, err)) &&
           watch_start(&source->watch, err);
}

static void release(struct top_source *source)
{
    if (source->attachment)
        attach_close(source->attachment);
    observer_stop(source->observer);
    gmon_file_free(source->answer);
    watch_close(&source->watch);
    if (source->folder) {
        struct run_files files = run_files_find(source->path, source->run_id);
        ARRAY_EACH (path, files.paths)
            unlink(*path);
        run_files_free(&files);
        rmdir(source->folder);
    }
    auto_fclose(&source->kept_output);
    free(source->folder);
    free(source->path);
    free(source->subject);
}

bool top_source_open(struct top_source *source, const struct top_request *request, struct error *err)
{
    *source = (struct top_source){request, .attach.settings = run_defaults};
    source->attach.settings.frequency = request->frequency;
    if (!watch_open(&source->watch, request->target, err))
        return false;
    source->subject = target_describe(request->target);
    bool ok = target_is_command(request->target) ? start_command(source, err) : join_running(source, err);
    source->refreshed_ns = source->watch.start_ns;
    if (!ok)
        release(source);
    return ok;
}

bool top_source_wait(struct top_source *source, int input)
{
    uint64_t until_ns = sys_clock_ns(CLOCK_MONOTONIC) + LOOK_EVERY_MS * NS_PER_MS;
    return source->attachment && !source->watch.is_over ? attach_wait(source->attachment, input, until_ns)
                                                        : watch_wait(&source->watch, &input, 1, until_ns);
}

static struct profile *load(const struct profile_request *request)
{
    struct profile *profile = NULL;
    struct error ignored; // A save may be under way; the next look decides.
    if (request->path_count && profile_load(request, &profile, &ignored) &&
        !(profile->gaps & PROFILE_DAMAGED))
        return profile;
    profile_free(profile);
    return NULL;
}

static struct profile *load_running(struct top_source *source)
{
    struct gmon_file *file = NULL;
    struct error ignored; // It has ended, or is stopped; the last answer stands.
    if (source->asked ? snapshot_fetch(source->asked, &file, &ignored)
                      : (file = attach_snapshot(source->attachment, false)) != NULL) {
        gmon_file_free(source->answer);
        source->answer = file;
    }
    const char *name = "gmon.out";
    return load(&(struct profile_request){
        .paths = &name, .path_count = source->answer != NULL, .files = &source->answer});
}

// NULL unless a file has changed since the last time.
static struct profile *load_saved(struct top_source *source)
{
    struct run_files files = run_files_find(source->path, source->run_id);
    uint64_t version = 0;
    struct stat status;
    ARRAY_EACH (path, files.paths)
        if (stat(*path, &status) == 0)
            version += (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec +
                       (uint64_t)status.st_size;
    struct profile_request request = {.paths = (const char *const *)files.paths.items,
                                      .path_count = files.paths.count};
    struct profile *profile = version != source->version ? load(&request) : NULL;
    if (profile)
        source->version = version;
    run_files_free(&files);
    return profile;
}

// The runtime saves at its own pace, and not at all while the program is idle.
bool top_source_refresh(struct top_source *source, struct profile **out)
{
    uint64_t waited_ns = source->watch.now_ns - source->refreshed_ns, delay_ns = source->request->delay_ns;
    *out = NULL;
    if (waited_ns < (source->path ? delay_ns * 3 / 4 : delay_ns))
        return false;
    *out = source->path ? load_saved(source) : load_running(source);
    if (!*out && source->path && waited_ns < 2 * delay_ns)
        return false;
    source->refreshed_ns = source->watch.now_ns;
    return true;
}

struct profile *top_source_finish(struct top_source *source)
{
    if (source->attachment)
        attach_stop(source->attachment);
    watch_stop(&source->watch);
    observer_stop(source->observer);
    source->observer = NULL;
    source->version = 0;
    return source->path ? load_saved(source) : load_running(source);
}

static bool save(struct top_source *source, struct error *err)
{
    if (source->attachment)
        return attach_save(source->attachment, source->request->output, true, err);
    if (source->asked) {
        struct locator *locator = locator_create();
        locator_add_locations(locator, source->answer);
        locator_free(locator);
        return gmon_save(source->request->output, source->answer, err);
    }
    struct run_files files = run_files_find(source->path, source->run_id);
    struct finishing finishing = {
        .run_id = source->run_id, .run_path = source->path, .locator = locator_create()};
    bool ok = files.paths.count || error_set(err, "%s: the program saved no profile there", source->path),
         is_rank;
    ARRAY_EACH (path, files.paths)
        ok = ok && finish_file(*path, &finishing, &is_rank, err);
    locator_free(finishing.locator);
    run_files_free(&files);
    return ok;
}

bool top_source_close(struct top_source *source, struct error *err)
{
    if (source->kept_output) {
        char block[BUFSIZ];
        off_t at = 0;
        for (ssize_t size; (size = pread(fileno(source->kept_output), block, sizeof block, at)) > 0;
             at += size)
            fwrite(block, 1, (size_t)size, stdout);
    }
    bool ok = !source->request->output || save(source, err);
    release(source);
    return ok;
}
