// Fits to series whose formula is known.
#include "analyzer/compare/growth.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SIZES = 4 };

static const double doubling[SIZES] = {1000, 2000, 4000, 8000}, tenfold[SIZES] = {10, 100, 1000, 10000};
static const double small[SIZES] = {8, 16, 32, 64}, close_together[SIZES] = {20, 22, 24, 26};

// `formula` is an expression in n.
#define FIT(sizes, formula, relative_error)                                      \
    ({                                                                           \
        struct growth_point points[SIZES];                                       \
        for (int i = 0; i < SIZES; i++) {                                        \
            double n = (sizes)[i], value = round(formula);                       \
            points[i] = (struct growth_point){n, value, (relative_error)*value}; \
        }                                                                        \
        growth_fit(points, SIZES, GROWTH_NONE);                                  \
    })

static void assert_model(struct growth_fit fit, const char *name)
{
    assert_non_null(growth_name(fit.model));
    assert_string_equal(growth_name(fit.model), name);
    assert_int_equal(fit.rivals, 0);
    assert_false(fit.is_poor);
}

static void lesser_terms_do_not_hide_the_model(void **state)
{
    (void)state;
    const double *ranges[] = {doubling, tenfold, small};
    for (int range = 0; range < 3; range++) {
        const double *sizes = ranges[range];
        assert_model(FIT(sizes, 12, 0), "1");
        assert_model(FIT(sizes, 100 * (log2(n) + 1), 0), "log n");
        assert_model(FIT(sizes, 2 * n - 1, 0), "n");
        assert_model(FIT(sizes, 3 * n + 2 * sizes[1], 0), "n");
        assert_model(FIT(sizes, 100 * (n * log2(n) - 1.25 * n), 0), "n log n");
        assert_model(FIT(sizes, n * (n - 1) / 2, 0), "n^2");
        assert_model(FIT(sizes, n * n * n / 3 + n * n, 0), "n^3");
    }
}

static void an_exponential_is_not_a_high_power(void **state)
{
    (void)state;
    assert_model(FIT(close_together, exp2(n) - 1, 0), "2^n");
    assert_model(FIT(small, pow(1.3, n), 0), "2^n");
    assert_model(FIT(close_together, n * n * n, 0), "n^3");
    struct growth_fit fit = FIT(small, pow(n, 5), 0);
    assert_true(fit.model == GROWTH_CUBE && fit.is_poor);
}

static void a_power_between_the_models_is_a_poor_fit_that_still_predicts(void **state)
{
    (void)state;
    struct growth_fit fit = FIT(tenfold, 100 * pow(n, 1.5), 0);
    assert_true(fit.is_poor);
    assert_true(fabs(fit.exponent.value - 1.5) < 0.001);
    assert_true(fabs(growth_value(&fit, 1e6) / 1e11 - 1) < 0.01);
}

static void noisy_times_admit_what_they_cannot_tell(void **state)
{
    (void)state;
    struct growth_fit fit = FIT(doubling, n * log2(n), 0.1);
    assert_int_equal(1U << fit.model | fit.rivals, 1U << GROWTH_LINEAR | 1U << GROWTH_N_LOG_N);
    assert_model(FIT(doubling, n * n, 0.1), "n^2");
    assert_int_equal(FIT(doubling, n, 0.9).model, GROWTH_NONE);
    assert_int_equal(FIT(doubling, n > 3000 ? n : 0, 0).model, GROWTH_NONE);
}

static void the_exponents_interval_covers_it(void **state)
{
    (void)state;
    enum { TRIALS = 1000 };
    unsigned short seed[3] = {1, 2, 3};
    int covered = 0, named = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        // Uniform noise with a standard deviation of 10%.
        struct growth_fit fit = FIT(doubling, n * n * exp(0.1 * sqrt(12) * (erand48(seed) - 0.5)), 0.1);
        covered += fit.exponent.low <= 2 && 2 <= fit.exponent.high;
        named += fit.model == GROWTH_SQUARE;
    }
    assert_in_range(covered, 930, 995);
    assert_in_range(named, 990, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lesser_terms_do_not_hide_the_model),
        cmocka_unit_test(an_exponential_is_not_a_high_power),
        cmocka_unit_test(a_power_between_the_models_is_a_poor_fit_that_still_predicts),
        cmocka_unit_test(noisy_times_admit_what_they_cannot_tell),
        cmocka_unit_test(the_exponents_interval_covers_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
