// The statistics of runs and of comparisons, on simulated profiles whose truth is known.
#include "analyzer/compare/diff.h"
#include "analyzer/compare/scale.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { FUNCTIONS = 4, TRIALS = 400 };

static const char *const names[FUNCTIONS] = {"a", "b", "c", "d"};

// Standard deviations of logarithms: what all functions share, and what each has alone.
struct machine {
    double drift, shared_noise, own_noise;
    unsigned short *moods; // NULL, or the seed of what all functions share.
};

struct program {
    double samples[FUNCTIONS]; // Expected in a run; a sample is a millisecond. 0 leaves the function out.
    double calls[FUNCTIONS];
};

struct recording {
    struct profile profile;
    struct view *view;
};

static const struct program usual = {{400, 300, 200, 100}, {10, 10, 10, 10}};

static double normal(unsigned short seed[3])
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

// Samples fall independently, so their count is near enough Poisson's.
static struct recording *record(struct program program, struct machine machine, uint32_t runs,
                                unsigned short seed[3])
{
    struct recording *recording = xcalloc(1, sizeof *recording);
    struct profile *profile = &recording->profile;
    struct metric *cpu = &profile->metrics.items[profile->metrics.count++];
    *cpu = metric_named("cpu");
    cpu->runs = runs;
    ARRAY_PUSH(profile->modules, (struct profile_module){.path = "/nonexistent/prog", .has_lines = true});
    ARRAY_PUSH(profile->processes, (struct profile_process){.arguments = "", .ending = GMON_EXITED});
    ARRAY_PUSH(profile->nodes, (struct profile_node){.function = PROFILE_NONE});
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        uint64_t calls = (uint64_t)program.calls[i] * runs;
        ARRAY_PUSH(profile->functions,
                   (struct profile_function){
                       .name = names[i], .calls = calls, .counted = calls, .calls_exact = calls});
        ARRAY_PUSH(profile->nodes, (struct profile_node){.function = i});
        if (calls)
            ARRAY_PUSH(profile->arcs,
                       (struct profile_arc){.caller = PROFILE_NONE, .callee = i, .calls = calls});
    }
    unsigned short *moods = machine.moods ? machine.moods : seed;
    double drift = machine.drift * normal(moods);
    for (uint32_t run = 0; run < runs; run++) {
        uint32_t batch = run * COST_BATCHES / MAX(runs, COST_BATCHES);
        ARRAY_PUSH(profile->runs, (struct profile_run){.batch = batch, .metrics = 1U << METRIC_CPU});
        cpu->batch_runs[batch]++;
        double speed = drift + machine.shared_noise * normal(moods);
        for (uint32_t i = 0; i < FUNCTIONS; i++) {
            double mean = program.samples[i] * exp(speed + machine.own_noise * normal(seed));
            double samples = fmax(round(mean + sqrt(mean) * normal(seed)), 0);
            struct cost cost = cost_of_samples(samples * 1e6, samples);
            cost.batches[batch] = (float)cost.amount;
            costs_add(&profile->costs, METRIC_CPU, i + 1, cost);
        }
    }
    profile_sum_metrics(profile);
    recording->view = view_create(profile, (struct view_options){0});
    return recording;
}

static void release(struct recording *recording)
{
    struct profile *profile = &recording->profile;
    view_free(recording->view);
    costs_free(&profile->costs);
    void *arrays[] = {profile->modules.items,
                      profile->processes.items,
                      profile->nodes.items,
                      profile->functions.items,
                      profile->arcs.items,
                      profile->runs.items,
                      recording};
    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
        free(arrays[i]);
}

struct tally {
    int verdicts[FUNCTIONS][DIFF_GONE + 1];
    int changes[FUNCTIONS], diffs_with_a_change;
};

// Releases both.
static void count_verdicts(struct tally *tally, struct recording *first, struct recording *second,
                           struct diff_options options)
{
    struct diff *diff = diff_create(first->view, second->view, options);
    bool has_change = diff->whole.verdict != DIFF_SAME;
    double size = INFINITY;
    ARRAY_EACH (row, diff->rows) {
        tally->verdicts[row->function->name[0] - 'a'][row->own.verdict]++;
        tally->changes[row->function->name[0] - 'a'] += row->own.verdict != DIFF_SAME;
        has_change |= row->own.verdict != DIFF_SAME || row->total.verdict != DIFF_SAME;
        assert_true(fabs(row->own.amounts[DIFF_AFTER] - row->own.amounts[DIFF_BEFORE]) <= size);
        size = fabs(row->own.amounts[DIFF_AFTER] - row->own.amounts[DIFF_BEFORE]);
    }
    tally->diffs_with_a_change += has_change;
    diff_free(diff);
    release(first);
    release(second);
}

static struct tally compare_often(struct program before, struct program after, struct machine machine,
                                  uint32_t runs)
{
    unsigned short seed[3] = {1, 2, 3};
    struct tally tally = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct recording *first = record(before, machine, runs, seed);
        count_verdicts(&tally, first, record(after, machine, runs, seed), (struct diff_options){0});
    }
    return tally;
}

static void students_factor_matches_the_tables(void **state)
{
    (void)state;
    static const double table[][2] = {{1, 12.706}, {2, 4.303},  {3, 3.182},       {4, 2.776},
                                      {9, 2.262},  {30, 2.042}, {INFINITY, 1.960}};
    for (size_t i = 0; i < ARRAY_SIZE(table); i++)
        assert_true(fabs(student_95(table[i][0]) / table[i][1] - 1) < 0.002);
    assert_true(fabs(student_95(1.5) / 6.017 - 1) < 0.03);
    assert_true(fabs(normal_factor(0.001) - 3.2905) < 0.001);
    assert_true(fabs(student_factor(4, 3.2905) / 8.610 - 1) < 0.04);
    assert_true(fabs(student_factor(9, 3.2905) / 4.781 - 1) < 0.02);
}

static void intervals_of_several_runs_cover_the_mean_of_all_runs(void **state)
{
    (void)state;
    static const uint32_t run_counts[] = {2, 5, 37};
    const double noise = 0.15;
    unsigned short seed[3] = {4, 5, 6};
    for (size_t i = 0; i < ARRAY_SIZE(run_counts); i++) {
        int shares = 0, times = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            struct recording *recording =
                record(usual, (struct machine){.own_noise = noise}, run_counts[i], seed);
            const struct view *view = recording->view;
            const struct cost *part = &view->rows.items[view->row_of_function[0]].own;
            struct interval time = per_run_cost(view->profile, view->metric, part);
            double truth_ns = 400e6 * exp(noise * noise / 2);
            shares +=
                fabs(view_percent(view, part->amount) - 40) <= noise_margin_of_share(view->metric, part);
            times += time.low <= truth_ns && truth_ns <= time.high;
            release(recording);
        }
        // 95% is 380, with a standard deviation of 4; sampling alone would cover about 200. Two runs can
        // agree by luck, and then show no noise at all.
        int least = run_counts[i] == 2 ? 330 : 364;
        assert_in_range(shares, least, 396);
        assert_in_range(times, least, 396);
    }
}

static void a_program_seldom_differs_from_itself(void **state)
{
    (void)state;
    static const struct machine machines[] = {
        {0, 0, 0, NULL}, {0.02, 0.02, 0.02, NULL}, {0.1, 0.15, 0.02, NULL}, {0.1, 0.02, 0.18, NULL}};
    static const uint32_t run_counts[] = {1, 3, 5, 10};
    for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
        for (size_t j = 0; j < ARRAY_SIZE(run_counts); j++) {
            struct tally tally = compare_often(usual, usual, machines[i], run_counts[j]);
            assert_in_range(tally.diffs_with_a_change, 0, TRIALS * 5 / 100);
        }
}

static void five_runs_find_a_slowdown_of_40_percent(void **state)
{
    (void)state;
    struct program slower = usual;
    slower.samples[1] *= 1.4;
    struct tally tally = compare_often(usual, slower, (struct machine){0.02, 0.03, 0.02, NULL}, 5);
    assert_in_range(tally.verdicts[1][DIFF_MORE], TRIALS * 85 / 100, TRIALS);
    assert_in_range(tally.changes[0], 0, TRIALS * 5 / 100);
}

static void a_change_that_all_functions_share_may_be_the_machines(void **state)
{
    (void)state;
    const struct machine steady = {0.01, 0.01, 0.01, NULL};
    struct program crowded = {{400 * 1.4, 300 * 1.7, 200 * 1.5, 100 * 1.9}, {10, 10, 10, 10}};
    assert_in_range(compare_often(usual, crowded, steady, 5).diffs_with_a_change, 0, TRIALS * 5 / 100);
    crowded.samples[0] = usual.samples[0];
    assert_int_equal(compare_often(usual, crowded, steady, 5).verdicts[1][DIFF_MORE], TRIALS);
}

// Each run of `after` meets the machine in the state in which the same run of `before` met it.
static struct tally compare_by_turns(struct program before, struct program after, uint32_t runs)
{
    unsigned short seed[3] = {1, 2, 3};
    struct tally tally = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct machine machine = {0.2, 0.2, 0.03, .moods = (unsigned short[3]){(unsigned short)trial, 1, 1}};
        struct recording *first = record(before, machine, runs, seed);
        machine.moods = (unsigned short[3]){(unsigned short)trial, 1, 1};
        count_verdicts(&tally, first, record(after, machine, runs, seed),
                       (struct diff_options){.is_paired = true});
    }
    return tally;
}

static void taking_turns_finds_10_percent_on_a_drifting_machine(void **state)
{
    (void)state;
    struct program slower = usual;
    slower.samples[1] *= 1.1;
    assert_in_range(compare_by_turns(usual, slower, 50).verdicts[1][DIFF_MORE], TRIALS * 9 / 10, TRIALS);
    assert_in_range(compare_by_turns(usual, usual, 50).diffs_with_a_change, 0, TRIALS * 5 / 100);
    assert_in_range(compare_by_turns(usual, usual, 5).diffs_with_a_change, 0, TRIALS * 5 / 100);
}

static void a_function_does_not_change_because_its_share_does(void **state)
{
    (void)state;
    struct program before = {{500, 500}, {1, 1}}, after = {{5, 500}, {1, 1}};
    for (uint32_t runs = 1; runs <= 5; runs += 4) {
        struct tally tally = compare_often(before, after, (struct machine){0.1, 0.15, 0.02, NULL}, runs);
        assert_int_equal(tally.verdicts[0][DIFF_LESS], TRIALS);
        assert_in_range(tally.changes[1], 0, TRIALS * 5 / 100);
    }
}

static void exact_calls_confirm_what_one_run_could_not(void **state)
{
    (void)state;
    struct program more = usual;
    more.samples[0] *= 1.5;
    more.calls[0] = more.calls[1] = 15;
    struct tally tally = compare_often(usual, more, (struct machine){0.02, 0.02, 0.02, NULL}, 1);
    assert_in_range(tally.verdicts[0][DIFF_MORE], TRIALS * 9 / 10, TRIALS);
    assert_in_range(tally.changes[1], 0, TRIALS * 5 / 100);
}

static void single_runs_on_a_busy_machine_need_more_evidence(void **state)
{
    (void)state;
    struct program slower = usual;
    slower.samples[0] *= 2.6;
    unsigned short seed[3] = {3, 2, 1};
    struct recording *sides[] = {record(usual, (struct machine){0}, 1, seed),
                                 record(slower, (struct machine){0}, 1, seed)};
    for (int busy = 0; busy < 2; busy++) {
        for (int side = 0; side < DIFF_SIDES; side++) {
            sides[side]->profile.cpu_ns = sides[side]->view->metric->whole.amount;
            sides[side]->profile.elapsed_ns =
                sides[side]->profile.cpu_ns * (1 + (busy && side == DIFF_AFTER));
        }
        struct diff *diff =
            diff_create(sides[DIFF_BEFORE]->view, sides[DIFF_AFTER]->view, (struct diff_options){0});
        assert_string_equal(diff->rows.items[0].function->name, "a");
        assert_int_equal(diff->rows.items[0].own.verdict, busy ? DIFF_SAME : DIFF_MORE);
        diff_free(diff);
    }
    release(sides[DIFF_BEFORE]);
    release(sides[DIFF_AFTER]);
}

static void a_stray_sample_makes_no_function_new(void **state)
{
    (void)state;
    struct program before = {.samples = {500, 0.5, 0, 100}}, after = {.samples = {500, 0.5, 100, 0}};
    struct tally tally = compare_often(before, after, (struct machine){0}, 1);
    assert_int_equal(tally.changes[1], 0);
    assert_int_equal(tally.verdicts[2][DIFF_NEW], TRIALS);
    assert_int_equal(tally.verdicts[3][DIFF_GONE], TRIALS);
}

static void functions_are_paired_across_edits(void **state)
{
    (void)state;
    // Two overloads, of which one changes its signature, and two static namesakes, which move.
    static const struct profile_function known[DIFF_SIDES][FUNCTIONS] = {
        {{.name = "f", .symbol = "_Z1fi"},
         {.name = "f", .symbol = "_Z1fSs"},
         {.name = "g", .file = "/old/x.c", .line = 1},
         {.name = "g", .file = "/old/y.c", .line = 2}},
        {{.name = "g", .file = "/new/y.c", .line = 1},
         {.name = "g", .file = "/new/x.c", .line = 2},
         {.name = "f", .symbol = "_Z1fRKSs"},
         {.name = "f", .symbol = "_Z1fi"}}};
    unsigned short seed[3] = {7, 8, 9};
    struct recording *sides[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++) {
        sides[side] = record(usual, (struct machine){0}, 1, seed);
        memcpy(sides[side]->profile.functions.items, known[side], sizeof known[side]);
    }
    sides[DIFF_BEFORE]->profile.processor = "Old";
    sides[DIFF_AFTER]->profile.processor = "New";
    struct diff *diff =
        diff_create(sides[DIFF_BEFORE]->view, sides[DIFF_AFTER]->view, (struct diff_options){0});
    assert_int_equal(diff->rows.count, FUNCTIONS);
    ARRAY_EACH (row, diff->rows)
        assert_int_equal(row->rows[DIFF_BEFORE]->id + row->rows[DIFF_AFTER]->id, FUNCTIONS - 1);
    assert_int_equal(diff->notes.count, 1);
    assert_string_equal(diff->notes.items[0], "The machines differ: Old before, New after.");
    diff_free(diff);
    release(sides[DIFF_BEFORE]);
    release(sides[DIFF_AFTER]);
}

// How often `a` is predicted to dominate at a size far beyond those measured. Each function's time
// is that at the largest size, times a power of the size.
static int count_predictions_of_a(struct program largest, const double exponents[FUNCTIONS])
{
    static const double sizes[] = {100, 200, 400};
    enum { SIZES = ARRAY_SIZE(sizes) };
    unsigned short seed[3] = {2, 4, 6};
    int predictions = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct recording *recordings[SIZES];
        const struct view *views[SIZES];
        for (size_t i = 0; i < SIZES; i++) {
            struct program program = largest;
            for (size_t j = 0; j < FUNCTIONS; j++)
                program.samples[j] *= pow(sizes[i] / sizes[SIZES - 1], exponents[j]);
            recordings[i] = record(program, (struct machine){.own_noise = 0.05}, 1, seed);
            views[i] = recordings[i]->view;
        }
        struct scale *scale = scale_create(sizes, views, SIZES, 1e7);
        predictions += scale->dominant != PROFILE_NONE &&
                       strcmp(scale->rows.items[scale->dominant].function->name, "a") == 0;
        scale_free(scale);
        for (size_t i = 0; i < SIZES; i++)
            release(recordings[i]);
    }
    return predictions;
}

static void no_function_dominates_while_another_may_dwarf_it(void **state)
{
    (void)state;
    // `b` grows faster and would win, but has too few samples to show it.
    int wrong = count_predictions_of_a((struct program){{100, 20}, {1, 1}}, (double[FUNCTIONS]){1, 1.5});
    assert_in_range(wrong, 0, TRIALS * 5 / 100);
    int right = count_predictions_of_a((struct program){{1000, 400}, {1, 1}}, (double[FUNCTIONS]){2, 0});
    assert_in_range(right, TRIALS * 9 / 10, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_factor_matches_the_tables),
        cmocka_unit_test(intervals_of_several_runs_cover_the_mean_of_all_runs),
        cmocka_unit_test(a_program_seldom_differs_from_itself),
        cmocka_unit_test(five_runs_find_a_slowdown_of_40_percent),
        cmocka_unit_test(a_change_that_all_functions_share_may_be_the_machines),
        cmocka_unit_test(taking_turns_finds_10_percent_on_a_drifting_machine),
        cmocka_unit_test(a_function_does_not_change_because_its_share_does),
        cmocka_unit_test(exact_calls_confirm_what_one_run_could_not),
        cmocka_unit_test(single_runs_on_a_busy_machine_need_more_evidence),
        cmocka_unit_test(a_stray_sample_makes_no_function_new),
        cmocka_unit_test(functions_are_paired_across_edits),
        cmocka_unit_test(no_function_dominates_while_another_may_dwarf_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
