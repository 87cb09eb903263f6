#include "runtime/save/save.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/core/complain.h"
#include "runtime/core/descriptors.h"
#include "runtime/save/file.h"
#include "runtime/store/live.h"

#include <errno.h>

enum { SAVING_PATIENCE_MS = 20000, STORE_PATIENCE_MS = 5000, DEATH_PATIENCE_MS = 1000 };
enum { RESERVE_SIZE = 1 << 20 };

static bool complained;
static void *reserve; // Given back at the end, for a program that has used up its memory.
static _Atomic uint64_t death_due_ns;

struct job {
    const struct ending *ending;
    struct buffer segment;
    enum saver saver;
    const char *copy_path; // NULL for the run's file.
};

static const struct ending still_running = {.kind = GMON_RUNNING};

void save_start(void)
{
    reserve = pages_get(RESERVE_SIZE);
}

bool save_lock(bool is_patient)
{
    if (!lock_take(&store.saving, is_patient ? SAVING_PATIENCE_MS : 0))
        return false;
    for (uint64_t since_ns = 0; sys_clock_ns(CLOCK_MONOTONIC) < death_due_ns;)
        if (!is_patient || !wait_a_little(&since_ns, SAVING_PATIENCE_MS)) {
            save_unlock();
            return false;
        }
    return true;
}

void save_unlock(void)
{
    lock_release(&store.saving);
}

void save_expect_death(void)
{
    death_due_ns = sys_clock_ns(CLOCK_MONOTONIC) + DEATH_PATIENCE_MS * NS_PER_MS;
}

bool save_has_outlived_death(uint64_t now_ns)
{
    uint64_t due_ns = death_due_ns;
    return due_ns && now_ns >= due_ns && atomic_compare_exchange_strong(&death_due_ns, &due_ns, 0);
}

static long build(struct job *job)
{
    if (!lock_take(&store.lock, STORE_PATIENCE_MS))
        return -EDEADLK;
    buffer_free(&job->segment);
    segment_build(&store, job->ending, &job->segment);
    lock_release(&store.lock);
    return job->segment.failed || process.path.failed ? -ENOMEM : 0;
}

// A copy is a run of its own, so that it replaces whatever file is there.
static long build_and_write(void *argument)
{
    struct job *job = argument;
    long result = build(job);
    if (result != 0)
        return result;
    return file_put_segment(
        &(struct segment_file){.path = job->copy_path ? job->copy_path : (char *)process.path.data,
                               .run_id = job->copy_path ? run_random_id() : process.run_id,
                               .key = process.key,
                               .segment = &job->segment,
                               .offset = job->copy_path ? &(uint64_t){0} : &store.saved.offset,
                               .last = job->copy_path || job->ending->kind != GMON_RUNNING,
                               .may_not_wait = job->saver == SAVER_SAMPLE,
                               .privileged = process.privileged});
}

static long save(const struct ending *ending, enum saver saver)
{
    struct job job = {.ending = ending, .saver = saver};
    store.saved.last_ns = sys_clock_ns(CLOCK_MONOTONIC);
    long result = saver == SAVER_WATCHER ? build_and_write(&job) : descriptors_lend(build_and_write, &job);
    buffer_free(&job.segment);
    store.saved.cost_ns = sys_clock_ns(CLOCK_MONOTONIC) - store.saved.last_ns;
    return result;
}

// strerror is not signal-safe, and strerrordesc_np needs glibc 2.32.
static const char *explain(long error)
{
    static const char *const reasons[] = {
        [EACCES] = "Permission denied",
        [EDEADLK] = "another thread never finished with it",
        [EDQUOT] = "Disk quota exceeded",
        [EFBIG] = "File too large",
        [EIO] = "Input/output error",
        [EISDIR] = "Is a directory",
        [ELOOP] = "Too many levels of symbolic links",
        [EMFILE] = "Too many open files",
        [ENAMETOOLONG] = "File name too long",
        [ENFILE] = "Too many open files in system",
        [ENOENT] = "No such file or directory",
        [ENOMEM] = "no memory is left",
        [ENOSPC] = "No space left on device",
        [ENOTDIR] = "Not a directory",
        [EPERM] = "Operation not permitted",
        [EPIPE] = "Broken pipe",
        [EROFS] = "Read-only file system",
        [ESTALE] = "Stale file handle",
        [ETXTBSY] = "that is a program",
    };
    bool is_known = (size_t)-error < sizeof reasons / sizeof *reasons && reasons[-error];
    return is_known ? reasons[-error] : "the system refused it";
}

static void report_loss(long error)
{
    if (complained || (!error && !arcs_shared.lost))
        return;
    complained = true;
    const char *path = process.path.failed ? "gmon.out" : (char *)process.path.data;
    if (!error)
        COMPLAIN(path, " lacks some calls: no memory was left to count them");
    else
        COMPLAIN(store.saved.offset ? "the end of this run's profile" : "this run's profile",
                 " is lost: cannot write ", path, ": ", explain(error),
                 error == -ENOMEM ? "" : "; HPROF_OUTPUT=FILE or hprof run -o FILE names another place");
}

void save_at_end(const struct ending *ending)
{
    if (!lock_is_mine(&store.saving)) {
        report_loss(-EDEADLK);
        return;
    }
    pages_put(reserve, RESERVE_SIZE);
    reserve = NULL;
    report_loss(save(ending, SAVER_PROGRAM));
}

long save_checkpoint(enum saver saver)
{
    return save(&still_running, saver);
}

long save_to_descriptor(long fd)
{
    struct job job = {.ending = &still_running};
    long result = build(&job);
    if (result == 0)
        result = file_write_whole(fd, process.run_id, &job.segment);
    buffer_free(&job.segment);
    return result;
}

long save_copy(const char *path, size_t size)
{
    struct buffer name = {0};
    buffer_append(&name, path, size);
    buffer_append_text(&name, "");
    struct job job = {.ending = &still_running, .copy_path = (char *)name.data};
    long result = name.failed ? -ENOMEM : descriptors_lend(build_and_write, &job);
    buffer_free(&job.segment);
    buffer_free(&name);
    return result;
}
