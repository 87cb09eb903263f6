#include "analyzer/observe/chores.h"
#include "analyzer/observe/copy.h"
#include "analyzer/util/text.h"
#include "base/snapshot.h"
#include "base/sys.h"
#include "runtime/save/file.h"
#include "runtime/save/segment.h"

#include <errno.h>

enum { CHECKPOINT_PATIENCE_MS = 100, SNAPSHOT_PATIENCE_MS = 5000 };

static const struct ending still_running = {.kind = GMON_RUNNING};

static bool is_file_of_run(const char *path, const struct run_identity *run)
{
    const char *rest = starts_with(path, run->path) ? path + strlen(run->path) : "/";
    return !*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

struct checkpoint {
    const struct subject *subject;
    struct save_state saved; // As it was when the copy was made.
};

// The process may have saved by itself since, and that is newer. If it saves next, it waits for the folder's
// lock, and must then know that there is a segment to supersede.
static bool is_still_newest(void *argument)
{
    struct checkpoint *checkpoint = argument;
    const struct subject *subject = checkpoint->subject;
    struct store now;
    if (!subject_read(subject, (void *)subject->store, &now, sizeof now) || now.has_ended ||
        !lock_is_free(&now.saving) || now.saved.last_ns != checkpoint->saved.last_ns)
        return false;
    checkpoint->saved.offset = now.saved.offset;
    return now.saved.offset || subject_write(subject, IN_STORE(subject, saved.offset),
                                             &(uint64_t){GMON_HEADER_SIZE}, sizeof(uint64_t));
}

static bool save(const struct subject *subject, const struct run_identity *run, uint64_t start_ns)
{
    struct store *store = store_copy(subject, CHECKPOINT_PATIENCE_MS);
    if (!store || !is_file_of_run((char *)store->process->path.data, run))
        return false;
    struct buffer segment = {0};
    segment_build(store, &still_running, &segment);
    struct checkpoint checkpoint = {subject, store->saved};
    struct segment_file file = {.path = (char *)store->process->path.data,
                                .run_id = run->id,
                                .key = store->process->key,
                                .segment = &segment,
                                .offset = &checkpoint.saved.offset,
                                .confirm = is_still_newest,
                                .context = &checkpoint};
    long result = segment.failed ? -ENOMEM : file_put_segment(&file);
    checkpoint.saved.cost_ns = sys_clock_ns(CLOCK_MONOTONIC) - start_ns;
    if (result == 0)
        subject_write(subject, IN_STORE(subject, saved), &checkpoint.saved, sizeof checkpoint.saved);
    return result == 0 || result == -ECANCELED;
}

// The process is told at once, or it would begin a save of its own during a slow one. After a failure it
// must.
void chore_save(const struct subject *subject, const struct run_identity *run)
{
    const void *last = IN_STORE(subject, saved.last_ns);
    uint64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC), before_ns;
    if (subject_read(subject, last, &before_ns, sizeof before_ns) &&
        subject_write(subject, last, &start_ns, sizeof start_ns) && !save(subject, run, start_ns))
        subject_write(subject, last, &before_ns, sizeof before_ns);
}

static void ask(const struct subject *subject, const void *request)
{
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (subject_write(subject, request, &now_ns, sizeof now_ns))
        subject_alert(subject);
}

bool chore_serve(const struct subject *subject, unsigned request, struct buffer *answer)
{
    if (request & SNAPSHOT_STOP)
        ask(subject, IN_STORE(subject, asked.stop_ns));
    struct store *store = request & SNAPSHOT_TAKE ? store_copy(subject, SNAPSHOT_PATIENCE_MS) : NULL;
    if (store)
        segment_build(store, &still_running, answer);
    bool is_done = !(request & SNAPSHOT_TAKE) || (store && !answer->failed);
    if (request & SNAPSHOT_RESET && is_done)
        ask(subject, IN_STORE(subject, asked.reset_ns));
    if (request & SNAPSHOT_START)
        ask(subject, IN_STORE(subject, asked.start_ns));
    return is_done;
}
