// The flat profile as a table, with the JSON report's names for its columns.
#include "analyzer/util/csv.h"
#include "analyzer/report/export/common.h"

#include <math.h>

static void put_count_if(struct csv *csv, bool is_known, uint64_t count)
{
    if (is_known)
        csv_count(csv, count);
    else
        csv_text(csv, NULL);
}

static void put_time(struct csv *csv, const struct view *view, const struct profile_cost *cost,
                     bool is_estimate)
{
    csv_number(csv, cost->ns / 1e9);
    csv_number(csv, view_percent(view, cost->ns));
    csv_number(csv, is_estimate || view->whole.samples == 0 ? NAN : view_margin(view, cost));
}

static void put_row(struct csv *csv, const struct view *view, const struct view_row *row)
{
    const struct profile *profile = view->profile;
    const struct profile_function *function = row->function;
    bool is_unsampled = function->kind == PROFILE_UNSAMPLED;
    csv_text(csv, function->name);
    put_count_if(csv, function->counted, function->calls);
    csv_text(csv, function->calls_exact ? "true" : "false");
    put_time(csv, view, &row->own, is_unsampled);
    put_time(csv, view, &row->total, is_unsampled || profile->estimated);
    csv_number(csv, row->own.system_ns / 1e9);
    csv_text(csv, function->file);
    put_count_if(csv, function->line, function->line);
    csv_text(csv, function->module == PROFILE_NONE ? NULL : profile->modules.items[function->module].path);
    csv_text(csv, function->symbol);
    csv_text(csv, function->is_library ? "true" : "false");
    for (size_t i = 0; i < profile->event_count; i++) {
        double scale = profile->events[i].is_time ? 1e9 : 1;
        csv_number(csv, row->own.events[i] / scale);
        csv_number(csv, row->total.events[i] / scale);
    }
    csv_end_row(csv);
}

void export_csv(const struct view *view, FILE *out)
{
    fputs("name,calls,calls_exact,self_seconds,self_percent,self_margin,total_seconds,total_percent,"
          "total_margin,system_seconds,file,line,module,symbol,library",
          out);
    struct csv csv = {.out = out, .in_row = true};
    for (size_t i = 0; i < 2 * view->profile->event_count; i++) {
        AUTO_FREE char *column = concat(i % 2 ? "total_" : "self_", view->profile->events[i / 2].name, NULL);
        csv_text(&csv, column);
    }
    csv_end_row(&csv);
    ARRAY_EACH (row, view->rows)
        put_row(&csv, view, row);
}
