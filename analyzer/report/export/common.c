#include "analyzer/report/export/common.h"

#include <math.h>

struct labels labels_create(const struct view *view)
{
    struct labels labels = {.of_row = xcalloc(view->rows.count, sizeof(char *))};
    for (size_t i = 0; i < view->rows.count; i++) {
        char *label = words_distinct_name(view, &view->rows.items[i]);
        while (pool_find(&labels.pool, label))
            label = reconcat(label, label, " #", word_count(view->rows.items[i].id).text, NULL);
        labels.of_row[i] = pool_take(&labels.pool, label);
    }
    return labels;
}

void labels_free(struct labels *labels)
{
    pool_free(&labels->pool);
    free(labels->of_row);
}

const char *label_of_node(const struct labels *labels, const struct view_node *node)
{
    return node->row == PROFILE_NONE ? profile_label(node->function) : labels->of_row[node->row];
}

struct exported exported_metrics(const struct view *view)
{
    struct exported metrics = {{view->metric}, 1};
    ARRAY_EACH (metric, view->profile->metrics)
        if (metric != view->metric && metric->runs && (metric_is_event(metric) || metric == view_time(view)))
            metrics.items[metrics.count++] = metric;
    return metrics;
}

uint64_t export_round(double *owed, double value)
{
    double whole = value > 0 ? fmin(fmax(round(*owed + value), 0), 0x1p62) : 0;
    *owed += value - whole;
    return (uint64_t)whole;
}

const char *export_program(const struct view *view)
{
    const struct profile *profile = view->profile;
    return profile->program == PROFILE_NONE ? "profile" : lbasename(profile_program(profile)->path);
}

char *export_caption(const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE char *selection = words_selection(view);
    const struct metric *metric = view->metric;
    struct word what = metric_is_event(metric)        ? word_metric(metric)
                       : metric->index == METRIC_WALL ? word_format("running or waiting")
                       : profile->overhead_ns > profile->cpu_ns / 200
                           ? word_format("CPU without the profiler's")
                           : word_format("CPU");
    return xasprintf("%s: %s %s%s%s%s", export_program(view), word_amount(metric, metric->whole.amount).text,
                     what.text, *selection ? " in " : "", selection,
                     view_is_estimated(view) ? "; totals (~) are estimated from call counts" : "");
}

struct word export_share(const struct view *view, const struct cost *cost, bool is_estimate)
{
    return word_format("%s%s (%s)", is_estimate ? "~" : "", word_percent(view_share(view, cost)).text,
                       word_amount(view->metric, cost->amount).text);
}

struct word export_colour(bool is_library, double heat)
{
    static const int ends[2][2][3] = {{{255, 243, 214}, {247, 134, 62}}, {{228, 238, 248}, {122, 170, 220}}};
    struct word colour = {"#"};
    for (int i = 0; i < 3; i++) {
        int cold = ends[is_library][0][i], hot = ends[is_library][1][i];
        snprintf(colour.text + strlen(colour.text), 3, "%02x",
                 (uint8_t)lround(cold + fmin(heat, 1) * (hot - cold)));
    }
    return colour;
}
