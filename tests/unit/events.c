// Events in the file, the model and the reports, on supplied readings: this needs no hardware counters.
#include "analyzer/report/report.h"
#include "analyzer/util/output_file.h"
#include "gmon/encode.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { CYCLES, INSTRUCTIONS, MISSES, REFUSED };
enum { NO_STACK, FAST, SLOW, RARE };

// Instructions had a counter for half the time. FAST's time and cycles came in samples of unequal periods.
static struct gmon_file *supplied_file(void)
{
    static struct gmon_module modules[] = {{0},
                                           {.path = "/no/such/program", .flags = GMON_MODULE_EXECUTABLE}};
    static struct gmon_symbol symbols[] = {
        {{1, 0x100}, 0x100, "fast", 0}, {{1, 0x200}, 0x100, "slow", 0}, {{1, 0x300}, 0x100, "rare", 0}};
    static struct gmon_thread threads[] = {{.name = "main", .tid = 7, .thread_count = 1, .cpu_ns = 4000}};
    static struct gmon_node nodes[] = {{0},
                                       {0, GMON_NODE_INSTRUCTION, {1, 0x110}},
                                       {0, GMON_NODE_INSTRUCTION, {1, 0x210}},
                                       {0, GMON_NODE_INSTRUCTION, {1, 0x310}}};
    static struct gmon_sample samples[] = {
        {0, FAST, 1, 2000, 0}, {0, FAST, 1, 1000, 0}, {0, SLOW, 1, 1000, 0}};
    static struct gmon_event events[] = {
        {.name = "cycles", .throttles = 2},
        {.name = "instructions", .lost_samples = 5, .enabled_ns = 4000, .running_ns = 2000},
        {.name = "cache-misses", .period = 10},
        {.name = "r1a8", .refusal = "no such counter"}};
    static struct gmon_count counts[] = {{0, FAST, CYCLES, 90, 1000},        {0, FAST, CYCLES, 10, 9000},
                                         {0, SLOW, CYCLES, 100, 4000},       {0, RARE, CYCLES, 1, 70},
                                         {0, FAST, INSTRUCTIONS, 50, 15000}, {0, SLOW, INSTRUCTIONS, 50, 500},
                                         {0, SLOW, MISSES, 30, 300}};
    static struct gmon_moment moments[] = {
        {0, 7, 1, -1, FAST, 30, 2000}, {0, 7, 0, -1, FAST, 10, 1000}, {0, 7, -1, MISSES, SLOW, 20, 10}};
#define TABLE(rows, count) .rows = rows, .count = sizeof rows / sizeof *rows
    struct gmon_process process = {.key = 1,
                                   .pid = 7,
                                   .rank = -1,
                                   .cpu_ns = 4000,
                                   TABLE(modules, module_count),
                                   TABLE(symbols, symbol_count),
                                   TABLE(threads, thread_count),
                                   TABLE(nodes, node_count),
                                   TABLE(samples, sample_count),
                                   TABLE(events, event_count),
                                   TABLE(counts, count_count),
                                   TABLE(moments, moment_count)};
    struct buffer bytes = {0};
    gmon_encode(&(struct gmon_file){.run_id = 1, .processes = &process, .process_count = 1}, &bytes);
    struct gmon_file *file;
    struct error err;
    assert_true(gmon_decode(bytes.data, bytes.size, (struct gmon_target){.pointer_size = 8}, &file, &err));
    assert_null(file->damage);
    buffer_free(&bytes);
    return file;
}

static struct view *view_of(struct gmon_file *file, struct profile_request request)
{
    request.paths = (const char *[]){"gmon.out"};
    request.path_count = 1;
    request.files = &file;
    struct profile *profile;
    struct error err;
    assert_true(profile_load(&request, &profile, &err));
    gmon_file_free(file);
    return view_create(profile, report_text_view(false, false));
}

static void release(struct view *view)
{
    struct profile *profile = (struct profile *)view->profile;
    view_free(view);
    profile_free(profile);
}

static const struct view_row *row_of(const struct view *view, const char *name)
{
    ARRAY_EACH (row, view->rows)
        if (strcmp(row->function->name, name) == 0)
            return row;
    fail_msg("no row for %s", name);
    abort();
}

static void assert_report_has(const struct view *view, const char *part)
{
    struct output_file file;
    report_text(view, (struct report_options){0}, output_file_open(&file));
    fflush(file.stream);
    if (!strstr(file.bytes, part))
        fail_msg("no \"%s\" in:\n%s", part, file.bytes);
    output_file_discard(&file);
}

static void ratios_use_scaled_counts_and_not_numbers_of_samples(void **state)
{
    (void)state;
    struct view *view = view_of(supplied_file(), (struct profile_request){0});
    assert_float_equal(view_own_amount(view, row_of(view, "fast"), view->profile->instructions), 30000, 0);
    assert_float_equal(view_instructions_per_cycle(view, row_of(view, "fast")), 3, 1e-6);
    assert_float_equal(view_instructions_per_cycle(view, row_of(view, "slow")), 0.25, 1e-6);
    assert_true(isnan(view_instructions_per_cycle(view, row_of(view, "rare"))));
    assert_report_has(view, "CPU time    IPC  function\n");
    assert_report_has(view, "3.00  fast");
    release(view);
}

static void turns_throttles_losses_and_refusals_are_told(void **state)
{
    (void)state;
    struct view *view = view_of(supplied_file(), (struct profile_request){0});
    assert_report_has(view, "instructions had a counter for 50% of the time");
    assert_report_has(view, "throttled sampling 2 times");
    assert_report_has(view, "5 samples were lost");
    assert_report_has(view, "r1a8 was not recorded: no such counter.");
    release(view);
}

static void events_of_different_modes_have_no_ratio(void **state)
{
    (void)state;
    struct gmon_file *file = supplied_file();
    free(file->processes[0].events[CYCLES].name);
    file->processes[0].events[CYCLES].name = xstrdup("cycles:k");
    struct view *view = view_of(file, (struct profile_request){0});
    assert_true(isnan(view_instructions_per_cycle(view, row_of(view, "fast"))));
    release(view);
}

static void an_event_ranks_rows_and_leaves_times_alone(void **state)
{
    (void)state;
    struct view *by_time = view_of(supplied_file(), (struct profile_request){0});
    struct view_options options = {0};
    struct error err;
    assert_true(profile_choose_metric(by_time->profile, "gmon.out", "cache-misses", &options.metric, &err));
    struct view *view = view_create(by_time->profile, options);
    assert_string_equal(view->rows.items[0].function->name, "slow");
    assert_float_equal(view->rows.items[0].own.amount, 300, 0);
    assert_float_equal(view_own_amount(view, &view->rows.items[0], view_time(view)), 1000, 0);
    view_free(view);
    release(by_time);
}

static void a_timeline_is_ordered_and_shares_time_out_among_cpus(void **state)
{
    (void)state;
    struct view *view = view_of(supplied_file(), (struct profile_request){.timeline = true, .by_cpu = true});
    const struct profile *profile = view->profile;
    assert_int_equal(profile->moments.count, 3);
    assert_int_equal(profile->moments.items[0].cpu, 0);
    assert_string_equal(profile->moments.items[1].event, "cache-misses");
    assert_int_equal(profile->addresses.items[profile->moments.items[2].address].offset, 0x10);
    double ns_by_cpu[3] = {0};
    ARRAY_EACH (slice, profile->slices)
        ns_by_cpu[slice->cpu + 1] +=
            costs_amount(&profile->slice_costs, METRIC_CPU, slice - profile->slices.items);
    assert_float_equal(ns_by_cpu[0], 1000, 1e-3);
    assert_float_equal(ns_by_cpu[1], 1000, 1e-3);
    assert_float_equal(ns_by_cpu[2], 2000, 1e-3);
    release(view);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ratios_use_scaled_counts_and_not_numbers_of_samples),
        cmocka_unit_test(turns_throttles_losses_and_refusals_are_told),
        cmocka_unit_test(events_of_different_modes_have_no_ratio),
        cmocka_unit_test(an_event_ranks_rows_and_leaves_times_alone),
        cmocka_unit_test(a_timeline_is_ordered_and_shares_time_out_among_cpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
