#include "analyzer/attach/attachment.h"
#include "base/sys.h"
#include "gmon/encode.h"
#include "gmon/read.h"

enum { CLOCKS_EVERY_MS = 100 };

bool attach_open(const struct attach_request *request, struct watch *watch, struct attachment **out,
                 struct error *err)
{
    struct attachment *attachment = xcalloc(1, sizeof *attachment);
    attachment->request = request;
    attachment->watch = watch;
    attachment->subject = target_describe(watch->target);
    attachment->tasks.target = watch->target;
    attachment->tasks.byte_limit = request->settings.stack_memory_mib << 20;
    images_start(&attachment->tasks.images);
    if (sources_open(attachment, err)) {
        attachment->now_ns = attachment->tasks.start_ns;
        *out = attachment;
        return true;
    }
    struct error cause = *err;
    error_set(err,
              "cannot attach to %s: %s\nStarting the program with `hprof run PROGRAM` needs no permission.",
              attachment->subject, cause.text);
    attach_close(attachment);
    return false;
}

static void take_records(struct attachment *attachment)
{
    attachment->now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    rings_drain(&attachment->rings, attachment->now_ns, records_take, attachment);
}

bool attach_wait(struct attachment *attachment, int input, uint64_t until_ns)
{
    const id_list *rings = &attachment->rings.fds;
    AUTO_FREE int *fds = xmemdup(rings->items, rings->count * sizeof(int), (rings->count + 1) * sizeof(int));
    fds[rings->count] = input;
    bool goes_on = watch_wait(attachment->watch, fds, rings->count + 1, until_ns);
    if (goes_on)
        take_records(attachment);
    // A process takes its clock with it when it ends.
    if (goes_on && attachment->now_ns - attachment->clocks_ns >= CLOCKS_EVERY_MS * NS_PER_MS) {
        attachment->clocks_ns = attachment->now_ns;
        tasks_read_clocks(&attachment->tasks, false);
    }
    return goes_on;
}

void attach_stop(struct attachment *attachment)
{
    // What a new program uses must not go to the one before it, so the records come first.
    take_records(attachment);
    sources_stop(attachment);
    uint64_t end_ns = sys_clock_ns(CLOCK_MONOTONIC);
    tasks_read_clocks(&attachment->tasks, true);
    take_records(attachment);
    rings_ask_for_losses(&attachment->rings);
    take_records(attachment);
    attachment->now_ns = end_ns;
    if (attachment->request->settings.wall)
        records_end_waits(attachment);
    attachment->is_stopped = true;
}

bool attach_save(struct attachment *attachment, const char *path, bool locate, struct error *err)
{
    struct gmon_file *file = attach_snapshot(attachment, locate);
    bool saved =
        file ? gmon_save(path, file, err) : error_set(err, "nothing ran there, so no profile was written");
    gmon_file_free(file);
    return saved;
}

void attach_close(struct attachment *attachment)
{
    ARRAY_EACH (opened, attachment->opened)
        close(opened->fd);
    free(attachment->opened.items);
    pair_map_free(&attachment->opened_of_id);
    rings_close(&attachment->rings);
    tasks_free(&attachment->tasks);
    free(attachment->subject);
    free(attachment);
}
