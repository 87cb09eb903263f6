// Views of profiles that are built by hand or at random, against answers worked out the slow way.
#include "analyzer/report/report.h"
#include "tests/unit/view_fixture.h"

static const struct view_row *row_of(const struct view *view, uint32_t function)
{
    assert_int_not_equal(view->row_of_function[function], PROFILE_NONE);
    return &view->rows.items[view->row_of_function[function]];
}

static const struct view_arc *arc_of(const struct view *view, uint32_t caller, uint32_t callee)
{
    ARRAY_EACH (arc, view->arcs)
        if (view->rows.items[arc->caller].id == caller && view->rows.items[arc->callee].id == callee)
            return arc;
    return NULL;
}

static void assert_own_times_make_the_whole(const struct view *view)
{
    double sum = 0;
    ARRAY_EACH (row, view->rows) {
        sum += row->own.amount;
        assert_true(row->self.amount <= row->own.amount * (1 + 1e-9) &&
                    row->own.amount <= row->total.amount * (1 + 1e-9));
        assert_true(row->total.amount <= view->metric->whole.amount * (1 + 1e-9));
        assert_true(row == view->rows.items || row[-1].own.amount >= row->own.amount);
    }
    assert_close(sum, view->metric->whole.amount);
}

enum { FEW = 7 };

struct truth {
    double own[FEW], total[FEW], arc[FEW][FEW];
};

static void walk_stack(const struct profile *profile, uint32_t leaf, bool fold, struct truth *truth)
{
    const struct profile_node *nodes = profile->nodes.items;
    bool seen[FEW] = {0}, seen_arc[FEW][FEW] = {{0}}, skipped = false;
    uint32_t callee = PROFILE_NONE;
    for (uint32_t node = leaf; node; node = nodes[node].parent) {
        uint32_t function = nodes[node].function;
        if (fold && profile->functions.items[function].is_library) {
            skipped = true;
            continue;
        }
        if (callee == PROFILE_NONE)
            truth->own[function] += self_ns(profile, leaf);
        else if (!(skipped && callee == function))
            seen_arc[function][callee] = true;
        seen[function] = true;
        callee = function;
        skipped = false;
    }
    for (int a = 0; a < FEW; a++) {
        truth->total[a] += seen[a] * self_ns(profile, leaf);
        for (int b = 0; b < FEW; b++)
            truth->arc[a][b] += seen_arc[a][b] * self_ns(profile, leaf);
    }
}

static void random_stacks_count_each_sample_once(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        uint64_t random = seed;
        struct profile profile = new_profile(FEW, false);
        for (int i = 1; i < FEW; i++)
            profile.functions.items[i].is_library = draw(&random, 3) == 0;
        add_node(&profile, 0, 0, 1);
        for (uint32_t count = draw(&random, 60); count > 0; count--) {
            uint32_t parent = draw(&random, profile.nodes.count), function = draw(&random, FEW);
            add_node(&profile, parent, function, draw(&random, 5));
        }
        bool fold = seed % 2;
        struct truth truth = {0};
        for (uint32_t node = 1; node < profile.nodes.count; node++)
            walk_stack(&profile, node, fold, &truth);

        struct view *view = view_of(&profile, (struct view_options){.fold = fold});
        assert_own_times_make_the_whole(view);
        for (uint32_t a = 0; a < FEW; a++) {
            if (truth.total[a] == 0) {
                assert_int_equal(view->row_of_function[a], PROFILE_NONE);
                continue;
            }
            assert_close(row_of(view, a)->own.amount, truth.own[a]);
            assert_close(row_of(view, a)->total.amount, truth.total[a]);
            for (uint32_t b = 0; b < FEW; b++)
                assert_close(arc_of(view, a, b) ? arc_of(view, a, b)->total : 0, truth.arc[a][b]);
        }
        release(&profile, view);
    }
}

static void random_estimates_neither_lose_nor_invent_time(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        uint64_t random = seed;
        struct profile profile = new_profile(FEW, true);
        for (uint32_t i = 0; i < FEW; i++) {
            profile.functions.items[i].is_library = draw(&random, 3) == 0;
            add_node(&profile, 0, i, draw(&random, 50));
        }
        for (uint32_t count = draw(&random, 12); count > 0; count--) {
            uint32_t caller = draw(&random, FEW), callee = draw(&random, FEW);
            add_calls(&profile, caller, callee, 1 + draw(&random, 9));
        }
        struct view *view = view_of(&profile, (struct view_options){.fold = seed % 2});
        assert_own_times_make_the_whole(view);
        release(&profile, view);
    }
}

static void a_cycle_is_shared_out_as_a_whole(void **state)
{
    (void)state;
    enum { LEFT, RIGHT, EVEN, ODD, LEAF, COUNT };
    struct profile profile = new_profile(COUNT, true);
    add_node(&profile, 0, EVEN, 10);
    add_node(&profile, 0, ODD, 30);
    add_node(&profile, 0, LEAF, 60);
    add_calls(&profile, LEFT, EVEN, 1);
    add_calls(&profile, RIGHT, ODD, 3);
    add_calls(&profile, EVEN, ODD, 500);
    add_calls(&profile, ODD, EVEN, 500);
    add_calls(&profile, ODD, LEAF, 7);
    add_calls(&profile, LEAF, LEAF, 90);

    struct view *view = view_of(&profile, (struct view_options){0});
    assert_close(row_of(view, LEFT)->total.amount, 25.0);
    assert_close(row_of(view, RIGHT)->total.amount, 75.0);
    assert_close(row_of(view, ODD)->total.amount, 90.0);
    assert_close(arc_of(view, RIGHT, ODD)->own, 30.0);
    assert_int_equal(view->cycle_count, 1);
    assert_close(view->cycles[1].total, 100.0);
    assert_true(view->cycles[1].calls == 1004 && view->cycles[1].inner_calls == 1000);
    assert_true(row_of(view, EVEN)->cycle == 1 && row_of(view, ODD)->cycle == 1 &&
                !row_of(view, LEAF)->cycle);
    assert_int_equal(row_of(view, LEAF)->recursive_calls, 90);
    release(&profile, view);
}

static void a_measured_cycle_counts_each_sample_once(void **state)
{
    (void)state;
    enum { EVEN, ODD, LEAF, COUNT };
    struct profile profile = new_profile(COUNT, false);
    add_node(&profile,
             add_node(&profile, add_node(&profile, add_node(&profile, 0, EVEN, 1), ODD, 2), EVEN, 4), LEAF,
             8);
    add_node(&profile, 0, ODD, 16);
    add_node(&profile, 0, LEAF, 32);
    struct view *view = view_of(&profile, (struct view_options){0});
    assert_close(view->cycles[1].own, 23.0);
    assert_close(view->cycles[1].total, 31.0);
    release(&profile, view);
}

static void a_callback_is_counted_for_the_only_function_that_can_have_caused_it(void **state)
{
    (void)state;
    enum { BY_NAME, BY_ID, SORT, NAME_ORDER, SHARED_ORDER, COUNT };
    struct profile profile = new_profile(COUNT, false);
    profile.functions.items[SORT].is_library = true;
    uint32_t first = add_node(&profile, add_node(&profile, 0, BY_NAME, 0), SORT, 4);
    uint32_t second = add_node(&profile, add_node(&profile, 0, BY_ID, 0), SORT, 2);
    add_node(&profile, first, NAME_ORDER, 1);
    add_node(&profile, first, SHARED_ORDER, 1);
    add_node(&profile, second, SHARED_ORDER, 1);
    add_calls(&profile, SORT, NAME_ORDER, 70);
    add_calls(&profile, SORT, SHARED_ORDER, 50);

    struct view *view = view_of(&profile, (struct view_options){.fold = true});
    assert_int_equal(arc_of(view, BY_NAME, NAME_ORDER)->calls, 70);
    assert_false(arc_of(view, BY_NAME, SHARED_ORDER)->counted || arc_of(view, BY_ID, SHARED_ORDER)->counted);
    assert_int_equal(view->lines.items[0].line, 10 + BY_NAME);
    assert_ptr_equal(view->lines.items[0].library, &profile.functions.items[SORT]);
    release(&profile, view);
}

// A tenth of the samples weigh ten times as much, as when the rate drops early in a run.
static void intervals_cover_the_truth_when_weights_are_unequal(void **state)
{
    (void)state;
    enum { TRIALS = 2000, SAMPLES = 600 };
    uint64_t random = 1;
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct metric metric = metric_named("cpu");
        struct cost part = {0};
        for (int i = 0; i < SAMPLES; i++) {
            double weight = i % 10 ? 1 : 10;
            struct cost sample = cost_of_samples(weight, 1);
            cost_add(&metric.whole, sample);
            if (draw(&random, 100) < 30)
                cost_add(&part, sample);
        }
        covered += fabs(metric_percent(&metric, part.amount) - 30) <= noise_margin_of_share(&metric, &part);
    }
    // 95% is 1,900, with a standard deviation of 10. Treating the samples as equal would cover about 1,480.
    assert_in_range(covered, 1860, 1950);
}

static void a_chain_of_200000_functions_needs_no_recursion(void **state)
{
    (void)state;
    enum { LENGTH = 200000 };
    for (int estimated = 0; estimated < 2; estimated++) {
        struct profile profile = new_profile(LENGTH, estimated);
        for (uint32_t i = 0; i < LENGTH; i++) {
            add_node(&profile, estimated ? 0 : i, i, 1);
            if (i)
                add_calls(&profile, i - 1, i, 1);
        }
        struct view *view = view_of(&profile, report_text_view(false, false));
        assert_close(row_of(view, 0)->total.amount, (double)LENGTH);
        assert_close(row_of(view, LENGTH - 10)->total.amount, 10.0);
        assert_int_equal(row_of(view, 0)->graph_index, 1);
        assert_true(row_of(view, LENGTH - 10)->hidden);
        release(&profile, view);
    }
}

static void long_names_and_large_counts_stay_within_100_columns(void **state)
{
    (void)state;
    struct profile profile = new_profile(2, false);
    free((char *)profile.functions.items[1].name);
    profile.functions.items[1].name = xasprintf("%0300d::step", 0);
    add_node(&profile, add_node(&profile, 0, 0, 3e9), 1, 4e13);
    add_calls(&profile, 0, 1, UINT64_C(123456789012));

    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct view *view = view_of(&profile, report_text_view(false, false));
    report_text(view, (struct report_options){0}, out);
    fclose(out);
    assert_non_null(strstr(text, " 123,456,789,012 "));
    assert_non_null(strstr(text, "0::step\n"));
    assert_non_null(strstr(text, "0::step [2]\n"));
    size_t columns = 0;
    for (const char *at = text; *at; at++) {
        columns = *at == '\n' ? 0 : columns + (((unsigned char)*at & 0xc0) != 0x80);
        assert_in_range(columns, 0, 100);
    }
    release(&profile, view);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_count_each_sample_once),
        cmocka_unit_test(random_estimates_neither_lose_nor_invent_time),
        cmocka_unit_test(a_cycle_is_shared_out_as_a_whole),
        cmocka_unit_test(a_measured_cycle_counts_each_sample_once),
        cmocka_unit_test(a_callback_is_counted_for_the_only_function_that_can_have_caused_it),
        cmocka_unit_test(intervals_cover_the_truth_when_weights_are_unequal),
        cmocka_unit_test(a_chain_of_200000_functions_needs_no_recursion),
        cmocka_unit_test(long_names_and_large_counts_stay_within_100_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
