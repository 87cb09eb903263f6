// The page of `hprof scale`. web/scale/model.js describes its data.
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"

#include <math.h>

enum { CURVE_STEPS = 20, MOST_PLOTTED = 500 };

// The sizes at which fitted curves are drawn: even steps on a logarithmic axis that reaches the prediction.
static double curve_size(const struct scale *scale, int step)
{
    double first = scale->sizes[0], last = fmax(scale->sizes[scale->size_count - 1], scale->predict_size);
    return first * pow(last / first, (double)step / CURVE_STEPS);
}

static json *series_of(const struct scale *scale, const struct scale_series *series, bool is_plotted)
{
    const struct growth_fit *fit = &series->fit;
    if (!is_plotted)
        return NULL;
    json *object = json_object_new_object(), *points = page_list(object, "points");
    for (size_t i = 0; i < scale->size_count; i++) {
        page_push(points, "value", json_real(series->points[i].value));
        page_push(points, "error", page_brief(series->points[i].error));
    }
    for (int step = 0; fit->model != GROWTH_NONE && step <= CURVE_STEPS; step++)
        page_push(object, "curve", page_brief(growth_value(fit, curve_size(scale, step))));
    AUTO_FREE char *model = scale_model_text(fit);
    json_add(object, "modelText", json_text(model));
    json_add(object, "grows",
             json_object_new_boolean(fit->model != GROWTH_NONE && fit->model != GROWTH_CONSTANT));
    return object;
}

static void push_function(const struct scale *scale, uint32_t index, json *list)
{
    const struct scale_row *row = &scale->rows.items[index];
    const struct profile_function *function = row->function;
    bool is_plotted = index < MOST_PLOTTED || index == scale->dominant || index == scale->contender;
    double predicted = row->own.predicted;
    AUTO_FREE char *place =
        function->file ? words_place(scale->views[0], function, function->file, function->line) : NULL;
    page_push(list, "name", json_text(profile_label(function)));
    page_push(list, "place", json_text(place));
    page_push(list, "calls", series_of(scale, &row->calls, is_plotted));
    page_push(list, "own", series_of(scale, &row->own, is_plotted));
    page_push(list, "total", series_of(scale, &row->total, is_plotted));
    page_push(list, "predicted", page_brief(predicted));
    page_push(list, "predictedText",
              json_text(isnan(predicted) ? "" : word_mean(scale_metric(scale), predicted).text));
}

void html_scale(const struct scale *scale, FILE *out)
{
    const struct profile *largest = scale->views[scale->size_count - 1]->profile;
    json *data = json_object_new_object(), *functions = page_list(data, "functions");
    AUTO_RESULT result = result_of_scale(scale, true);
    AUTO_FREE char *growth = scale_model_text(&scale->whole.fit);
    part_result(&result, data);
    part_metric(scale_metric(scale), data);
    part_about(largest, "", data);
    part_fact(data, "figures", "Growth", "The model that best fits the whole program.", growth, NULL);
    for (size_t i = 0; i < scale->size_count; i++)
        page_push(data, "sizes", json_real(scale->sizes[i]));
    for (int step = 0; step <= CURVE_STEPS; step++)
        page_push(data, "curveSizes", json_real(curve_size(scale, step)));
    json_add(data, "predictSize", json_real(scale->predict_size));
    for (uint32_t i = 0; i < scale->rows.count; i++)
        push_function(scale, i, functions);
    AUTO_FREE char *title = concat(part_program_name(largest), ", as n grows", NULL);
    struct output_file plain;
    report_scale_text(scale, false, output_file_open(&plain));
    page_write(&page_assets_scale, title, data, &plain, out);
}
