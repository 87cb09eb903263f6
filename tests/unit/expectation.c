#include "analyzer/grade/expectation.h"
#include "analyzer/grade/near.h"
#include "analyzer/grade/reading.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void numbers_and_operators_have_their_usual_meaning(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        long double value;
    } cases[] = {
        {"240,000", 240000}, {"1e6", 1000000},     {"2.5E+1", 25},
        {".5s", 5e8},        {"146 ms", 146e6},    {"3us + 2ns", 3002},
        {"25%", 0.25},       {"20x", 20},          {"1 + 2 * 3", 7},
        {"(1 + 2) * 3", 9},  {"8 - 2 - 1", 5},     {"8 / 2 / 2", 2},
        {"010", 10},         {"1\xc2\xa0+\t1", 2}, {"18,446,744,073,709,551,615", UINT64_MAX},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct formula formula;
        struct error err;
        assert_true(formula_parse("test", cases[i].text, &formula, &err));
        struct reading reading = reading_of(&formula, NULL, NULL);
        if (reading.value != cases[i].value || reading.low != reading.high)
            fail_msg("%s is %Lg", cases[i].text, reading.value);
        formula_free(&formula);
    }
}

static void each_mistake_has_its_column_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"calls(f) = 3", "10: expected a comparison"},
        {"calls(f)", "9: expected a comparison"},
        {"calls(f < 3", "6: this ( is never closed"},
        {"calls( ) < 3", "8: expected the name"},
        {"calls(a -> ) < 3", "12: expected the name"},
        {"calls(a -> b -> c) < 3", "14: expected )"},
        {"total(a -> b) < 3s", "9: expected )"},
        {"calls < 3", "7: calls needs a function"},
        {"cpu(f) < 3s", "4: cpu is of the whole run"},
        {"  totl(f) < 3s", "3: \"totl\" is not a measure; did you mean total?"},
        {"total(f) < 0.2", "12: this number needs a unit"},
        {"0.2 > total(f)", "1: this number needs a unit"},
        {"total(f) < 2 sec", "14: \"sec\" is not a unit"},
        {"total(f) < 0,5s", "13: a comma only groups"},
        {"total(f) < 0,500s", "13: a comma only groups"},
        {"calls(f) < 1,0000", "13: a comma only groups"},
        {"calls(f) < 1.000.000", "17: expected the end"},
        {"calls(f) < 1e999", "12: this number is too large"},
        {"calls(f) < 10%", "12: a percentage is for"},
        {"calls(f) < 3s", "12: a time stands on only one side"},
        {"calls(f) + 1s < 3", "10: a time stands on only one side"},
        {"cpu * cpu < 1s", "1: this is neither"},
        {"cpu < 10%", "7: only self, own and total"},
        {"self(f) + 1s < 10%", "16: only self, own and total"},
        {"total(f) == 1s", "10: a measured time is never exact"},
        {"speedup != 1", "9: a measured time is never exact"},
        {"baseline(speedup) > 1", "10: the baseline has no speedup"},
        {"1 < 2", "1: this measures nothing"},
        {"1 < calls(f) < 2", "14: expected the end"},
        {"[x] threads < 2", "2: expected a number"},
        {"[2 threads < 2", "4: expected ]"},
        {"threads < -1", "11: expected a number"},
        {"threads < 2 # \rthreads > 9", "15: a line break"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        expectation_list list = {0};
        struct error err;
        assert_false(expectations_add(&list, "lab", 7, cases[i][0], &err));
        AUTO_FREE char *wanted = concat("lab:7:", cases[i][1], NULL);
        if (strncmp(err.text, wanted, strlen(wanted)) != 0)
            fail_msg("%s, not %s", err.text, wanted);
        assert_int_equal(list.count, 0);
    }
}

static void a_name_may_hold_any_sign(void **state)
{
    (void)state;
    expectation_list list = {0};
    struct error err;
    assert_true(
        expectations_add(&list, "", 1, "[0.5] calls(A::operator-> -> f(int (*)(), #1))>=2 # a # b", &err));
    assert_true(expectations_add(&list, "", 2, "calls(cooperator->operator>>)>2", &err));
    const struct measure *first = &list.items[0].left.steps.items[0].measure;
    assert_string_equal(first->caller, "A::operator->");
    assert_string_equal(first->function, "f(int (*)(), #1)");
    assert_string_equal(list.items[0].title, "a # b");
    assert_true(list.items[0].points == 0.5 && list.items[0].comparison == IS_AT_LEAST);
    assert_string_equal(list.items[1].left.steps.items[0].measure.caller, "cooperator");
    expectations_free(&list);
}

static void limits_are_refused(void **state)
{
    (void)state;
    expectation_list list = {0};
    struct error err;
    char text[EXPECTATION_MOST_BYTES + 2] = {0};
    assert_false(expectations_add(&list, "", 1, memset(text, '(', EXPECTATION_MOST_BYTES), &err));
    assert_non_null(strstr(err.text, "brackets"));
    assert_false(expectations_add(&list, "", 1, memset(text, ' ', sizeof text - 1), &err));
    while (expectations_add(&list, "", 1, "threads > 0", &err))
        continue;
    assert_int_equal(list.count, EXPECTATION_MOST);
    expectations_free(&list);
}

static void random_lines_are_parsed_or_located(void **state)
{
    (void)state;
    static const char *const pieces[] = {"calls(f)", "total(f)", "baseline(", "(", ")", "->", "<", "==", "1",
                                         "2s",       "%",        ",",         "*", "-", "[",  "]", "#",  " ",
                                         "\xff",     "\xc3\xa9", "speedup",   "e", ".", "<",  "3"};
    unsigned seed = 1, parsed = 0;
    for (int round = 0; round < 50000; round++) {
        char text[128], *end = text;
        for (int count = 1 + rand_r(&seed) % 6; count > 0; count--)
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % ARRAY_SIZE(pieces)]);
        expectation_list list = {0};
        struct error err;
        if (!expectations_add(&list, "x", 1, text, &err))
            assert_in_range(strtol(err.text + strlen("x:1:"), NULL, 10), 1, strlen(text) + 1);
        parsed += list.count;
        expectations_free(&list);
    }
    assert_true(parsed > 0);
}

static void near_names_are_slips_and_parts(void **state)
{
    (void)state;
    assert_int_equal(near_distance("findWord", "find_word"), 0);
    assert_int_equal(near_distance("find_wrod", "find_word"), 1);
    assert_int_equal(near_distance("fnd_words", "find_word"), 2);
    assert_true(near_distance("step", "Grid::step") < near_distance("step", "physics::Grid::step"));
    assert_true(near_distance("map", "std::map<>::map") < near_distance("map", "std::map<>::at"));
    assert_int_not_equal(near_distance("step", "physics::Grid::step"), NEAR_FAR);
    assert_int_equal(near_distance("fold_case", "find_word"), NEAR_FAR);
    assert_int_equal(near_distance("f", "g"), NEAR_FAR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_operators_have_their_usual_meaning),
        cmocka_unit_test(each_mistake_has_its_column_and_cause),
        cmocka_unit_test(a_name_may_hold_any_sign),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(random_lines_are_parsed_or_located),
        cmocka_unit_test(near_names_are_slips_and_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
