#include "analyzer/report/simulated.h"
#include "analyzer/stat/print.h"

#include <math.h>
#include <sys/wait.h>

enum { COUNT_WIDTH = 16 };

const char *stat_source_name(const struct stat_event *event, const struct figure *figure)
{
    static const char *const names[] = {[SOURCE_PERF] = "perf_event",
                                        [SOURCE_GETRUSAGE] = "getrusage",
                                        [SOURCE_PROC] = "/proc",
                                        [SOURCE_SIMULATION] = "simulated"};
    return figure->reason ? NULL : names[event->source];
}

static struct word name_of(const struct stat_event *event)
{
    return word_format("%s%s", event->event.name, event->is_user_only ? ":u" : "");
}

static struct word milliseconds(double ns)
{
    uint64_t hundredths = (uint64_t)llround(ns / 1e4);
    return word_format("%s.%02d ms", word_count(hundredths / 100).text, (int)(hundredths % 100));
}

static struct word amount(const struct stat_event *event, double value)
{
    return event_is_clock(&event->event) ? milliseconds(value) : word_count((uint64_t)round(value));
}

static struct word count_of(const struct stat_event *event, const struct figure *figure)
{
    return figure->reason ? (struct word){"not counted"} : amount(event, figure->count.mean);
}

static struct word deviation_of(struct word size, struct spread spread)
{
    struct word word = {""};
    if (!isnan(spread.deviation))
        word = word_format(" ± %s (%s)", size.text,
                           word_percent(spread.mean > 0 ? 100 * spread.deviation / spread.mean : 0).text);
    return word;
}

static struct word event_deviation(const struct stat_event *event, const struct figure *figure)
{
    double deviation = figure->count.deviation;
    struct word size = amount(event, isnan(deviation) ? 0 : deviation);
    if (!event_is_clock(&event->event) && deviation < 10)
        size = word_format("%.1f", deviation);
    return deviation_of(size, figure->count);
}

struct columns {
    int name, deviation;
};

static struct columns columns_of(const struct stat_result *result, const struct figures *figures)
{
    struct columns columns = {.name = (int)strlen("elapsed")};
    for (size_t i = 0; i < result->events.count; i++) {
        const struct stat_event *event = &result->events.items[i];
        columns.name = MAX(columns.name, words_width(name_of(event).text));
        columns.deviation =
            MAX(columns.deviation, words_width(event_deviation(event, &figures->events[i]).text));
    }
    const struct spread times[] = {figures->elapsed_ns, figures->user_ns, figures->system_ns};
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        if (!isnan(times[i].deviation))
            columns.deviation =
                MAX(columns.deviation,
                    words_width(deviation_of(milliseconds(times[i].deviation), times[i]).text));
    return columns;
}

static void put_start(struct word count, struct word deviation, const char *name, struct columns columns,
                      FILE *out)
{
    fprintf(out, "%*s%s%*s  %s", COUNT_WIDTH, count.text, deviation.text,
            columns.deviation - words_width(deviation.text), "", name);
}

static void put_event(const struct stat_event *event, const struct figure *figure, struct columns columns,
                      FILE *out)
{
    struct word name = name_of(event), ratio = word_count((uint64_t)round(figure->ratio));
    put_start(count_of(event, figure), event_deviation(event, figure), name.text, columns, out);
    if (figure->ratio_unit) {
        if (figure->ratio < 100)
            ratio = word_format("%.*f", event_is_clock(&event->event) ? 3 : 2, figure->ratio);
        fprintf(out, "%*s  %13s%s%s", columns.name - words_width(name.text), "", ratio.text,
                *figure->ratio_unit == '%' ? "" : " ", figure->ratio_unit);
    }
    if (!figure->reason && figure->coverage < 1)
        fprintf(out, "  (scaled from %.1f%%)", MIN(100 * figure->coverage, 99.9));
    fputc('\n', out);
}

static void put_kinds(const struct stat_result *result, const struct stat_event *event,
                      const struct figure *figure, FILE *out)
{
    double sum = 0;
    for (size_t kind = 0; kind < result->kind_count; kind++)
        sum += figure->by_kind[kind];
    if (sum <= 0 || !event_is_hardware(&event->event))
        return;
    for (size_t kind = 0; kind < result->kind_count; kind++)
        fprintf(out, "%*s%s on %s", kind ? 0 : COUNT_WIDTH + 4, kind ? ", " : "",
                word_percent(100 * figure->by_kind[kind] / sum).text, result->kinds[kind].name);
    fputc('\n', out);
}

static void put_time(const char *name, struct spread ns, struct columns columns, FILE *out)
{
    if (isnan(ns.mean))
        return;
    put_start(milliseconds(ns.mean), deviation_of(milliseconds(isnan(ns.deviation) ? 0 : ns.deviation), ns),
              name, columns, out);
    fputc('\n', out);
}

// getrusage knows no threads, so only rows that /proc gave have a value in its place.
static bool has_column(const struct stat_result *result, const struct figures *whole, size_t index)
{
    return !whole->events[index].reason &&
           (result->events.items[index].source != SOURCE_GETRUSAGE || result->lacks_threads);
}

static void put_threads(const struct stat_result *result, const struct figures *whole, FILE *out)
{
    fprintf(out, "\n%8s  %-16s", "thread", "name");
    for (size_t i = 0; i < result->events.count; i++)
        if (has_column(result, whole, i))
            fprintf(out, "  %13s", name_of(&result->events.items[i]).text);
    fputc('\n', out);
    ARRAY_EACH (thread, result->threads) {
        struct figures figures = stat_figures_of(result, thread->readings, whole->elapsed_ns.mean);
        fprintf(out, "%8d%c %s%*s", thread->tid, thread->is_late ? '+' : ' ', thread->name,
                MAX(16 - words_width(thread->name), 0), "");
        for (size_t i = 0; i < result->events.count; i++) {
            const struct stat_event *event = &result->events.items[i];
            if (has_column(result, whole, i))
                fprintf(out, "  %*s", MAX(13, words_width(name_of(event).text)),
                        count_of(event, &figures.events[i]).text);
        }
        fputc('\n', out);
    }
}

// What needs saying about an event, or NULL. The caller frees it.
static char *remark_on(const struct stat_event *event, const struct figure *figure)
{
    if (figure->reason)
        return xasprintf("not counted: %s.%s", figure->reason,
                         event_is_hardware(&event->event) && event->refusal
                             ? " For simulated instructions and misses, add --simulate."
                             : "");
    if (event->source == SOURCE_SIMULATION)
        return NULL;
    if (event->source != SOURCE_PERF)
        return xasprintf("taken from %s, because %s.", stat_source_name(event, figure), event->refusal);
    if (event->is_user_only)
        return xstrdup("counted in user mode only (:u); kernel mode needs root, CAP_PERFMON, or sysctl "
                       "kernel.perf_event_paranoid=1.");
    if (figure->coverage < 1)
        return xstrdup(
            "estimated: each had a counter for only the share of the time shown. For exact counts, "
            "ask for fewer events at once.");
    return NULL;
}

// Events with the same remark share a paragraph.
static void put_remarks(const struct stat_result *result, const struct figures *figures, FILE *out)
{
    char *remarks[EVENT_LIST_LIMIT];
    for (size_t i = 0; i < result->events.count; i++)
        remarks[i] = remark_on(&result->events.items[i], &figures->events[i]);
    for (size_t i = 0; i < result->events.count; i++) {
        AUTO_FREE char *remark = remarks[i];
        if (!remark)
            continue;
        AUTO_FREE char *text = xstrdup(result->events.items[i].event.name);
        for (size_t j = i + 1; j < result->events.count; j++)
            if (remarks[j] && strcmp(remarks[j], remark) == 0) {
                text = reconcat(text, text, ", ", result->events.items[j].event.name, NULL);
                free(remarks[j]);
                remarks[j] = NULL;
            }
        text = reconcat(text, text, " ", remark, NULL);
        words_put_wrapped(out, "Note: ", text);
    }
}

static void put_thread_remarks(const struct stat_result *result, FILE *out)
{
    bool any_is_late = false;
    ARRAY_EACH (thread, result->threads)
        any_is_late |= thread->is_late;
    if (any_is_late)
        words_put_wrapped(
            out, "Note: ",
            "+ marks a new thread. Up to its first 0.1 s is missing, and shorter threads may be "
            "missing altogether; without --per-thread the totals have both.");
    if (result->lacks_threads)
        words_put_wrapped(out, "Note: ", "the rows may miss short threads, and the end of others.");
}

void stat_print_text(const struct stat_result *result, FILE *out)
{
    struct figures figures = stat_figures(result);
    struct columns columns = columns_of(result, &figures);
    fprintf(out, "\n%s for %s", result->simulation.simulator ? "Simulated counts" : "Counts",
            result->subject);
    if (result->runs.count > 1)
        fprintf(out, ": mean ± standard deviation of %zu runs", result->runs.count);
    if (WIFSIGNALED(result->status))
        fprintf(out, " (ended by %s)", word_signal((uint32_t)WTERMSIG(result->status)).text);
    else if (result->status)
        fprintf(out, " (exit %d)", WEXITSTATUS(result->status));
    fputs("\n\n", out);
    for (size_t i = 0; i < result->events.count; i++) {
        put_event(&result->events.items[i], &figures.events[i], columns, out);
        put_kinds(result, &result->events.items[i], &figures.events[i], out);
    }
    fputc('\n', out);
    if (result->simulation.simulator) {
        AUTO_FREE char *machine = words_simulation(&result->simulation);
        words_put_wrapped(out, "", machine);
        if (result->lacks_processes)
            words_put_warning(out, "Some child processes are missing; hprof run --simulate says why.");
    }
    put_time("elapsed", figures.elapsed_ns, columns, out);
    put_time("user", figures.user_ns, columns, out);
    put_time("system", figures.system_ns, columns, out);
    if (figures.resident_bytes) {
        put_start(word_bytes((double)figures.resident_bytes), (struct word){0}, "peak resident size", columns,
                  out);
        fputc('\n', out);
    }
    if (result->threads.count)
        put_threads(result, &figures, out);
    fputc('\n', out);
    put_remarks(result, &figures, out);
    put_thread_remarks(result, out);
}

void stat_print_interval(const struct stat_result *result, size_t index, FILE *out)
{
    const struct stat_interval *interval = &result->intervals.items[index];
    struct figures figures = stat_figures_of(result, interval->readings, interval->elapsed_ns);
    struct columns columns = columns_of(result, &figures);
    if (index == 0)
        fprintf(out, "%10s%*s  event\n", "seconds", COUNT_WIDTH, "count");
    for (size_t i = 0; i < result->events.count; i++) {
        const struct stat_event *event = &result->events.items[i];
        if (event->refusal && event->source == SOURCE_PERF) // The summary says why.
            continue;
        fprintf(out, "%10.3f", interval->end_ns / 1e9);
        put_event(event, &figures.events[i], columns, out);
    }
    fflush(out);
}
