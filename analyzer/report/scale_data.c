// A set of fits as JSON and as CSV.
#include "analyzer/compare/miss_curves.h"
#include "analyzer/report/comparison.h"
#include "analyzer/report/csv_writer.h"
#include "analyzer/report/simulated.h"

#include <math.h>

static json *fit_object(const struct scale *scale, const struct scale_series *series, double unit)
{
    const struct growth_fit *fit = &series->fit;
    json *object = json_object_new_object(), *values = json_object_new_array(),
         *rivals = json_object_new_array();
    for (size_t i = 0; i < scale->size_count; i++)
        json_object_array_add(values, json_real(series->points[i].value / unit));
    for (enum growth_model model = 0; model < GROWTH_NONE; model++)
        if (fit->rivals & 1U << model)
            json_object_array_add(rivals, json_text(growth_name(model)));
    json_add(object, "values", values);
    json_add(object, "model", json_text(growth_name(fit->model)));
    json_add(object, "rivals", rivals);
    json_add(object, "poor_fit", json_object_new_boolean(fit->is_poor));
    json_add(object, "exponent", json_real(fit->exponent.value));
    json_add(object, "exponent_low", json_real(fit->exponent.low));
    json_add(object, "exponent_high", json_real(fit->exponent.high));
    json_add(object, "base", json_real(fit->model == GROWTH_EXPONENTIAL ? fit->base.value : NAN));
    json_add(object, "predicted", json_real(series->predicted / unit));
    return object;
}

// Null unless the metric is a time.
static json *seconds_object(const struct scale *scale, const struct scale_series *series)
{
    return scale_metric(scale)->unit == METRIC_NS ? fit_object(scale, series, 1e9) : NULL;
}

static json *row_object(const struct scale *scale, const struct scale_row *row)
{
    json *object = json_object_new_object();
    json_add(object, "name", json_text(row->function->name));
    json_add(object, "label", json_text(profile_label(row->function)));
    json_add(object, "folded_with", json_text(row->function->folded_with));
    json_add(object, "file", json_text(row->function->file));
    json_add(object, "line", json_count_if(row->function->line, row->function->line));
    json_add(object, "calls_model", json_text(growth_name(row->calls.fit.model)));
    const char *model = growth_name(row->own.fit.model);
    json_add(object, "time_model", scale_metric(scale)->unit == METRIC_NS ? json_text(model) : NULL);
    json_add(object, "amount_model", json_text(model));
    json_add(object, "calls_exact", json_object_new_boolean(row->function->calls_exact));
    json_add(object, "calls", row->function->counted ? fit_object(scale, &row->calls, 1) : NULL);
    json_add(object, "seconds", seconds_object(scale, &row->own));
    json_add(object, "total_seconds", seconds_object(scale, &row->total));
    json_add(object, "amounts", fit_object(scale, &row->own, 1));
    json_add(object, "total_amounts", fit_object(scale, &row->total, 1));
    return object;
}

static json *name_at(const struct scale *scale, uint32_t row)
{
    return row == PROFILE_NONE ? NULL : json_text(scale->rows.items[row].function->name);
}

static json *prediction_object(const struct scale *scale)
{
    json *object = json_object_new_object();
    json_add(object, "size", json_real(scale->predict_size));
    json_add(object, "seconds",
             scale_metric(scale)->unit == METRIC_NS ? json_seconds(scale->whole.predicted) : NULL);
    json_add(object, "amount", json_real(scale->whole.predicted));
    json_add(object, "dominant", name_at(scale, scale->dominant));
    json_add(object, "contender", name_at(scale, scale->contender));
    return object;
}

static json *list_miss_rates(const struct scale *scale)
{
    json *list = json_object_new_array();
    miss_curves curves = scale_miss_curves(scale, true);
    ARRAY_EACH (curve, curves) {
        json *object = json_object_new_object(), *percents = json_object_new_array();
        for (size_t i = 0; i < scale->size_count; i++)
            json_object_array_add(percents, json_real(misses_percent(curve->points[i].of[curve->kind])));
        json_add(object, "kind", json_text(miss_kind_name(curve->kind)));
        json_add(object, "function", curve->row ? json_text(curve->row->function->name) : NULL);
        json_add(object, "percents", percents);
        json_add(object, "jump_size", json_count_if(curve->jump, (uint64_t)scale->sizes[curve->jump]));
        json_object_array_add(list, object);
    }
    free(curves.items);
    return list;
}

void report_scale_json(const struct scale *scale, FILE *out)
{
    json *sizes = json_object_new_array(), *runs = json_object_new_array();
    for (size_t i = 0; i < scale->size_count; i++) {
        json_object_array_add(sizes, json_count_if(true, (uint64_t)scale->sizes[i]));
        json_object_array_add(runs, json_count_if(true, scale->views[i]->profile->runs.count));
    }
    json_begin(out);
    json_put_field("sizes", sizes, out);
    json_put_field("runs", runs, out);
    json_put_field("clock", json_text(profile_clock_name(scale->views[0]->profile)), out);
    json_put_field("seconds", seconds_object(scale, &scale->whole), out);
    json_put_field("metric", json_metric(scale_metric(scale)), out);
    json_put_field("amount_model", json_text(growth_name(scale->whole.fit.model)), out);
    json_put_field("amounts", fit_object(scale, &scale->whole, 1), out);
    json_put_field("prediction", scale->predict_size ? prediction_object(scale) : NULL, out);
    json_put_field("simulation", json_simulation(&scale->views[0]->profile->simulation), out);
    json_put_field("miss_rates", list_miss_rates(scale), out);
    json_begin_list("functions", out);
    for (size_t i = 0; i < scale->rows.count; i++)
        json_put_item(i, row_object(scale, &scale->rows.items[i]), out);
    json_end_list(scale->rows.count, out);
    json_end(out);
}

// The fit is the row's field `key`.
static void add_fit_columns(struct csv_layout *layout, const struct scale *scale, const char *prefix,
                            const char *key)
{
    AUTO_FREE char *fit = concat("/", key, NULL);
    csv_layout_add_keys(layout, prefix, fit, "model,rivals,poor_fit,exponent,exponent_low,exponent_high");
    for (size_t i = 0; i < scale->size_count; i++)
        csv_layout_add(layout, xasprintf("%s_%.0f", key, scale->sizes[i]),
                       xasprintf("%s/values/%zu", fit, i));
    csv_layout_add(layout, concat(key, "_predicted", NULL), concat(fit, "/predicted", NULL));
}

void report_scale_csv(const struct scale *scale, FILE *out)
{
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "", "name,file,line");
    add_fit_columns(&layout, scale, "calls_", "calls");
    if (scale_metric(scale)->index == METRIC_CPU)
        add_fit_columns(&layout, scale, "time_", "seconds");
    else
        add_fit_columns(&layout, scale, "amount_", "amounts");
    csv_layout_add_keys(&layout, "", "", "label,folded_with");
    csv_put_headings(&layout, out);
    ARRAY_EACH (row, scale->rows)
        csv_put_row(&layout, row_object(scale, row), out);
    csv_layout_free(&layout);
}
