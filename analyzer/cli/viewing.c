#include "analyzer/cli/viewing.h"
#include "analyzer/cli/operands.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <math.h>

#define ORDERS "self total calls per-call name"
#define GROUPS "module file function line thread cpu"

const struct option_spec selection_options[] = {
    {0, "expand", .help = "give library functions rows of their own"},
    {0, "no-inlines", .help = "charge inlined code to the function that contains it"},
    {0, "focus", "PATTERN", .help = "keep only the stacks with this function, file or module"},
    {0, "ignore", "PATTERN", .help = "leave out the stacks with it"},
    {0, "thread", "WHICH", .help = "report only on threads with this id, name or start routine"},
    {0, "process", "WHICH", .help = "report only on processes with this id or program name"},
    {0, "event", "NAME", .help = "report by this recorded event; wall is CPU and waiting time together"},
    {0, "source-dir", "DIR", .help = "look for source files here first", .kind = VALUE_FOLDER},
    {0}};

const struct option_spec arrangement_options[] = {
    {0, "sort", "KEY", "order by self, total, calls, per-call or name; or as --group-by",
     .choices = ORDERS " " GROUPS},
    {0, "group-by", "KEYS", "a row for each module, file, line, thread or cpu; or thread,function",
     .choices = GROUPS},
    {0, "span", "FROM,TO", .help = "keep only this part of a run recorded with --timeline, in seconds"},
    {0}};

enum key_kind { ORDER, UNIT, THREAD, CPU };

// The aliases are perf report's names.
static const struct key {
    const char *name, *alias;
    enum key_kind kind;
    int value;
} keys[] = {
    {"self", "overhead", ORDER, VIEW_BY_OWN},
    {"total", "overhead_children", ORDER, VIEW_BY_TOTAL},
    {"calls", "", ORDER, VIEW_BY_CALLS},
    {"per-call", "", ORDER, VIEW_BY_COST_PER_CALL},
    {"name", "", ORDER, VIEW_BY_NAME},
    {"line", "srcline", UNIT, VIEW_LINE},
    {"function", "symbol", UNIT, VIEW_FUNCTION},
    {"function", "sym", UNIT, VIEW_FUNCTION},
    {"file", "srcfile", UNIT, VIEW_FILE},
    {"module", "dso", UNIT, VIEW_MODULE},
    {"thread", "tid", THREAD, 0},
    {"thread", "comm", THREAD, 0},
    {"cpu", "", CPU, 0},
};

static void read_patterns(const struct arguments *arguments, const char *name, struct view_patterns *patterns)
{
    patterns->items = xcalloc(arguments->given.count + 1, sizeof *patterns->items);
    while ((patterns->items[patterns->count] = option_value_at(arguments, name, patterns->count)))
        patterns->count++;
}

void viewing_read_selection(const struct arguments *arguments, struct viewing *viewing)
{
    viewing->request.no_inlines = option_value(arguments, "no-inlines");
    viewing->request.thread = option_value(arguments, "thread");
    viewing->request.process = option_value(arguments, "process");
    viewing->event = option_value(arguments, "event");
    read_patterns(arguments, "source-dir", &viewing->source_folders);
    viewing->request.source_folders = viewing->source_folders.items;
    read_patterns(arguments, "focus", &viewing->narrowing.focus);
    read_patterns(arguments, "ignore", &viewing->narrowing.ignore);
}

static const struct key *key_named(const char *name)
{
    for (const struct key *key = keys; *name && key < keys + ARRAY_SIZE(keys); key++)
        if (strcasecmp(name, key->name) == 0 || strcasecmp(name, key->alias) == 0)
            return key;
    return NULL;
}

// Of several units the finest counts, which is the first in the table.
static bool read_keys(const char *option, const char *list, struct view_narrowing *narrowing,
                      const struct key **unit, struct error *err)
{
    bool takes_orders = strcmp(option, "sort") == 0;
    AUTO_FREE char *copy = list ? xstrdup(list) : NULL;
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ","));) {
        const struct key *key = key_named(name);
        if (!key || (key->kind == ORDER && !takes_orders))
            return error_usage(err, "--%s has no key \"%s\"; choose from: %s", option, name,
                               takes_orders ? ORDERS " " GROUPS : GROUPS);
        if (key->kind == ORDER)
            narrowing->order = key->value;
        if (key->kind == UNIT && (!*unit || key < *unit))
            *unit = key;
        narrowing->by_thread |= key->kind == THREAD;
        narrowing->by_cpu |= key->kind == CPU;
    }
    return true;
}

// Seconds, or a number with "s" or "ms". An empty text leaves *ns alone.
static bool read_time(const char *text, double *ns)
{
    char *unit;
    double number = strtod(text, &unit);
    bool is_ms = strcmp(unit, "ms") == 0;
    if (unit != text)
        *ns = number * (is_ms ? 1e6 : 1e9);
    return !*text || (unit != text && number >= 0 && (is_ms || !*unit || strcmp(unit, "s") == 0));
}

static bool read_span(const char *text, struct time_span *span, struct error *err)
{
    AUTO_FREE char *from = xstrdup(text);
    char *to = from;
    strsep(&to, ",");
    span->to_ns = INFINITY;
    if (!to || !read_time(from, &span->from_ns) || !read_time(to, &span->to_ns))
        return error_usage(err, "--span needs two times in seconds, as in 0.5,2 or 200ms,300ms, not \"%s\"",
                           text);
    return span->from_ns < span->to_ns || error_usage(err, "--span=%s ends before it begins", text);
}

bool viewing_read_arrangement(const struct arguments *arguments, struct viewing *viewing, struct error *err)
{
    struct view_narrowing *narrowing = &viewing->narrowing;
    const struct key *unit = NULL;
    if (!read_keys("sort", option_value(arguments, "sort"), narrowing, &unit, err) ||
        !read_keys("group-by", option_value(arguments, "group-by"), narrowing, &unit, err))
        return false;
    const char *span = option_value(arguments, "span");
    if (span && !read_span(span, &narrowing->span, err))
        return false;
    viewing->request.timeline |= span != NULL;
    if (unit)
        narrowing->unit = unit->value;
    else if (narrowing->by_thread || narrowing->by_cpu)
        narrowing->unit = VIEW_NO_CODE;
    viewing->request.by_thread = narrowing->by_thread;
    viewing->request.by_cpu = narrowing->by_cpu;
    if (view_groups(narrowing) &&
        (narrowing->order == VIEW_BY_CALLS || narrowing->order == VIEW_BY_COST_PER_CALL))
        return error_usage(err, "calls are counted by function, so groups cannot be sorted by them\n"
                                "Sort by self, total or name.");
    return true;
}

static bool check_narrowing(const struct viewing *viewing, const struct profile *profile, struct error *err)
{
    const struct view_narrowing *narrowing = &viewing->narrowing;
    const char *path = viewing->request.paths[0];
    if (narrowing->by_cpu && !profile->has_timeline)
        return error_set(err,
                         "%s does not say on which CPU a sample was taken\n"
                         "Record the program with `hprof run --timeline`.",
                         path);
    if ((narrowing->span.to_ns || viewing->needs_timeline) && !profile->has_timeline)
        return error_set(err,
                         "%s does not say when a sample was taken\n"
                         "Record the program with `hprof run --wall --timeline`.",
                         path);
    double length_ns = 0;
    ARRAY_EACH (run, profile->runs)
        length_ns = MAX(length_ns, run->elapsed_ns);
    if (narrowing->span.from_ns > length_ns)
        return error_set(err, "%s ends after %.3f seconds, before --span begins", path, length_ns / 1e9);
    if (narrowing->span.to_ns && metric_is_exact(viewing->metric))
        return error_set(err, "%s was not sampled, so it has no times for --span to choose from",
                         viewing->metric->name);
    if (narrowing->by_thread && profile->estimated)
        return error_set(err,
                         "%s is a classic gprof file, which records no threads\n"
                         "Record the program with `hprof run`.",
                         path);
    AUTO_FREE bool *matches = xcalloc(profile->functions.count, sizeof *matches);
    for (size_t i = 0; i < narrowing->focus.count; i++)
        if (!view_match(profile, narrowing->focus.items[i], matches, err))
            return false;
    for (size_t i = 0; i < narrowing->ignore.count; i++) {
        if (view_match(profile, narrowing->ignore.items[i], matches, err))
            continue;
        if (err->status == STATUS_BAD_USAGE)
            return false;
        text_warn("warning: nothing in the profile matches --ignore=%s", narrowing->ignore.items[i]);
    }
    return true;
}

bool viewing_load(struct viewing *viewing, const char *output, struct profile **out, struct error *err)
{
    const struct profile_request *request = &viewing->request;
    for (size_t i = 0; i < viewing->source_folders.count; i++)
        if (file_kind_of(viewing->source_folders.items[i]) != FILE_FOLDER)
            return error_set(err, "%s: no such folder\nGive --source-dir the folder that holds the sources.",
                             viewing->source_folders.items[i]);
    if ((output &&
         !operands_check_output(output, request->program, request->paths, request->path_count, err)) ||
        !profile_load(request, out, err))
        return false;
    if (profile_choose_metric(*out, request->paths[0], viewing->event, &viewing->metric, err) &&
        check_narrowing(viewing, *out, err))
        return true;
    profile_free(*out);
    return false;
}

void viewing_free(struct viewing *viewing)
{
    free(viewing->source_folders.items);
    free(viewing->narrowing.focus.items);
    free(viewing->narrowing.ignore.items);
}
