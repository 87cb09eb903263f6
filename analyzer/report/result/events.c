// The table that shows all of a profile's metrics side by side.
#include "analyzer/report/result/sections.h"

#include <math.h>

enum { AMOUNT_WIDTH = 7, SHARE_WIDTH = 5, LEAST_FOR_NAME = 20 };

struct side_by_side {
    const struct view *view;
    const struct metric *metrics[METRIC_LIMIT];
    size_t count;
    bool has_shares;
};

static int width_of(const struct side_by_side *shown, const struct metric *metric)
{
    return MAX(words_width(word_column(metric).text), AMOUNT_WIDTH + (shown->has_shares ? SHARE_WIDTH : 0));
}

// Every instrumented program has this event, though many do next to no such arithmetic.
static bool is_flops(const struct metric *metric)
{
    return strcmp(metric->name, "flops") == 0;
}

// Simulated misses have a table of their own, and instructions alone need none. The heap has one too,
// but only by line.
static bool is_listed(const struct view *view, const struct metric *event)
{
    const struct profile *profile = view->profile;
    if (metric_is_heap(event))
        return metric_is_heap(view->metric) || view_groups(&view->options.narrowing);
    bool is_alone = profile->metrics.count == METRIC_FIRST_EVENT + 1 && !profile_cpu(profile)->runs;
    return event->source != METRIC_SIMULATED || !(misses_any_known(profile) || is_alone);
}

// The events, and then CPU time unless one of them equals it.
static struct side_by_side choose_metrics(const struct view *view, int room)
{
    const struct metric *cpu = &view->profile->metrics.items[METRIC_CPU];
    struct side_by_side shown = {view, .has_shares = true};
    bool has_clock = false;
    PROFILE_EACH_EVENT (event, view->profile) {
        has_clock |= metric_is_clock(event);
        if (is_listed(view, event) && (event->whole.amount > 0 || !is_flops(event)))
            shown.metrics[shown.count++] = event;
    }
    if (!has_clock && cpu->runs)
        shown.metrics[shown.count++] = cpu;
    int width = LEAST_FOR_NAME;
    for (size_t i = 0; i < shown.count; i++)
        width += 2 + width_of(&shown, shown.metrics[i]);
    shown.has_shares = width <= room;
    return shown;
}

// `row` is NULL for the sums.
static void add_figures(struct table *table, const struct side_by_side *shown, const struct view_row *row)
{
    const struct view *view = shown->view;
    table_add_row(table, row ? row - view->rows.items : PROFILE_NONE);
    for (size_t i = 0; i < shown->count; i++) {
        const struct metric *metric = shown->metrics[i];
        double amount = view_own_amount(view, row, metric);
        struct word text = word_amount(metric, amount);
        if (shown->has_shares)
            text = word_format("%s %4s", text.text,
                               amount > 0 && row ? word_percent(metric_percent(metric, amount)).text : "");
        table_add_cell(table, amount, text.text);
    }
    double ratio = view_instructions_per_cycle(view, row);
    table_add_cell(table, ratio, isnan(ratio) ? "" : word_format("%.2f", ratio).text);
}

struct candidate {
    uint32_t row;
    double weight;
};

typedef ARRAY(struct candidate) candidate_list;

static int by_weight(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->row, b->row);
}

// Unless the user has chosen an order, a row stands as high as its greatest share of any column.
static candidate_list choose_rows(const struct side_by_side *shown, bool all)
{
    const struct view *view = shown->view;
    bool is_ordered = metric_is_event(view->metric) || view->options.narrowing.order != VIEW_BY_OWN;
    candidate_list rows = {0};
    ARRAY_EACH (row, view->rows) {
        double most = 0;
        for (size_t i = 0; i < shown->count; i++)
            if (shown->metrics[i] == view->metric || !is_flops(shown->metrics[i]))
                most = fmax(most,
                            metric_percent(shown->metrics[i], view_own_amount(view, row, shown->metrics[i])));
        if (most > 0 && (all || most >= view->options.min_percent))
            ARRAY_PUSH(rows, (struct candidate){row - view->rows.items, is_ordered ? 0 : most});
    }
    ARRAY_SORT(rows, by_weight);
    return rows;
}

static void explain_sources(struct table *table, const struct view *view)
{
    const struct profile *profile = view->profile;
    static const char *const leads[] = {"estimated from samples: ", "counted exactly: ", "simulated: "};
    char *text = xstrdup("");
    for (enum metric_source source = 0; source < ARRAY_SIZE(leads); source++) {
        size_t count = 0;
        PROFILE_EACH_EVENT (event, profile) {
            if (event->source != source || !is_listed(view, event))
                continue;
            struct word samples = word_format("%s of ", word_count(event->samples).text);
            text = reconcat(text, text,
                            count   ? ", "
                            : *text ? "; "
                                    : "",
                            count ? "" : leads[source], metric_is_exact(event) ? "" : samples.text,
                            event->name, NULL);
            count++;
        }
    }
    ARRAY_PUSH(table->legend,
               reconcat(text, text, profile->cycles ? "; IPC: instructions per cycle" : NULL, NULL));
}

void section_events(struct result *result, const struct view *view, struct table_limits limits, int room)
{
    const struct profile *profile = view->profile;
    struct side_by_side shown = choose_metrics(view, room);
    bool has_any = false;
    PROFILE_EACH_EVENT (event, profile)
        has_any |= event != profile->waiting && is_listed(view, event);
    if (!has_any)
        return;
    bool is_code = view->options.narrowing.unit != VIEW_NO_CODE;
    char *title = xasprintf(is_code ? "Events in the %s itself%s" : "Events by %s%s", word_unit(view).text,
                            is_code && view->options.fold ? " and in the libraries that it called" : "");
    struct table *table = result_add_table(result, "events", title, limits.all);
    for (size_t i = 0; i < shown.count; i++)
        table_add_column(table, (struct column){word_column(shown.metrics[i]).text, .gap = 2,
                                                .width = width_of(&shown, shown.metrics[i])});
    table_add_column(table,
                     (struct column){"IPC", .width = 7, .is_hidden = !profile->cycles,
                                     .help = "Instructions per cycle: low if the processor often stalled."});
    table_add_column(table, (struct column){word_unit(view).text, CELL_FUNCTION, .gap = 2});

    candidate_list rows = choose_rows(&shown, limits.all);
    for (size_t i = 0; i < MIN(rows.count, limits.rows); i++) {
        add_figures(table, &shown, &view->rows.items[rows.items[i].row]);
        table_add_function(table, view, &view->rows.items[rows.items[i].row]);
    }
    table->omitted = rows.count - table->rows.count;
    add_figures(table, &shown, NULL);
    table_add_text(table, table->omitted ? "(sum; other rows: --all)" : "(sum)")->kind = CELL_WORD;
    explain_sources(table, view);
    free(rows.items);
}
