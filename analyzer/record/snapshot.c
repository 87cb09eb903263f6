#include "analyzer/record/snapshot.h"
#include "analyzer/record/family.h"
#include "analyzer/record/locations.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"
#include "base/run_options.h"
#include "base/snapshot.h"
#include "gmon/encode.h"
#include "gmon/files.h"
#include "gmon/read.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

enum { LOOK_EVERY_MS = 2, START_PATIENCE_MS = 200, ANSWER_PATIENCE_MS = 15000 };

static bool is_named(pid_t pid, const char *wanted)
{
    AUTO_FREE char *name = proc_name(pid);
    return name && strcmp(name, wanted) == 0;
}

static id_list find_watchers(pid_t head)
{
    id_list watchers = {0};
    AUTO_IDS family = family_list(head);
    ARRAY_EACH (pid, family)
        if (is_named(*pid, SNAPSHOT_WATCHER_NAME))
            ARRAY_PUSH(watchers, *pid);
    return watchers;
}

// The processes that have a watcher.
static id_list find_watched(pid_t head)
{
    id_list pids = find_watchers(head);
    ARRAY_EACH (pid, pids)
        *pid = proc_origin(*pid).parent;
    return pids;
}

// The runtime always handles SIGURG, unless it was given another signal.
static void summon_watchers(pid_t head)
{
    AUTO_IDS watched = find_watched(head);
    AUTO_IDS family = family_list(head);
    bool any = false;
    ARRAY_EACH (pid, family)
        if (proc_catches(*pid, SIGURG) && !is_named(*pid, SNAPSHOT_WATCHER_NAME) &&
            !id_list_has(&watched, *pid))
            any |= sigqueue(*pid, SIGURG, (union sigval){.sival_int = SNAPSHOT_WAKE}) == 0;
    if (any)
        usleep(START_PATIENCE_MS * 1000);
}

// The descriptor of the answer, or -1 with errno set.
static int await_answer(pid_t watcher, unsigned value)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", watcher, snapshot_answer_fd(value));
    AUTO_FREE char *expected = xasprintf("/memfd:" SNAPSHOT_ANSWER_PREFIX "%u ", value);
    for (int waited_ms = 0; waited_ms < ANSWER_PATIENCE_MS; waited_ms += LOOK_EVERY_MS) {
        char target[64] = "";
        if ((readlink(path, target, sizeof target - 1) < 0 && errno != ENOENT) || kill(watcher, 0) != 0)
            return -1;
        if (starts_with(target, expected))
            return open(path, O_RDONLY | O_CLOEXEC);
        usleep(LOOK_EVERY_MS * 1000);
    }
    errno = ETIMEDOUT;
    return -1;
}

static bool explain(pid_t head, int error, struct error *err)
{
    if (error == ESRCH)
        return error_set(
            err, "process %d has ended, or never existed\nIf it has ended, it has saved its own profile.",
            head);
    if (error == ETIMEDOUT)
        return error_set(err, "process %d does not answer\nIf it is stopped, continue it and ask again.",
                         head);
    return error_set(err, "process %d: %s\nAsk as the user who runs it, or as root.", head, strerror(error));
}

// Appends the watcher's part to the bytes of a profile.
static bool ask(pid_t head, pid_t watcher, unsigned bits, struct buffer *profile, struct error *err)
{
    unsigned token = (unsigned)(run_random_id() >> 8 & 0x7fffff) << SNAPSHOT_TOKEN_SHIFT;
    AUTO_FREE char *folder = xasprintf("/proc/%d/fd", watcher);
    if (access(folder, R_OK) != 0 ||
        sigqueue(watcher, SNAPSHOT_SIGNAL, (union sigval){.sival_int = (int)(token | bits)}) != 0)
        return explain(head, errno == ENOENT ? ESRCH : errno, err);
    AUTO_CLOSE int answer = await_answer(watcher, token | bits);
    if (answer < 0)
        return explain(head, errno, err);
    sigqueue(watcher, SNAPSHOT_SIGNAL, (union sigval){.sival_int = (int)(token | SNAPSHOT_RELEASE)});
    if (!(bits & SNAPSHOT_TAKE))
        return true;
    struct file_bytes bytes;
    if (!file_read_all(answer, GMON_LIMIT_MIB, &bytes, err))
        return false;
    AUTO_FREE uint8_t *data = bytes.data;
    if (bytes.size <= GMON_HEADER_SIZE)
        return error_set(err, "process %d has no memory for a snapshot, or is held back by ulimit -f", head);
    size_t skipped = profile->size ? GMON_HEADER_SIZE : 0;
    buffer_append(profile, data + skipped, bytes.size - skipped);
    return !profile->failed || error_set(err, "out of memory");
}

static bool save(const struct snapshot_request *request, const struct buffer *profile, struct error *err)
{
    struct gmon_file *file;
    if (!gmon_decode(profile->data, profile->size, (struct gmon_target){.pointer_size = 8}, &file, err))
        return false;
    // Snapshots between resets do not overlap, and so may be added up like runs.
    if (request->reset)
        file->run_id = run_random_id();
    struct locator *locator = locator_create();
    locator_add_locations(locator, file);
    locator_free(locator);
    bool saved = gmon_save(request->path, file, err);
    gmon_file_free(file);
    return saved;
}

// A short-lived child may end before it is asked.
static bool ask_all(pid_t head, id_list watchers, unsigned bits, bool warns, struct buffer *profile,
                    struct error *err)
{
    bool any = false;
    explain(head, ESRCH, err);
    size_t silent = 0;
    ARRAY_EACH (watcher, watchers) {
        bool has_answered = ask(head, *watcher, bits, profile, err);
        silent += !has_answered && kill(*watcher, 0) == 0;
        any |= has_answered;
    }
    if (any && silent && warns)
        text_warn("warning: %zu of %zu processes gave no answer: %s", silent, watchers.count, err->text);
    free(watchers.items);
    return any;
}

bool snapshot_is_offered(pid_t pid)
{
    AUTO_IDS watched = find_watched(pid);
    return (watched.count && is_named(pid, "hprof")) || id_list_has(&watched, pid);
}

bool snapshot_fetch(pid_t pid, struct gmon_file **out, struct error *err)
{
    struct buffer profile = {0};
    bool ok = ask_all(pid, find_watchers(pid), SNAPSHOT_TAKE, false, &profile, err) &&
              gmon_decode(profile.data, profile.size, (struct gmon_target){.pointer_size = 8}, out, err);
    buffer_free(&profile);
    return ok;
}

bool snapshot_take(const struct snapshot_request *request, struct error *err)
{
    if (kill(request->pid, 0) != 0)
        return explain(request->pid, errno, err);
    if (request->path && !output_file_check_profile(request->path, err))
        return false;
    if (request->may_interrupt)
        summon_watchers(request->pid);
    id_list watchers = find_watchers(request->pid);
    if (!watchers.count && request->may_interrupt)
        return error_set(err,
                         "process %d is not being profiled, or cannot start a watcher\n"
                         "To sample it from outside: hprof run -p %d",
                         request->pid, request->pid);
    if (!watchers.count)
        return error_set(err,
                         "process %d has no watcher to ask\n"
                         "Start it with `hprof run`, or with HPROF_CHECKPOINT=60. If it has the runtime "
                         "linked in, --interrupt\n"
                         "makes it start one now. To sample any process from outside: hprof run -p %d",
                         request->pid, request->pid);
    unsigned bits = (request->path ? SNAPSHOT_TAKE : 0) | (request->stop ? SNAPSHOT_STOP : 0) |
                    (request->reset ? SNAPSHOT_RESET : 0) | (request->start ? SNAPSHOT_START : 0);
    struct buffer profile = {0};
    bool ok = ask_all(request->pid, watchers, bits, true, &profile, err) &&
              (!request->path || save(request, &profile, err));
    buffer_free(&profile);
    return ok;
}
