#include "analyzer/gprof/columns.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void check(double value, uint64_t count)
{
    struct columns line = {0};
    char expected[sizeof line.text];
    snprintf(expected, sizeof expected, "%5.1f%7.2f%7" PRIu64 "%-7" PRIu64, value, value, count, count);
    columns_fixed(&line, 5, 1, value);
    columns_fixed(&line, 7, 2, value);
    columns_count(&line, 7, count);
    columns_count(&line, -7, count);
    assert_string_equal(line.text, expected);
}

static void figures_are_printfs(void **state)
{
    (void)state;
    const double odd[] = {0, -0.0, -1e-9, 0.125, 0.375, 2.675, 9.995, 1e10, 1e300, INFINITY, NAN, -NAN};
    for (size_t i = 0; i < sizeof odd / sizeof *odd; i++)
        check(odd[i], UINT64_MAX >> 5 * i);
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 20000; i++) {
        check(i / 200.0, i);
        check(pow(10, 18 * erand48(seed) - 4), nrand48(seed));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(figures_are_printfs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
