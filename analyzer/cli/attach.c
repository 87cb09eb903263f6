#include "analyzer/cli/attach.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"
#include "base/sys.h"

const struct option_spec attach_options[] = {
    {'d', "duration", "SECONDS", .help = "stop watching after this long"},
    {0, "stack-size", "KIB", .help = "when watching, copy this much stack with each sample"},
    {0}};

bool attach_is_wanted(const struct arguments *arguments)
{
    return target_is_named(arguments) || option_value(arguments, "duration") ||
           option_value(arguments, "stack-size");
}

static bool check_options(const struct arguments *arguments, const struct run_settings *settings,
                          struct error *err)
{
    static const char *const need_runtime[] = {"signal", "checkpoint", "paused",
                                               "repeat", "until",      "timeout"};
    if (!target_is_named(arguments))
        return error_usage(err, "-d and --stack-size go with -p, -t, -a or -C; to limit a program's run, use "
                                "--timeout");
    for (size_t i = 0; i < ARRAY_SIZE(need_runtime); i++)
        if (option_value(arguments, need_runtime[i]))
            return error_usage(err, "--%s is for a program that hprof starts, not for -p, -t, -a or -C",
                               need_runtime[i]);
    if (option_value(arguments, "clock") && settings->clock != RUN_CLOCK_TASK)
        return error_usage(err,
                           "-p, -t, -a and -C measure time with task-clock; for cycles too, use -e cycles");
    return true;
}

// A delay uses up part of the duration, as it would of a program's run.
static bool sample(const struct attach_request *request, struct watch *watch, struct attachment **out,
                   struct error *err)
{
    uint64_t delay_ns = request->settings.delay_ms * NS_PER_MS;
    if (delay_ns) {
        if (!watch_start(watch, err))
            return false;
        while (watch->now_ns < watch->start_ns + delay_ns)
            if (!watch_wait(watch, NULL, 0, watch->start_ns + delay_ns))
                return error_set(err, "it was over before --delay had passed, so no profile was written");
    }
    if (!attach_open(request, watch, out, err) || (!delay_ns && !watch_start(watch, err)))
        return false;
    if (!watch->target->command && watch->target->seconds == 0) {
        AUTO_FREE char *subject = target_describe(watch->target);
        text_warn("sampling %s; press Ctrl-C to stop", subject);
    }
    while (attach_wait(*out, -1, UINT64_MAX))
        continue;
    attach_stop(*out);
    return true;
}

bool attach_record(const struct arguments *arguments, const struct run_settings *settings,
                   void (*summarize)(const char *const *paths, size_t count), struct error *err)
{
    __attribute__((cleanup(target_free))) struct target target = {0};
    __attribute__((cleanup(buffer_free))) struct buffer output = {0};
    run_output_path(settings->output, environ, &output);
    const char *path = (const char *)output.data;
    long long stack_kib = 0;
    struct watch watch;
    if (output.failed)
        return error_set(err, "out of memory");
    if (!check_options(arguments, settings, err) || !target_read(arguments, &target, err) ||
        !option_integer(arguments, "stack-size", 1, ATTACH_LARGEST_STACK_KIB, &stack_kib, err) ||
        !output_file_check_profile(path, err) || !watch_open(&watch, &target, err))
        return false;
    struct attach_request request = {*settings, .stack_bytes = (size_t)stack_kib << 10};
    struct attachment *attachment = NULL;
    bool ok = sample(&request, &watch, &attachment, err) && attach_save(attachment, path, summarize, err);
    if (attachment)
        attach_close(attachment);
    watch_close(&watch);
    if (ok && summarize && file_kind_of(path) != FILE_SPECIAL)
        summarize(&path, 1);
    if (ok)
        watch_end_alike(watch.status);
    return ok;
}
