#include "runtime/save/save.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/complain.h"
#include "runtime/descriptors.h"
#include "runtime/process.h"
#include "runtime/save/checkpoint.h"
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
};

void save_start(void)
{
    reserve = pages_get(RESERVE_SIZE);
}

void save_after_fork(void)
{
    lock_release(&saving);
    saved_before = false;
}

static long build_and_write(void *argument)
{
    struct job *job = argument;
    if (!lock_take(&store.lock, STORE_PATIENCE_MS))
        return -EDEADLK;
    buffer_free(&job->segment);
    segment_build(job->ending, job->stack, &job->segment);
    lock_release(&store.lock);
    if (job->segment.failed || process.path.failed)
        return -ENOMEM;
    return file_put_segment(&(struct segment_file){.path = (char *)process.path.data,
                                                   .run_id = process.run_id,
                                                   .key = process.key,
                                                   .segment = &job->segment,
                                                   .saved_before = saved_before,
                                                   .last = job->ending->kind != GMON_RUNNING,
                                                   .privileged = process.privileged});
}

static long save(const struct ending *ending, const struct fold *stack, bool alone)
{
    struct job job = {ending, stack, {0}};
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

void save_checkpoint(bool alone)
{
    if (!lock_take(&saving, 0))
        return;
    if (checkpoint_is_expected())
        save(&(struct ending){.kind = GMON_RUNNING}, NULL, alone);
    lock_release(&saving);
}
