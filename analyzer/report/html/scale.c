// The page of `hprof scale`. web/scale/model.js describes its data.
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/report/words.h"

#include <math.h>

enum { CURVE_STEPS = 20, MOST_FUNCTIONS = 500 };

// The sizes at which fitted curves are drawn: even steps on a logarithmic axis that reaches the prediction.
static double curve_size(const struct scale *scale, int step)
{
    double first = scale->sizes[0], last = fmax(scale->sizes[scale->size_count - 1], scale->predict_size);
    return first * pow(last / first, (double)step / CURVE_STEPS);
}

static json *series_of(const struct scale *scale, const struct scale_series *series)
{
    const struct growth_fit *fit = &series->fit;
    json *object = json_object_new_object(), *rivals = json_object_new_array(),
         *curve = json_object_new_array();
    json *points = page_list(object, "points");
    for (size_t i = 0; i < scale->size_count; i++) {
        page_push(points, "value", json_real(series->points[i].value));
        page_push(points, "error", page_brief(series->points[i].error));
    }
    for (enum growth_model model = 0; model < GROWTH_NONE; model++)
        if (fit->rivals & 1u << model)
            json_object_array_add(rivals, json_text(growth_name(model)));
    for (int step = 0; fit->model != GROWTH_NONE && step <= CURVE_STEPS; step++)
        json_object_array_add(curve, page_brief(growth_value(fit, curve_size(scale, step))));
    json_add(object, "model", json_text(growth_name(fit->model)));
    json_add(object, "rivals", rivals);
    json_add(object, "isPoor", json_object_new_boolean(fit->is_poor));
    json_add(object, "exponent", page_interval(fit->exponent));
    json_add(object, "base", fit->model == GROWTH_EXPONENTIAL ? page_brief(fit->base.value) : NULL);
    json_add(object, "curve", curve);
    json_add(object, "predicted", page_brief(series->predicted));
    return object;
}

static void push_function(const struct scale *scale, uint32_t index, json *list)
{
    const struct scale_row *row = &scale->rows.items[index];
    const struct profile_function *function = row->function;
    AUTO_FREE char *place =
        function->file ? words_place(scale->views[0], function, function->file, function->line) : NULL;
    page_push(list, "name", json_text(function->name));
    page_push(list, "place", json_text(place));
    page_push(list, "calls", series_of(scale, &row->calls));
    page_push(list, "own", series_of(scale, &row->own));
    page_push(list, "total", series_of(scale, &row->total));
    page_push(list, "role",
              json_text(index == scale->dominant    ? "dominant"
                        : index == scale->contender ? "contender"
                                                    : ""));
}

void html_scale(const struct scale *scale, FILE *out)
{
    const struct view *largest = scale->views[scale->size_count - 1];
    json *data = json_object_new_object(), *sizes = json_object_new_array(),
         *curve_sizes = json_object_new_array();
    part_run(largest, NULL, data);
    for (size_t i = 0; i < scale->size_count; i++)
        json_object_array_add(sizes, json_real(scale->sizes[i]));
    for (int step = 0; step <= CURVE_STEPS; step++)
        json_object_array_add(curve_sizes, json_real(curve_size(scale, step)));
    json_add(data, "sizes", sizes);
    json_add(data, "curveSizes", curve_sizes);
    json_add(data, "predictSize", json_real(scale->predict_size));
    json_add(data, "whole", series_of(scale, &scale->whole));
    json_add(data, "functionCount", json_object_new_uint64(scale->rows.count));
    json *functions = page_list(data, "functions");
    for (uint32_t i = 0; i < scale->rows.count; i++)
        if (i < MOST_FUNCTIONS || i == scale->dominant || i == scale->contender)
            push_function(scale, i, functions);
    AUTO_FREE char *title = concat(part_program_name(largest->profile), ", as n grows", NULL);
    struct output_file plain;
    report_scale_text(scale, false, output_file_open(&plain));
    page_write(&page_assets_scale, title, data, &plain, out);
}
