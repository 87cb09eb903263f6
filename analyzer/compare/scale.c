#include "analyzer/compare/scale.h"
#include "analyzer/compare/match.h"
#include "analyzer/compare/measure.h"
#include "analyzer/compare/per_run.h"

#include <math.h>

static struct scale_series blank_series(const struct scale *scale, double value)
{
    struct scale_series series = {.points = xcalloc(scale->size_count, sizeof *series.points),
                                  .predicted = NAN};
    for (size_t i = 0; i < scale->size_count; i++)
        series.points[i] = (struct growth_point){.size = scale->sizes[i], .value = value};
    return series;
}

// The sizes take turns, so drift counts as noise. What runs cannot show is that caches make large inputs
// dearer.
static void set_cost(struct growth_point *point, const struct view *view, const struct cost *part)
{
    const double least_noise = 0.05, noise_of_one_run = 0.15;
    struct measure cost = measure_cost(view->profile, view->metric, part);
    double assumed =
        fmax(least_noise, noise_of_one_run / view->metric->runs) * (1 - cost.steadiness) * cost.mean;
    point->value = cost.mean;
    point->error = hypot(fmax(cost.sampling_error, sqrt(cost.scatter.variance)), assumed);
}

static void set_points(struct scale_row *row, size_t size, const struct view *view,
                       const struct view_row *seen)
{
    row->has_namesake |= seen->has_namesake;
    row->misses[size] = misses_at(view->profile, &view->costs.own, seen->id);
    // The largest size has seen most namesakes, and so has the best label.
    if (seen->function->counted || !row->function->counted)
        row->function = seen->function;
    if (seen->function->counted)
        row->calls.points[size].value = profile_per_run(view->profile, (double)seen->function->calls);
    double work = (double)seen->function->calls;
    for (uint32_t i = seen->callees.first; i < seen->callees.first + seen->callees.count; i++)
        work += (double)view->arcs.items[i].calls;
    row->work.points[size].value = profile_per_run(view->profile, work);
    set_cost(&row->own.points[size], view, &seen->own);
    set_cost(&row->total.points[size], view, &seen->total);
}

static void gather_rows(struct scale *scale)
{
    match_list functions = {0};
    AUTO_FREE uint32_t **found = xcalloc(scale->size_count, sizeof *found);
    for (size_t i = 0; i < scale->size_count; i++)
        found[i] = match_view(&functions, scale->views[i]);
    scale->rows.count = scale->rows.capacity = functions.count;
    scale->rows.items = xcalloc(functions.count, sizeof *scale->rows.items);
    for (size_t i = 0; i < functions.count; i++)
        scale->rows.items[i] =
            (struct scale_row){.function = functions.items[i].function,
                               .misses = xcalloc(scale->size_count, sizeof(struct miss_figures)),
                               .calls = blank_series(scale, NAN),
                               .work = blank_series(scale, 0),
                               .own = blank_series(scale, 0),
                               .total = blank_series(scale, 0)};
    free(functions.items);
    for (size_t i = 0; i < scale->size_count; i++) {
        const struct view *view = scale->views[i];
        for (size_t row = 0; row < view->rows.count; row++)
            if (found[i][row] != PROFILE_NONE)
                set_points(&scale->rows.items[found[i][row]], i, view, &view->rows.items[row]);
        free(found[i]);
    }
}

static void fit_series(const struct scale *scale, struct scale_series *series, enum growth_model expected)
{
    series->fit = growth_fit(series->points, scale->size_count, expected);
    if (scale->predict_size)
        series->predicted = growth_value(&series->fit, scale->predict_size);
}

// Along the slope of the points, from the largest size on.
static struct interval follow_exponent(const struct scale *scale, const struct scale_series *series)
{
    const struct growth_point *last = &series->points[scale->size_count - 1];
    double factor = scale->predict_size / last->size;
    struct interval exponent = series->fit.exponent;
    double ends[] = {last->value * pow(factor, exponent.low), last->value * pow(factor, exponent.high)};
    return (struct interval){last->value * pow(factor, fmax(exponent.value, 0)), fmin(ends[0], ends[1]),
                             fmax(ends[0], ends[1])};
}

// A function too quick to time can still take over, if its calls grow fast. None takes under a nanosecond.
static struct interval follow_calls(const struct scale *scale, const struct scale_row *row)
{
    size_t last = scale->size_count - 1;
    double each_ns = fmax(row->own.points[last].value / row->work.points[last].value, 1);
    struct interval calls = growth_range(&row->work.fit, scale->predict_size);
    return (struct interval){calls.value * each_ns, calls.low * each_ns / 2, calls.high * each_ns * 2};
}

static bool calls_grow(const struct scale_row *row)
{
    return row->work.fit.model != GROWTH_NONE && row->work.fit.model != GROWTH_CONSTANT;
}

// NAN if the data say too little. Calls that stay as they are say nothing: each may cost ever more.
static struct interval predict_cost(const struct scale *scale, const struct scale_row *row)
{
    const double widest_exponent = 2; // Of an interval whose middle is still worth following.
    const struct growth_fit *fit = &row->own.fit;
    bool may_grow = fit->model == GROWTH_CONSTANT && (fit->rivals & ~(1U << GROWTH_LOG));
    if (fit->model != GROWTH_NONE && !may_grow)
        return growth_range(fit, scale->predict_size);
    struct interval by_calls = calls_grow(row) && scale_metric(scale)->index == METRIC_CPU
                                   ? follow_calls(scale, row)
                                   : (struct interval){NAN, NAN, NAN};
    bool has_slope = fit->exponent.high - fit->exponent.low < widest_exponent;
    bool outgrows_calls = isnan(by_calls.value) || fit->exponent.low > row->work.fit.exponent.value;
    return has_slope && outgrows_calls ? follow_exponent(scale, &row->own) : by_calls;
}

static void fit_row(const struct scale *scale, struct scale_row *row)
{
    for (size_t i = 0; row->function->counted && i < scale->size_count; i++)
        if (isnan(row->calls.points[i].value))
            row->calls.points[i].value = 0;
    fit_series(scale, &row->calls, GROWTH_NONE);
    fit_series(scale, &row->work, row->calls.fit.model);
    fit_series(scale, &row->own,
               row->calls.fit.model == GROWTH_CONSTANT ? GROWTH_NONE : row->calls.fit.model);
    fit_series(scale, &row->total, row->own.fit.model);
    if (scale->predict_size)
        row->own.predicted = predict_cost(scale, row).value;
}

static int by_last_cost(const void *left, const void *right, void *last_size)
{
    const struct scale_row *a = left, *b = right;
    size_t last = *(size_t *)last_size;
    int order = COMPARE(b->own.points[last].value, a->own.points[last].value);
    order =
        order ? order : COMPARE(fmax(b->calls.points[last].value, 0), fmax(a->calls.points[last].value, 0));
    return order ? order : strcmp(a->function->name, b->function->name);
}

// The user's costliest row that has no prediction and this share at the largest size, after taking off so
// many standard errors; or PROFILE_NONE.
static uint32_t find_unpredicted(const struct scale *scale, double least_share, double errors)
{
    size_t last = scale->size_count - 1;
    for (uint32_t i = 0; i < scale->rows.count; i++) {
        const struct scale_series *own = &scale->rows.items[i].own;
        if (isnan(own->predicted) && !scale->rows.items[i].function->is_library &&
            own->points[last].value - errors * own->points[last].error >
                least_share * scale->whole.points[last].value)
            return i;
    }
    return PROFILE_NONE;
}

// Whether only times speak for the leader, and another large function of the user's may yet dwarf it.
static bool has_open_race(const struct scale *scale, const struct scale_row *leader, double least_share)
{
    const double dwarfing_ratio = 10;
    size_t last = scale->size_count - 1;
    if (calls_grow(leader))
        return false;
    ARRAY_EACH (row, scale->rows)
        if (row != leader && !row->function->is_library &&
            row->own.points[last].value > least_share * scale->whole.points[last].value &&
            (isnan(row->own.predicted) ||
             predict_cost(scale, row).high > dwarfing_ratio * leader->own.predicted))
            return true;
    return false;
}

static void find_dominant(struct scale *scale)
{
    const double noise = 1.25, may_be_first = 0.1, may_matter = 0.01;
    if (find_unpredicted(scale, may_be_first, NORMAL_95) != PROFILE_NONE)
        return;
    double most = 0;
    for (uint32_t i = 0; i < scale->rows.count; i++)
        if (scale->rows.items[i].own.predicted > most) {
            most = scale->rows.items[i].own.predicted;
            scale->dominant = i;
        }
    if (scale->dominant != PROFILE_NONE &&
        has_open_race(scale, &scale->rows.items[scale->dominant], may_be_first))
        scale->dominant = PROFILE_NONE;
    if (scale->dominant == PROFILE_NONE)
        return;
    most = predict_cost(scale, &scale->rows.items[scale->dominant]).low / noise;
    for (uint32_t i = 0; i < scale->rows.count; i++) {
        double reach = predict_cost(scale, &scale->rows.items[i]).high;
        if (i != scale->dominant && reach >= most) {
            most = reach;
            scale->contender = i;
        }
    }
    if (scale->contender == PROFILE_NONE)
        scale->contender = find_unpredicted(scale, may_matter, 0);
}

struct scale *scale_create(const double *sizes, const struct view *const *views, size_t count,
                           double predict_size)
{
    struct scale *scale = xmalloc(sizeof *scale);
    *scale = (struct scale){.size_count = count,
                            .sizes = sizes,
                            .views = views,
                            .predict_size = predict_size,
                            .dominant = PROFILE_NONE,
                            .contender = PROFILE_NONE};
    struct scale_series whole = blank_series(scale, 0);
    for (size_t i = 0; i < count; i++)
        set_cost(&whole.points[i], views[i], &views[i]->metric->whole);
    scale->whole = whole;
    scale->misses = xcalloc(count, sizeof *scale->misses);
    for (size_t i = 0; i < count; i++)
        scale->misses[i] = misses_at(views[i]->profile, NULL, 0);
    gather_rows(scale);
    ARRAY_EACH (row, scale->rows)
        fit_row(scale, row);
    if (scale->rows.count)
        qsort_r(scale->rows.items, scale->rows.count, sizeof *scale->rows.items, by_last_cost,
                &(size_t){count - 1});
    fit_series(scale, &scale->whole, scale->rows.count ? scale->rows.items[0].own.fit.model : GROWTH_NONE);
    find_dominant(scale);
    // A sum of terms grows like its largest, which one model for the whole would miss.
    if (scale->dominant != PROFILE_NONE) {
        scale->whole.predicted = 0;
        ARRAY_EACH (row, scale->rows)
            scale->whole.predicted += fmax(row->own.predicted, 0);
    }
    return scale;
}

void scale_free(struct scale *scale)
{
    if (!scale)
        return;
    ARRAY_EACH (row, scale->rows) {
        free(row->calls.points);
        free(row->work.points);
        free(row->own.points);
        free(row->misses);
        free(row->total.points);
    }
    free(scale->rows.items);
    free(scale->whole.points);
    free(scale->misses);
    free(scale);
}
