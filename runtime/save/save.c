#include "runtime/save/save.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/control/checkpoint.h"
#include "runtime/core/complain.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/process.h"
#include "runtime/save/file.h"
#include "runtime/save/segment.h"
#include "runtime/store/store.h"

#include <errno.h>
#include <string.h>

enum { END_PATIENCE_MS = 20000, STORE_PATIENCE_MS = 5000, RESERVE_SIZE = 1 << 20 };

static struct lock saving;
static bool saved_before, complained;
static void *reserve; // Given back at the end, for a program that has used up its memory.

struct job {
    const struct ending *ending;
    const struct fold *stack;
    struct buffer segment;
    const char *copy_path; // NULL for the run's file.
};

static const struct ending still_running = {.kind = GMON_RUNNING};

void save_start(void)
{
    reserve = pages_get(RESERVE_SIZE);
}

void save_after_fork(void)
{
    lock_release(&saving);
    saved_before = false;
}

static long build(struct job *job)
{
    if (!lock_take(&store.lock, STORE_PATIENCE_MS))
        return -EDEADLK;
    buffer_free(&job->segment);
    segment_build(job->ending, job->stack, &job->segment);
    lock_release(&store.lock);
    return job->segment.failed || process.path.failed ? -ENOMEM : 0;
}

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
                               .saved_before = saved_before,
                               .last = job->copy_path || job->ending->kind != GMON_RUNNING,
                               .privileged = process.privileged});
}

static long save(const struct ending *ending, const struct fold *stack, bool alone)
{
    struct job job = {.ending = ending, .stack = stack};
    long result = alone ? build_and_write(&job) : descriptors_lend(build_and_write, &job);
    buffer_free(&job.segment);
    saved_before |= result == 0;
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
    if (complained || (!error && !arcs_lost))
        return;
    complained = true;
    const char *path = process.path.failed ? "gmon.out" : (char *)process.path.data;
    if (!error)
        COMPLAIN(path, " lacks some calls: no memory was left to count them");
    else
        COMPLAIN(saved_before ? "the end of this run's profile" : "this run's profile",
                 " is lost: cannot write ", path, ": ", explain(error),
                 error == -ENOMEM ? "" : "; HPROF_OUTPUT=FILE or hprof run -o FILE names another place");
}

void save_at_end(const struct ending *ending)
{
    if (!lock_take(&saving, END_PATIENCE_MS)) {
        report_loss(-EDEADLK);
        return;
    }
    checkpoint_stop();
    pages_put(reserve, RESERVE_SIZE);
    reserve = NULL;
    struct thread *thread = ending->where ? this_thread : NULL;
    if (thread)
        walk_stack(ending->where, &thread->bounds, &thread->stack);
    report_loss(save(ending, thread ? &thread->stack : NULL, false));
    if (!ending->certain)
        lock_release(&saving);
}

bool save_try_lock(void)
{
    return lock_take(&saving, 0);
}

void save_unlock(void)
{
    lock_release(&saving);
}

void save_checkpoint(bool alone)
{
    save(&still_running, NULL, alone);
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

// A copy is a run of its own, so that it replaces whatever file is there.
static long save_copy(const char *path, size_t size)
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

bool save_now(const char *path, size_t size)
{
    if (!lock_take(&saving, END_PATIENCE_MS))
        return false;
    long result = path ? save_copy(path, size) : save(&still_running, NULL, false);
    lock_release(&saving);
    return result == 0;
}
