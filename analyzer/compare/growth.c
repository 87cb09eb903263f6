// Each model is fitted to the logarithms of the values, alone and with one lesser term, and scored by roughly
// its negative log marginal likelihood. man/hprof.7 explains the choices.
#include "analyzer/compare/growth.h"
#include "analyzer/profile/noise.h"
#include "analyzer/util/memory.h"

#include <math.h>

static const double COUNT_ERROR = 1e-4; // A closer fit to exact counts earns nothing more.
static const double RIVAL_SCORE = 3;    // Odds of 20 to 1.

struct sample {
    double size, value, weight; // The weight is one over the squared relative error.
};

struct data {
    struct sample *samples;
    size_t count;
    bool is_exact;
};

struct trial {
    struct growth_curve curve;
    double score;  // Lower is better; infinite for a curve that makes no sense.
    double misfit; // The typical relative distance from the points.
};

static double term(enum growth_model model, double n)
{
    double logarithm = log2(fmax(n, 2));
    double terms[] = {1, logarithm, n, n * logarithm, n * n, n * n * n};
    return terms[model];
}

static double curve_value(enum growth_model model, const struct growth_curve *curve, double n)
{
    if (model >= GROWTH_EXPONENTIAL)
        return exp(curve->first + curve->second * (model == GROWTH_EXPONENTIAL ? n : log(n)));
    return curve->first * term(model, n) + curve->second * term(curve->lesser, n);
}

static struct trial assess(const struct data *data, enum growth_model model, struct growth_curve curve,
                           size_t unknowns)
{
    double squares = 0, weight = 0, freedom = (double)data->count - (double)unknowns;
    SLICE_EACH (at, data->samples, data->count) {
        squares += at->weight * pow(log(at->value / curve_value(model, &curve, at->size)), 2);
        weight += at->weight / (double)data->count;
    }
    if (!isfinite(squares) || freedom < 1)
        return (struct trial){curve, INFINITY, INFINITY};
    // Where the points scatter more than their errors say, the errors are taken to be that much larger.
    double inflation = fmax(squares / freedom, 1);
    double price = (double)(unknowns - 1) * fmax(log(weight) / 2, 2);
    return (struct trial){curve, squares / inflation / 2 + freedom * log(inflation) / 2 + price,
                          sqrt(squares / freedom / weight)};
}

static struct trial fit_alone(const struct data *data, enum growth_model model)
{
    double sum = 0, weight = 0;
    SLICE_EACH (at, data->samples, data->count) {
        sum += at->weight * log(at->value / term(model, at->size));
        weight += at->weight;
    }
    return assess(data, model, (struct growth_curve){.first = exp(sum / weight)}, 1);
}

// Least squares of the relative errors. The model's own term must lead, or any model could pose as a lower
// one.
static struct trial fit_with_lesser(const struct data *data, enum growth_model model,
                                    enum growth_model lesser)
{
    double uu = 0, uv = 0, vv = 0, u1 = 0, v1 = 0;
    SLICE_EACH (at, data->samples, data->count) {
        double u = term(model, at->size) / at->value, v = term(lesser, at->size) / at->value;
        uu += at->weight * u * u;
        uv += at->weight * u * v;
        vv += at->weight * v * v;
        u1 += at->weight * u;
        v1 += at->weight * v;
    }
    double determinant = uu * vv - uv * uv;
    struct growth_curve curve = {(u1 * vv - v1 * uv) / determinant, (v1 * uu - u1 * uv) / determinant,
                                 lesser};
    double n = data->samples[curve.second < 0 ? 0 : data->count - 1].size;
    double part = curve.second * term(lesser, n) / (curve.first * term(model, n));
    bool leads = curve.first > 0 && part <= 1 && part >= (data->is_exact ? -0.6 : 0);
    return leads ? assess(data, model, curve, 2) : (struct trial){curve, INFINITY, INFINITY};
}

// A straight line through the logarithms, against n for GROWTH_EXPONENTIAL and otherwise against log n.
static struct trial fit_line(const struct data *data, enum growth_model model, struct interval *slope)
{
    double weight = 0, mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;
    SLICE_EACH (at, data->samples, data->count) {
        double dx = (model == GROWTH_EXPONENTIAL ? at->size : log(at->size)) - mean_x,
               dy = log(at->value) - mean_y;
        double share = at->weight / (weight + at->weight);
        xx += weight * share * dx * dx;
        xy += weight * share * dx * dy;
        yy += weight * share * dy * dy;
        mean_x += share * dx;
        mean_y += share * dy;
        weight += at->weight;
    }
    double value = xy / xx, freedom = (double)data->count - 2;
    struct scatter scatter = {freedom ? fmax(yy - value * xy, 0) / freedom / xx : 0, freedom};
    double margin = noise_margin(data->is_exact ? 0 : 1 / sqrt(xx), scatter);
    if (data->is_exact && !freedom)
        margin = NAN; // Two counts always lie on a line.
    *slope = (struct interval){value, value - margin, value + margin};
    return assess(data, model, (struct growth_curve){.first = mean_y - value * mean_x, .second = value}, 2);
}

static struct trial better(struct trial a, struct trial b)
{
    return b.score < a.score ? b : a;
}

static struct trial fit_polynomial(const struct data *data, enum growth_model model)
{
    static const enum growth_model next_lower[GROWTH_EXPONENTIAL] = {
        [GROWTH_N_LOG_N] = GROWTH_LINEAR, [GROWTH_SQUARE] = GROWTH_LINEAR, [GROWTH_CUBE] = GROWTH_SQUARE};
    struct trial best = fit_alone(data, model);
    if (model != GROWTH_CONSTANT)
        best = better(best, fit_with_lesser(data, model, GROWTH_CONSTANT));
    if (data->is_exact && next_lower[model])
        best = better(best, fit_with_lesser(data, model, next_lower[model]));
    // Caches alone bend a time upwards by about a logarithm, so that needs a little more evidence.
    best.score += !data->is_exact && (model == GROWTH_LOG || model == GROWTH_N_LOG_N);
    return best;
}

static void choose_model(const struct data *data, enum growth_model expected, struct growth_fit *fit)
{
    struct trial trials[GROWTH_NONE + 1];
    for (enum growth_model model = 0; model < GROWTH_EXPONENTIAL; model++)
        trials[model] = fit_polynomial(data, model);
    struct interval rate;
    struct trial power = trials[GROWTH_NONE] = fit_line(data, GROWTH_NONE, &fit->exponent);
    trials[GROWTH_EXPONENTIAL] = fit_line(data, GROWTH_EXPONENTIAL, &rate);
    fit->base = (struct interval){exp(rate.value), exp(rate.low), exp(rate.high)};
    // With a base near 1 it can mimic anything, so it has to outgrow n^3, and must not be some higher power.
    if (rate.value * data->samples[data->count - 1].size < 3.5 ||
        power.score + RIVAL_SCORE < trials[GROWTH_EXPONENTIAL].score)
        trials[GROWTH_EXPONENTIAL].score = INFINITY;

    enum growth_model best = GROWTH_CONSTANT;
    for (enum growth_model model = 0; model <= GROWTH_NONE; model++) {
        fit->curves[model] = trials[model].curve;
        if (model < GROWTH_NONE && trials[model].score < trials[best].score)
            best = model;
    }
    for (enum growth_model model = 0; model < GROWTH_NONE; model++)
        fit->rivals |= (trials[model].score < trials[best].score + RIVAL_SCORE) << model;
    fit->model = fit->rivals & 1U << expected ? expected : best;
    fit->rivals &= ~(1U << fit->model);
    fit->is_poor = power.score + RIVAL_SCORE < trials[best].score && trials[best].misfit > 0.02;
    if (fit->is_poor)
        fit->rivals = 0; // They all miss, and the exponent says more than a list of them.
    fit->is_poor |= data->is_exact && trials[best].misfit > 0.25;
}

struct growth_fit growth_fit(const struct growth_point *points, size_t count, enum growth_model expected)
{
    struct growth_fit fit = {.model = GROWTH_NONE, .exponent = {NAN, NAN, NAN}, .base = {NAN, NAN, NAN}};
    AUTO_FREE struct sample *samples = xcalloc(count, sizeof *samples);
    struct data data = {.samples = samples, .is_exact = true};
    SLICE_EACH (point, points, count)
        if (point->value > 0 && point->error < point->value) {
            samples[data.count++] = (struct sample){point->size, point->value,
                                                    pow(fmax(point->error / point->value, COUNT_ERROR), -2)};
            data.is_exact &= point->error == 0;
        }
    if (data.count < MAX(MIN(count, 3), 2))
        return fit;
    choose_model(&data, expected, &fit);
    // To name one of four models would be a guess.
    if (__builtin_popcount(fit.rivals) >= 3)
        fit = (struct growth_fit){.model = GROWTH_NONE, .exponent = fit.exponent, .base = {NAN, NAN, NAN}};
    return fit;
}

double growth_value(const struct growth_fit *fit, double size)
{
    enum growth_model model = fit->is_poor ? GROWTH_NONE : fit->model;
    return fit->model == GROWTH_NONE ? NAN : curve_value(model, &fit->curves[model], size);
}

struct interval growth_range(const struct growth_fit *fit, double size)
{
    double value = growth_value(fit, size);
    struct interval range = {value, value, value};
    for (enum growth_model model = 0; model < GROWTH_NONE; model++)
        if (model == fit->model || fit->rivals & 1U << model) {
            range.low = fmin(range.low, curve_value(model, &fit->curves[model], size));
            range.high = fmax(range.high, curve_value(model, &fit->curves[model], size));
        }
    return range;
}

const char *growth_name(enum growth_model model)
{
    static const char *const names[] = {"1", "log n", "n", "n log n", "n^2", "n^3", "2^n", NULL};
    return names[model];
}

char *growth_rival_names(const struct growth_fit *fit, const char *separator)
{
    char *names = xstrdup("");
    for (enum growth_model model = 0; model < GROWTH_NONE; model++)
        if (fit->rivals & 1U << model)
            names = reconcat(names, names, *names ? separator : "", growth_name(model), NULL);
    return names;
}
