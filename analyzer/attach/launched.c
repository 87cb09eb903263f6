// launched.c: samples a static program from its first instruction to its end.
#include "analyzer/attach/attach.h"
#include "analyzer/util/text.h"

static bool sample(const struct attach_request *request, struct watch *watch, int ready,
                   struct gmon_file **out, struct error *err)
{
    struct attachment *attachment;
    if (!attach_open(request, watch, &attachment, err))
        return false;
    bool ok = watch_start(watch, err);
    if (ok && write(ready, "", 1) == 1) {
        while (attach_wait(attachment, -1, UINT64_MAX))
            continue;
        attach_stop(attachment);
        *out = attach_snapshot(attachment, false);
    }
    attach_close(attachment);
    return ok;
}

struct gmon_file *attach_sample_launched(const struct run_settings *settings, pid_t pid, int ready)
{
    __attribute__((cleanup(target_free))) struct target target = {0};
    ARRAY_PUSH(target.pids, pid);
    struct attach_request request = {*settings, .only_static = true};
    struct gmon_file *file = NULL;
    struct watch watch;
    struct error err;
    bool ok = watch_open(&watch, &target, &err);
    if (ok) {
        ok = sample(&request, &watch, ready, &file, &err);
        watch_close(&watch);
    }
    if (!ok)
        text_warn("%.*s", (int)strcspn(err.text, "\n"), err.text);
    return file;
}
