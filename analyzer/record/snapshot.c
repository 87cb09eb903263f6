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

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { LOOK_EVERY_MS = 2, START_PATIENCE_MS = 200, ANSWER_PATIENCE_MS = 15000 };

static bool is_named(pid_t pid, const char *wanted)
{
    AUTO_FREE char *name = proc_name(pid);
    return name && strcmp(name, wanted) == 0;
}

// The process that a watcher of its own looks after, or 0 for any other. An earlier release's is its child.
static int ward_of(pid_t watcher)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/0", watcher);
    char target[64] = "", *rest = NULL;
    if (!is_named(watcher, SNAPSHOT_WATCHER_NAME))
        return 0;
    bool names_it = readlink(link, target, sizeof target - 1) > 0 && starts_with(target, "/proc/");
    return names_it ? (int)strtol(target + strlen("/proc/"), &rest, 10) : proc_origin(watcher).parent;
}

static void add_observer(id_list *watchers, pid_t pid)
{
    enum { MOST_THREADS_OF_HPROF = 4 };
    AUTO_IDS threads = proc_threads(pid);
    ARRAY_EACH (tid, threads)
        if (threads.count <= MOST_THREADS_OF_HPROF && *tid != pid && is_named(*tid, SNAPSHOT_WATCHER_NAME))
            ARRAY_PUSH(*watchers, *tid);
}

// The watchers of the process and its descendants, and each hprof run among those or above them.
static id_list find_watchers(pid_t head)
{
    id_list watchers = {0};
    AUTO_IDS family = family_list(head);
    AUTO_IDS all = proc_processes();
    ARRAY_EACH (pid, all)
        if (id_list_has(&family, ward_of(*pid)) && proc_is_alive(*pid, true))
            ARRAY_PUSH(watchers, *pid);
    ARRAY_EACH (pid, family)
        add_observer(&watchers, *pid);
    for (int pid = proc_origin(head).parent; pid; pid = proc_origin(pid).parent)
        add_observer(&watchers, pid);
    return watchers;
}

// The processes that have a watcher of their own.
static id_list find_watched(pid_t head)
{
    id_list pids = find_watchers(head);
    ARRAY_EACH (pid, pids)
        *pid = proc_process_of(*pid) == *pid ? ward_of(*pid) : 0;
    return pids;
}

// The runtime handles SIGURG, unless it was given another signal or the program has taken that one.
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

// The descriptor of a whole answer, or -1 with errno set; to ENOENT if there is none yet.
static int open_answer(pid_t watcher, unsigned value)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd", watcher);
    AUTO_FREE char *expected = xasprintf("/memfd:" SNAPSHOT_ANSWER_PREFIX "%u ", value);
    bool is_observer = proc_process_of(watcher) != watcher;
    DIR *folder = opendir(path);
    int answer = -1, error = folder ? ENOENT : errno == ENOENT ? ESRCH : errno;
    for (struct dirent *entry; folder && answer < 0 && (entry = readdir(folder));) {
        char target[64] = "";
        struct stat status;
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            starts_with(target, expected) && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            (is_observer ? (status.st_mode & ALLPERMS) == S_IRUSR
                         : strtol(entry->d_name, NULL, 10) == snapshot_answer_fd(value)))
            answer = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
    }
    if (folder)
        closedir(folder);
    errno = error;
    return answer;
}

static int await_answer(pid_t watcher, unsigned value)
{
    for (int waited_ms = 0; waited_ms < ANSWER_PATIENCE_MS; waited_ms += LOOK_EVERY_MS) {
        int answer = open_answer(watcher, value);
        if (answer >= 0 || errno != ENOENT)
            return answer;
        if (!proc_is_alive(watcher, false)) {
            errno = ESRCH;
            return -1;
        }
        usleep(LOOK_EVERY_MS * 1000);
    }
    errno = ETIMEDOUT;
    return -1;
}

static bool send_request(pid_t head, pid_t watcher, unsigned value)
{
    siginfo_t info = {.si_signo = SNAPSHOT_SIGNAL, .si_code = SNAPSHOT_CODE, .si_errno = head};
    info.si_value.sival_int = (int)value;
    return syscall(SYS_rt_tgsigqueueinfo, proc_process_of(watcher), watcher, SNAPSHOT_SIGNAL, &info) == 0;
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

enum answer { ANSWERED, NOT_CONCERNED, NO_ANSWER };

static bool add_answer(pid_t head, int answer, struct buffer *profile, struct error *err)
{
    struct file_bytes bytes;
    if (!file_read_all(answer, GMON_LIMIT_MIB, &bytes, err))
        return false;
    AUTO_FREE uint8_t *data = bytes.data;
    if (bytes.size <= GMON_HEADER_SIZE)
        return error_set(err,
                         "process %d starts threads too fast for a snapshot, has no memory for one, or is "
                         "held back by ulimit -f",
                         head);
    size_t skipped = profile->size ? GMON_HEADER_SIZE : 0;
    buffer_append(profile, data + skipped, bytes.size - skipped);
    return !profile->failed || error_set(err, "out of memory");
}

// Appends the watcher's part to the bytes of a profile.
static enum answer ask(pid_t head, pid_t watcher, unsigned bits, struct buffer *profile, struct error *err)
{
    unsigned token = (unsigned)(run_random_id() >> 8 & 0x7fffff) << SNAPSHOT_TOKEN_SHIFT;
    AUTO_FREE char *folder = xasprintf("/proc/%d/fd", watcher);
    AUTO_CLOSE int answer = access(folder, R_OK) == 0 && send_request(head, watcher, token | bits)
                                ? await_answer(watcher, token | bits)
                                : -1;
    if (answer < 0) {
        explain(head, errno == ENOENT ? ESRCH : errno, err);
        return NO_ANSWER;
    }
    send_request(head, watcher, token | SNAPSHOT_RELEASE);
    struct stat status;
    if (proc_process_of(watcher) != watcher && fstat(answer, &status) == 0 && !status.st_size)
        return NOT_CONCERNED;
    return !(bits & SNAPSHOT_TAKE) || add_answer(head, answer, profile, err) ? ANSWERED : NO_ANSWER;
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
static enum answer ask_all(pid_t head, unsigned bits, bool warns, struct buffer *profile, struct error *err)
{
    AUTO_IDS watchers = find_watchers(head);
    explain(head, ESRCH, err);
    size_t answered = 0, failed = 0, silent = 0;
    ARRAY_EACH (watcher, watchers) {
        enum answer answer = ask(head, *watcher, bits, profile, err);
        answered += answer == ANSWERED;
        failed += answer == NO_ANSWER;
        silent += answer == NO_ANSWER && proc_is_alive(*watcher, false);
    }
    if (answered && silent && warns)
        text_warn("warning: some of the processes gave no answer: %s", err->text);
    return answered ? ANSWERED : failed ? NO_ANSWER : NOT_CONCERNED;
}

bool snapshot_is_offered(pid_t pid)
{
    AUTO_IDS watched = find_watched(pid);
    AUTO_IDS watchers = find_watchers(pid);
    bool is_offered = id_list_has(&watched, pid);
    struct error ignored;
    ARRAY_EACH (watcher, watchers)
        if (proc_process_of(*watcher) != *watcher)
            is_offered |=
                proc_process_of(*watcher) == pid || ask(pid, *watcher, 0, NULL, &ignored) == ANSWERED;
    return is_offered;
}

bool snapshot_fetch(pid_t pid, struct gmon_file **out, struct error *err)
{
    struct buffer profile = {0};
    bool ok = ask_all(pid, SNAPSHOT_TAKE, false, &profile, err) == ANSWERED &&
              gmon_decode(profile.data, profile.size, (struct gmon_target){.pointer_size = 8}, out, err);
    buffer_free(&profile);
    return ok;
}

static bool explain_absence(const struct snapshot_request *request, struct error *err)
{
    if (request->may_interrupt)
        return error_set(err,
                         "process %d is not being profiled, or cannot start a watcher\n"
                         "To sample it from outside: hprof run -p %d",
                         request->pid, request->pid);
    return error_set(err,
                     "process %d has no watcher to ask\n"
                     "Start it with `hprof run`, or with HPROF_CHECKPOINT=60. If it has the runtime "
                     "linked in, --interrupt\n"
                     "makes it start one now. To sample any process from outside: hprof run -p %d",
                     request->pid, request->pid);
}

bool snapshot_take(const struct snapshot_request *request, struct error *err)
{
    if (kill(request->pid, 0) != 0)
        return explain(request->pid, errno, err);
    if (request->path && !output_file_check_profile(request->path, err))
        return false;
    if (request->may_interrupt && !snapshot_is_offered(request->pid))
        summon_watchers(request->pid);
    unsigned bits = (request->path ? SNAPSHOT_TAKE : 0) | (request->stop ? SNAPSHOT_STOP : 0) |
                    (request->reset ? SNAPSHOT_RESET : 0) | (request->start ? SNAPSHOT_START : 0);
    struct buffer profile = {0};
    enum answer answer = ask_all(request->pid, bits, true, &profile, err);
    bool ok = answer == NOT_CONCERNED
                  ? explain_absence(request, err)
                  : answer == ANSWERED && (!request->path || save(request, &profile, err));
    buffer_free(&profile);
    return ok;
}
