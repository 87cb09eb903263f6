// The tables of events and of regions.
#include "analyzer/report/events.h"
#include "analyzer/report/sections.h"
#include "analyzer/view/waits.h"

#include <math.h>

enum { AMOUNT_WIDTH = 7, CELL_WIDTH = AMOUNT_WIDTH + 5, LEAST_FOR_NAME = 20 };

struct column {
    const char *title;
    const struct profile_event *event; // NULL for CPU time.
    bool is_total;
};

struct columns {
    struct column items[PROFILE_EVENT_LIMIT + 2];
    size_t count;
    bool has_shares;
};

static bool has_enough_samples(const struct profile_event *event, const struct profile_cost *cost)
{
    enum { ENOUGH = 10 };
    return cost->events[event->slot] > 0 &&
           cost->events[event->slot] * (double)event->samples >= ENOUGH * event->total;
}

double events_per_cycle(const struct view *view, const struct profile_cost *cost)
{
    const struct profile_event *cycles = view->profile->cycles, *instructions = view->profile->instructions;
    if (!cycles || !has_enough_samples(cycles, cost))
        return NAN;
    return cost->events[instructions->slot] / cost->events[cycles->slot];
}

static double amount_of(const struct view *view, const struct column *column, const struct profile_cost *cost)
{
    return column->event ? cost->events[column->event->slot] : view_cpu_ns(view, cost);
}

static double share_of(const struct view *view, const struct column *column, const struct profile_cost *cost)
{
    double whole = amount_of(view, column, &view->whole);
    return whole > 0 ? 100 * amount_of(view, column, cost) / whole : 0;
}

static int width_of(const struct columns *columns, const struct column *column)
{
    return MAX(words_width(column->title), columns->has_shares ? CELL_WIDTH : AMOUNT_WIDTH);
}

static struct columns choose_columns(const struct profile *profile, FILE *out)
{
    struct columns columns = {.has_shares = true};
    bool has_clock = false;
    if (profile->ranking) {
        columns.items[columns.count++] = (struct column){profile->ranking->name, profile->ranking, false};
        columns.items[columns.count++] = (struct column){"with callees", profile->ranking, true};
    }
    for (const struct profile_event *event = profile->events; event < profile->events + profile->event_count;
         event++) {
        has_clock |= event->is_clock;
        if (event != profile->ranking)
            columns.items[columns.count++] = (struct column){event->name, event, false};
    }
    if (!has_clock)
        columns.items[columns.count++] = (struct column){.title = "CPU time"};
    int width = LEAST_FOR_NAME;
    for (size_t i = 0; i < columns.count; i++)
        width += 2 + width_of(&columns, &columns.items[i]);
    columns.has_shares = width <= words_room(out);
    return columns;
}

static int put_cells(const struct view *view, const struct columns *columns, const struct profile_cost *own,
                     const struct profile_cost *total, FILE *out)
{
    int used = 0;
    for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
        const struct profile_cost *cost = column->is_total ? total : own;
        double amount = amount_of(view, column, cost);
        struct word word =
            !column->event || column->event->is_time ? word_duration(amount) : word_short_count(amount);
        int width = width_of(columns, column);
        if (columns->has_shares)
            used += fprintf(
                out, "  %*s %4s", width - (CELL_WIDTH - AMOUNT_WIDTH), word.text,
                amount > 0 && own != &view->whole ? word_percent(share_of(view, column, cost)).text : "");
        else
            used += fprintf(out, "  %*s", width, word.text);
    }
    double ratio = events_per_cycle(view, own);
    if (view->profile->cycles)
        used += isnan(ratio) ? fprintf(out, "%7s", "") : fprintf(out, "%7.2f", ratio);
    return used + fprintf(out, "  ");
}

struct candidate {
    uint32_t row;
    double weight;
};

static int by_weight(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

// Unless the user has chosen an order, a row stands as high as its greatest share of any column.
static struct candidate *choose_rows(const struct view *view, const struct columns *columns, bool all,
                                     size_t *count)
{
    struct candidate *rows = xcalloc(view->rows.count, sizeof *rows);
    bool is_ordered = view->profile->ranking || view->options.narrowing.order != VIEW_BY_OWN;
    *count = 0;
    for (uint32_t i = 0; i < view->rows.count; i++) {
        const struct view_row *row = &view->rows.items[i];
        double most = 0;
        for (const struct column *column = columns->items; column < columns->items + columns->count; column++)
            most = MAX(most, share_of(view, column, column->is_total ? &row->total : &row->own));
        if (most > 0 && (all || most >= view->options.min_percent))
            rows[(*count)++] = (struct candidate){i, is_ordered ? 0 : most};
    }
    qsort(rows, *count, sizeof *rows, by_weight);
    return rows;
}

static void put_sample_counts(const struct profile *profile, FILE *out)
{
    AUTO_FREE char *text = xstrdup("");
    for (const struct profile_event *event = profile->events; event < profile->events + profile->event_count;
         event++)
        text =
            reconcat(text, text, *text ? ", " : "estimated from samples: ", word_count(event->samples).text,
                     " of ", event->name, NULL);
    if (profile->cycles)
        text = reconcat(text, text, "; IPC: instructions per cycle", NULL);
    words_put_wrapped(out, "  ", text);
}

void section_events(const struct view *view, size_t limit, FILE *out)
{
    const struct profile *profile = view->profile;
    if (!profile->ranking && profile->event_count <= (profile->waiting ? 1U : 0))
        return;
    struct columns columns = choose_columns(profile, out);
    bool is_code = view->options.narrowing.unit != VIEW_NO_CODE;
    AUTO_FREE char *title =
        xasprintf(is_code ? "Events in the %s itself%s" : "Events by %s%s", word_unit(view).text,
                  is_code && view->options.fold ? " and in the libraries that it called" : "");
    words_put_title(out, title);
    for (const struct column *column = columns.items; column < columns.items + columns.count; column++)
        fprintf(out, "  %*s", width_of(&columns, column), column->title);
    fprintf(out, "%s  %s\n", profile->cycles ? "    IPC" : "", word_unit(view).text);

    size_t count;
    AUTO_FREE struct candidate *rows = choose_rows(view, &columns, limit == SIZE_MAX, &count);
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct view_row *row = &view->rows.items[rows[i].row];
        section_put_function(view, row, put_cells(view, &columns, &row->own, &row->total, out),
                             limit == SIZE_MAX, out);
    }
    put_cells(view, &columns, &view->whole, &view->whole, out);
    fputs(count > limit ? "(sum; other rows: --all)\n" : "(sum)\n", out);
    put_sample_counts(profile, out);
}

struct listed_region {
    const struct profile_region *region;
    const struct view_row *row;
};

static int by_elapsed_time(const void *left, const void *right)
{
    const struct profile_region *a = ((const struct listed_region *)left)->region,
                                *b = ((const struct listed_region *)right)->region;
    return a->elapsed_ns != b->elapsed_ns ? COMPARE(b->elapsed_ns, a->elapsed_ns) : strcmp(a->name, b->name);
}

void section_regions(const struct view *view, size_t limit, FILE *out)
{
    enum { USED = 53 };
    AUTO_FREE struct listed_region *listed = xcalloc(view->profile->regions.count, sizeof *listed);
    size_t count = 0;
    ARRAY_EACH (region, view->profile->regions)
        if (view->row_of_function[region->function] != PROFILE_NONE)
            listed[count++] =
                (struct listed_region){region, &view->rows.items[view->row_of_function[region->function]]};
    if (!count)
        return;
    qsort(listed, count, sizeof *listed, by_elapsed_time);
    words_put_title(out, "Regions (elapsed time is measured, not sampled)");
    fprintf(out, " share     %8s %12s  elapsed per entry  region\n", view->profile->is_wall ? "wall" : "CPU",
            "entries");
    for (const struct listed_region *item = listed; item < listed + MIN(count, limit); item++) {
        const struct profile_function *function = item->row->function;
        double ns = item->region->elapsed_ns;
        fprintf(out, " %s %8s %12s %8s %9s  ", word_share(view, &item->row->total, false).text,
                word_duration(item->row->total.ns).text,
                function->counted ? word_count(function->calls).text : "",
                ns > 0 ? word_duration(ns).text : "",
                function->counted && ns > 0 ? word_duration(ns / (double)function->calls).text : "");
        words_put_cut(out, item->region->name,
                      limit == SIZE_MAX ? words_width(item->region->name) : words_room(out) - USED);
        fputc('\n', out);
    }
    if (count > limit)
        fprintf(out, "  (%s not shown: --all)\n", word_plural(count - limit, "shorter region").text);
}
