#include "analyzer/cli/target.h"

const struct option_spec target_options[] = {
    {'p', "pid", "PIDS", "watch these running processes, as in 41,42", .kind = VALUE_PROCESS},
    {'t', "tid", "TIDS", "watch only these threads", .kind = VALUE_PROCESS},
    {'a', "all-cpus", .help = "watch all that runs, where that is permitted"},
    {'C', "cpu", "CPUS", .help = "watch all that runs on these CPUs, as in 0,2-3"},
    {0}};

bool target_is_named(const struct arguments *arguments)
{
    for (const struct option_spec *spec = target_options; spec->name; spec++)
        if (option_value(arguments, spec->name))
            return true;
    return false;
}

static bool read_ids(const struct arguments *arguments, const char *name, id_list *list, struct error *err)
{
    bool are_cpus = strcmp(name, "cpu") == 0;
    const char *text;
    for (size_t i = 0; (text = option_value_at(arguments, name, i)); i++)
        if (!target_parse_ids(text, are_cpus, list))
            return error_usage(err, "--%s needs numbers such as %s, not \"%s\"", name,
                               are_cpus ? "0,2-3" : "4711 or 41,42", text);
    return true;
}

bool target_read(const struct arguments *arguments, struct target *out, struct error *err)
{
    *out = (struct target){.command = arguments->operand_count ? arguments->operands : NULL};
    if (!read_ids(arguments, "pid", &out->pids, err) || !read_ids(arguments, "tid", &out->tids, err) ||
        !read_ids(arguments, "cpu", &out->cpus, err) ||
        !option_real(arguments, "duration", 0.001, 1e7, &out->seconds, err))
        return false;
    if (option_value(arguments, "all-cpus") && !out->cpus.count)
        out->cpus = target_online_cpus();
    const char *name = arguments->command->name;
    return out->command || !target_is_command(out) ||
           error_usage(err, "%s needs a program or a process, as in: hprof %s ./prog, or hprof %s -p PID",
                       name, name, name);
}

bool target_read_events(const char *list, struct event *events, size_t limit, size_t *count,
                        struct error *err)
{
    const char *bad = event_parse_list(list, events, limit, count);
    if (!bad)
        return true;
    struct event event;
    size_t size = strcspn(bad, ",");
    if (event_parse(bad, size, &event))
        return error_usage(err, "too many events: the limit is %zu", limit);
    if (event_parse(bad, MIN(size, strcspn(bad, ":")), &event))
        return error_usage(err, "%.*s: the modifiers are :u for user mode, :k for kernel mode, and :uk",
                           (int)size, bad);
    return error_usage(err, "there is no event \"%.*s\"; hprof list shows them all", (int)size, bad);
}
