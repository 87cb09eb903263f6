// The model, filled from recordings that are written here. Their program does not exist, so every name comes
// from the recording, and no clock is involved.
#include "analyzer/report/report.h"
#include "analyzer/report/words.h"

#include <json-c/json.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAIN = 0x1000, WORK = 0x2000, LEAF = 0x3000, STUB = 0x4000, NAMELESS = 0x9000, SIZE = 0x100 };
enum { MS = 1000000, MAIN_TID = 40, WORKER_TID = 41 };

struct recording {
    struct gmon_module modules[2];
    struct gmon_symbol symbols[4];
    struct gmon_thread threads[2];
    struct gmon_node nodes[16];
    struct gmon_sample samples[16];
    struct gmon_arc arcs[8];
    struct gmon_process process;
    struct gmon_file file;
};

static struct gmon_address at(uint64_t offset)
{
    return (struct gmon_address){1, offset};
}

static void begin(struct recording *r)
{
    static uint8_t build_id[] = {1, 2, 3, 4, 5, 6, 7, 8};
    *r = (struct recording){
        .modules[1] = {"/nonexistent/prog", build_id, sizeof build_id, GMON_MODULE_EXECUTABLE},
        .symbols = {{at(MAIN), SIZE, "main", 1},
                    {at(WORK), SIZE, "work", 1},
                    {at(LEAF), SIZE, "leaf.isra.0", 0},
                    {at(STUB), SIZE, "mcount@plt", 0}},
        .threads = {{.name = "prog", .tid = MAIN_TID, .thread_count = 1, .clock = GMON_CLOCK_TASK},
                    {.name = "helper", .start_routine = at(WORK), .tid = WORKER_TID, .thread_count = 1}},
        .process = {.command = "prog\0arg",
                    .command_size = sizeof "prog\0arg",
                    .host = "host",
                    .pid = MAIN_TID,
                    .rank = -1,
                    .ending = GMON_EXITED,
                    .modules = r->modules,
                    .module_count = 2,
                    .threads = r->threads,
                    .thread_count = 2,
                    .symbols = r->symbols,
                    .symbol_count = 4,
                    .nodes = r->nodes,
                    .node_count = 1,
                    .samples = r->samples,
                    .arcs = r->arcs},
        .file = {.from_hprof = true, .processes = &r->process, .process_count = 1},
    };
}

static uint32_t add_node(struct recording *r, uint32_t parent, enum gmon_node_kind kind,
                         struct gmon_address address)
{
    r->nodes[r->process.node_count] = (struct gmon_node){parent, kind, address};
    return r->process.node_count++;
}

static uint32_t call_in(struct recording *r, uint32_t parent, uint64_t function)
{
    return add_node(r, parent, GMON_NODE_RETURN, at(function + 0x20));
}

static void sample_at(struct recording *r, uint32_t thread, uint32_t parent, struct gmon_address address,
                      uint64_t ms)
{
    uint32_t node = add_node(r, parent, GMON_NODE_INSTRUCTION, address);
    r->samples[r->process.sample_count++] = (struct gmon_sample){thread, node, ms, ms * MS, 0};
    r->threads[thread].cpu_ns += ms * MS;
    r->process.cpu_ns += ms * MS;
}

static void add_arc(struct recording *r, uint64_t caller, uint64_t callee, bool is_entry_hook, uint64_t count)
{
    r->arcs[r->process.arc_count++] =
        (struct gmon_arc){0, at(caller + 0x20), at(callee + 0x10),
                          is_entry_hook ? at(callee) : (struct gmon_address){0}, count};
}

static struct view *view_of(struct recording *recordings, size_t count, const char *thread)
{
    const char *paths[] = {"first", "second", "third"};
    struct gmon_file *files[3];
    for (size_t i = 0; i < count; i++)
        files[i] = &recordings[i].file;
    struct profile_request request = {.paths = paths, .files = files, .path_count = count, .thread = thread};
    struct profile *profile = NULL;
    struct error err;
    assert_true(profile_load(&request, &profile, &err));
    return view_create(profile, (struct view_options){0});
}

static void release(struct view *view)
{
    struct profile *profile = (struct profile *)view->profile;
    view_free(view);
    profile_free(profile);
}

static const struct view_row *row_named(const struct view *view, const char *name)
{
    const struct view_row *found = NULL;
    ARRAY_EACH (row, view->rows)
        if (strcmp(row->function->name, name) == 0) {
            assert_null(found);
            found = row;
        }
    if (!found) {
        print_error("no row is named %s\n", name);
        abort();
    }
    return found;
}

static bool warns_of(const struct view *view, const char *words)
{
    ARRAY_EACH (warning, view->profile->warnings)
        if (strstr(*warning, words))
            return true;
    return false;
}

static void self_times_sum_to_cpu_time_less_overhead(void **state)
{
    (void)state;
    struct recording r;
    begin(&r);
    uint32_t main_call = call_in(&r, 0, MAIN);
    sample_at(&r, 0, main_call, at(WORK), 50);
    sample_at(&r, 0, main_call, at(STUB), 3);
    sample_at(&r, 0, main_call, at(NAMELESS), 20);
    sample_at(&r, 0, main_call, (struct gmon_address){0, 0x7f0000001000}, 10);
    r.threads[0].own_ns = 4 * MS;
    r.process.helper_ns = 1 * MS;
    r.process.cpu_ns = 100 * MS;

    struct view *view = view_of(&r, 1, NULL);
    assert_int_equal(view->profile->cpu_ns, 100 * MS);
    assert_int_equal(view->profile->overhead_ns, 8 * MS);
    assert_int_equal(view->metric->whole.amount, 92 * MS);
    assert_int_equal(row_named(view, "prog+0x9000")->self.amount, 20 * MS);
    assert_int_equal(row_named(view, "[unknown]")->self.amount, 10 * MS);
    assert_int_equal(row_named(view, "[unsampled]")->self.amount, 12 * MS);
    assert_int_equal(row_named(view, "main")->total.amount, 80 * MS);
    assert_true(warns_of(view, "/nonexistent/prog cannot be read"));
    release(view);
}

static void a_call_that_is_the_last_instruction_stays_in_its_function(void **state)
{
    (void)state;
    struct recording r;
    begin(&r);
    sample_at(&r, 0, add_node(&r, 0, GMON_NODE_RETURN, at(WORK + SIZE)), at(LEAF), 5);
    struct view *view = view_of(&r, 1, NULL);
    assert_int_equal(row_named(view, "work")->total.amount, 5 * MS);
    release(view);
}

static void a_function_with_both_hooks_counts_once(void **state)
{
    (void)state;
    struct recording r;
    begin(&r);
    add_arc(&r, MAIN, WORK, false, 7);
    add_arc(&r, MAIN, WORK, true, 7);
    add_arc(&r, WORK, LEAF, false, UINT64_C(1) << 40);
    struct view *view = view_of(&r, 1, NULL);
    assert_int_equal(row_named(view, "work")->function->calls, 7);
    assert_int_equal(row_named(view, "leaf")->function->calls, UINT64_C(1) << 40);
    assert_false(row_named(view, "main")->function->counted);
    release(view);
}

static void a_gap_joins_no_caller_to_a_function_that_it_did_not_call(void **state)
{
    (void)state;
    struct recording r;
    begin(&r);
    sample_at(&r, 0, add_node(&r, call_in(&r, 0, MAIN), GMON_NODE_GAP, (struct gmon_address){0}), at(LEAF),
              75);
    sample_at(&r, 0, add_node(&r, 0, GMON_NODE_GAP, (struct gmon_address){0}), at(WORK), 25);
    struct view *view = view_of(&r, 1, NULL);
    assert_int_equal(row_named(view, "main")->total.amount, 75 * MS);
    ARRAY_EACH (arc, view->arcs)
        assert_true(view->rows.items[arc->caller].function->kind == PROFILE_UNKNOWN ||
                    view->rows.items[arc->callee].function->kind == PROFILE_UNKNOWN);
    assert_true(warns_of(view, "For 25% of the time the outer callers were not found"));
    release(view);
}

static void each_loss_is_reported(void **state)
{
    (void)state;
    struct recording r;
    begin(&r);
    add_arc(&r, MAIN, WORK, true, 7);
    r.process.lost_calls = 3;
    r.process.lost_samples = 4;
    r.process.forks = 2;
    r.process.flags = GMON_PROCESS_SHORTENED | GMON_PROCESS_FRAME_POINTERS;
    r.process.elapsed_ns = 1000 * MS;
    r.file.damage = "offset 99: cut short";
    struct view *view = view_of(&r, 1, NULL);
    const char *expected[] = {"3 calls could not", "4 samples could not", "2 child processes are missing",
                              "shortened",         "frame pointers",      "mostly waited",
                              "offset 99",         "No samples"};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_true(warns_of(view, expected[i]));
    assert_false(row_named(view, "work")->function->calls_exact);
    release(view);
}

static void a_thread_is_chosen_by_id_name_or_start_routine(void **state)
{
    (void)state;
    struct recording r;
    begin(&r);
    sample_at(&r, 0, 0, at(MAIN), 30);
    sample_at(&r, 1, call_in(&r, 0, WORK), at(LEAF), 10);
    add_arc(&r, MAIN, LEAF, false, 9);
    const char *ways[] = {"41", "helper", "work"};
    for (size_t i = 0; i < 3; i++) {
        struct view *view = view_of(&r, 1, ways[i]);
        assert_int_equal(view->profile->cpu_ns, 10 * MS);
        assert_int_equal(view->rows.count, 2);
        assert_false(row_named(view, "leaf")->function->counted);
        release(view);
    }
}

static void ranks_give_the_least_mean_and_greatest_time(void **state)
{
    (void)state;
    struct recording r[3];
    for (int rank = 0; rank < 3; rank++) {
        begin(&r[rank]);
        r[rank].process.rank = rank;
        r[rank].process.elapsed_ns = 90 * MS;
        uint32_t recursion = call_in(&r[rank], call_in(&r[rank], 0, WORK), WORK);
        sample_at(&r[rank], 0, recursion, at(WORK), rank == 1 ? 40 : 10);
        if (rank == 2)
            sample_at(&r[rank], 0, recursion, at(LEAF), 6);
    }
    struct view *view = view_of(r, 3, NULL);
    struct profile_spread work =
        profile_spreads_of(view->profile, METRIC_CPU, row_named(view, "work")->id).total;
    struct profile_spread leaf =
        profile_spreads_of(view->profile, METRIC_CPU, row_named(view, "leaf")->id).self;
    assert_int_equal(view->profile->rank_count, 3);
    assert_int_equal(view->profile->elapsed_ns, 90 * MS);
    assert_true(work.min == 10 * MS && work.sum == 66 * MS && work.max == 40 * MS && work.max_rank == 1);
    assert_true(leaf.min == 0 && leaf.max == 6 * MS && leaf.max_rank == 2);
    release(view);
}

static void separate_runs_add_up_in_one_tree(void **state)
{
    (void)state;
    struct recording r[3];
    for (uint64_t run = 0; run < 3; run++) {
        begin(&r[run]);
        r[run].process.start_ns = run * 1000 * MS;
        r[run].process.elapsed_ns = 6 * MS;
        sample_at(&r[run], 0, call_in(&r[run], 0, MAIN), at(WORK), 5);
        add_arc(&r[run], MAIN, WORK, false, UINT64_MAX / 2);
    }
    r[1].file.outcome = (struct gmon_outcome){.pid = MAIN_TID, .ending = GMON_SIGNALLED, .ending_code = 9};
    struct view *view = view_of(r, 3, NULL);
    const struct profile *profile = view->profile;
    assert_int_equal(profile->nodes.count, 3);
    assert_int_equal(profile->elapsed_ns, 18 * MS);
    assert_int_equal(row_named(view, "work")->self.amount, 15 * MS);
    assert_int_equal(row_named(view, "work")->function->calls, UINT64_MAX);
    assert_string_equal(word_ending(&profile->processes.items[profile->main_process]).text,
                        "ended by SIGKILL");
    release(view);
}

static uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % limit;
}

static uint64_t any_number(uint64_t *random)
{
    static const uint64_t numbers[] = {0,        1,           7,        MS,         MAIN,
                                       WORK + 1, LEAF + SIZE, STUB + 1, UINT32_MAX, UINT64_MAX};
    return numbers[draw(random, sizeof numbers / sizeof *numbers)];
}

static struct gmon_address any_address(uint64_t *random)
{
    uint32_t module = draw(random, 4) != 0;
    return (struct gmon_address){module, any_number(random)};
}

// Anything that the reader lets through: indices are in range, and nothing else need make sense.
static void scramble(struct recording *r, uint64_t *random)
{
    begin(r);
    for (uint32_t i = 1; i < 16; i++) {
        add_node(r, draw(random, i), draw(random, 3), any_address(random));
        r->samples[r->process.sample_count++] = (struct gmon_sample){
            draw(random, 2), draw(random, i + 1), any_number(random), any_number(random), any_number(random)};
    }
    while (r->process.arc_count < 8)
        r->arcs[r->process.arc_count++] = (struct gmon_arc){
            draw(random, 2), any_address(random), any_address(random),
            draw(random, 2) ? any_address(random) : (struct gmon_address){0}, any_number(random)};
    r->modules[1].flags = draw(random, 2);
    r->process.rank = (int32_t)draw(random, 3) - 1;
    r->process.cpu_ns = any_number(random);
    r->process.start_ns = any_number(random);
    r->process.elapsed_ns = any_number(random);
    r->process.ending = draw(random, 5);
    r->process.ending_code = any_number(random);
    r->process.ending_node = draw(random, 16);
}

static void senseless_recordings_still_give_whole_reports(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 500; seed++) {
        uint64_t random = seed;
        struct recording r[2];
        scramble(&r[0], &random);
        scramble(&r[1], &random);
        struct view *view = view_of(r, 2, NULL);
        const struct profile *profile = view->profile;
        assert_true(fabs(profile->cpu_ns - profile->overhead_ns - view->metric->whole.amount) <=
                    1e-9 * profile->cpu_ns);

        AUTO_FREE char *text = NULL;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        report_json(view, (struct report_options){0}, out);
        fflush(out);
        struct json_object *parsed = json_tokener_parse(text);
        assert_non_null(parsed);
        json_object_put(parsed);
        struct view *folded = view_create(profile, report_text_view(false, false));
        report_text(folded, (struct report_options){.threads = true, .processes = true}, out);
        fclose(out);
        assert_true(!strstr(text, "nan") && !strstr(text, "inf") && !strstr(text, "(null)"));
        view_free(folded);
        release(view);
    }
}

static void numbers_round_into_the_next_unit(void **state)
{
    (void)state;
    assert_string_equal(word_duration(999.4e3).text, "999 us");
    assert_string_equal(word_duration(999.6e3).text, "1.0 ms");
    assert_string_equal(word_duration(1.746e9).text, "1.75 s");
    assert_string_equal(word_percent(9.96).text, "10%");
    assert_string_equal(word_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_times_sum_to_cpu_time_less_overhead),
        cmocka_unit_test(a_call_that_is_the_last_instruction_stays_in_its_function),
        cmocka_unit_test(a_function_with_both_hooks_counts_once),
        cmocka_unit_test(a_gap_joins_no_caller_to_a_function_that_it_did_not_call),
        cmocka_unit_test(each_loss_is_reported),
        cmocka_unit_test(a_thread_is_chosen_by_id_name_or_start_routine),
        cmocka_unit_test(ranks_give_the_least_mean_and_greatest_time),
        cmocka_unit_test(separate_runs_add_up_in_one_tree),
        cmocka_unit_test(senseless_recordings_still_give_whole_reports),
        cmocka_unit_test(numbers_round_into_the_next_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
