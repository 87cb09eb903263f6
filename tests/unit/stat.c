// Event names, refusals, and the figures that follow from readings that only hardware counters would give.
#include "analyzer/stat/print.h"
#include "analyzer/watch/target.h"

#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_near(a, b) assert_true(fabs((a) - (b)) <= 1e-9 * (b))
#define assert_has(text, part) assert_non_null(strstr(text, part))
#define AUTO_RESULT __attribute__((cleanup(stat_result_free))) struct stat_result

static struct event parsed(const char *name)
{
    struct event event;
    assert_true(event_parse(name, strlen(name), &event));
    return event;
}

static struct stat_result result_of(const char *names)
{
    struct event events[EVENT_LIST_LIMIT];
    size_t count = 0;
    assert_null(event_parse_list(names, events, EVENT_LIST_LIMIT, &count));
    struct stat_result result = {.subject = xstrdup("prog")};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(result.events, (struct stat_event){.event = events[i]});
    return result;
}

static char *printed(void (*print)(const struct stat_result *, FILE *), const struct stat_result *result)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    print(result, out);
    fclose(out);
    return text;
}

static void names_have_the_kernels_numbers(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
        enum event_mode mode;
    } cases[] = {
        {"cpu-cycles", 0, 0, EVENT_MODE_ANY},
        {"instructions:u", 0, 1, EVENT_MODE_USER},
        {"ref-cycles:k", 0, 9, EVENT_MODE_KERNEL},
        {"cs:uk", 1, 3, EVENT_MODE_BOTH},
        {"l1-dcache-load-misses", 3, 0x10000, EVENT_MODE_ANY},
        {"LLC-stores", 3, 0x102, EVENT_MODE_ANY},
        {"dTLB-prefetch-misses", 3, 0x10203, EVENT_MODE_ANY},
        {"r01C2:u", 4, 0x1c2, EVENT_MODE_USER},
        {"r0xffffffffffffffff", 4, UINT64_MAX, EVENT_MODE_ANY},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct event event = parsed(cases[i].name);
        assert_true(event_is(&event, cases[i].type, cases[i].config));
        assert_int_equal(event.mode, cases[i].mode);
        assert_string_equal(event.name, cases[i].name);
    }
    for (size_t i = 0; i < event_table_size; i++) {
        struct event event = parsed(event_table[i].name);
        assert_true(event_is(&event, event_table[i].type, event_table[i].config));
    }
    static const char *const wrong[] = {"",      "r",       "r0x", "rxyz",    "r10000000000000000",
                                        "cycle", "cycles:", ":u",  "cycles:p"};
    struct event event;
    for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
        assert_false(event_parse(wrong[i], strlen(wrong[i]), &event));
}

static void a_list_drops_repeats_and_points_at_its_fault(void **state)
{
    (void)state;
    struct event events[2];
    size_t count = 0;
    assert_null(event_parse_list("faults, page-faults ,faults:u", events, 2, &count));
    assert_int_equal(count, 2);
    assert_string_equal(event_parse_list("faults,cs", events, 2, &count), "cs");
    assert_string_equal(event_parse_list("faults,,cs", events, 2, &count), ",cs");
}

static void a_kind_of_core_is_chosen_as_the_kernel_expects(void **state)
{
    (void)state;
    struct event cycles = parsed("cycles:u"), raw = parsed("r1c2"), faults = parsed("faults:k");
    struct event_target absent = {
        .tid = INT32_MAX, .cpu = -1, .kind = &(struct event_core_kind){"absent", 10}};
    struct perf_event_attr attr = {0};
    assert_true(event_open(&cycles, absent, &attr) < 0);
    assert_true(attr.type == PERF_TYPE_HARDWARE && attr.config == UINT64_C(10) << 32 && attr.exclude_kernel);
    attr = (struct perf_event_attr){0};
    assert_true(event_open(&raw, absent, &attr) < 0);
    assert_true(attr.type == 10 && attr.config == 0x1c2);
    attr = (struct perf_event_attr){.exclude_kernel = 1};
    assert_int_equal(event_open(&faults, absent, &attr), -EDOM);
    assert_true(attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_PAGE_FAULTS);
}

static void a_denial_names_the_setting_that_would_lift_it(void **state)
{
    (void)state;
    struct event clock = parsed("task-clock"), switches = parsed("cs"), cycles = parsed("cycles");
    struct event_target self = {.cpu = -1}, cpu = {.tid = -1}, other = {.tid = 1, .cpu = -1};
    assert_has(event_refusal_at(&clock, self, -EACCES, 3), "paranoid=2");
    assert_has(event_refusal_at(&switches, self, -EACCES, 3), "CAP_SYS_ADMIN");
    assert_has(event_refusal_at(&clock, self, -EPERM, 3), "--cap-add SYS_ADMIN");
    assert_has(event_refusal_at(&switches, self, -EACCES, 2), "CAP_PERFMON");
    assert_has(event_refusal_at(&switches, self, -EACCES, 2), "paranoid=1");
    assert_has(event_refusal_at(&clock, cpu, -EACCES, 1), "paranoid=0");
    assert_has(event_refusal_at(&clock, other, -EACCES, 2), "another user's");
    assert_has(event_refusal_at(&cycles, self, -ENOENT, 2), "no such hardware counter");
}

static void ratios_relate_each_event_to_its_partner(void **state)
{
    (void)state;
    AUTO_RESULT result =
        result_of("task-clock,cycles,instructions,branches,branch-misses,cache-references,cache-misses,LLC-"
                  "stores,LLC-store-misses,stalled-cycles-backend,LLC-load-misses");
    ARRAY_PUSH(result.runs, (struct tally){1e9, .readings = {{.value = 2e9},
                                                             {.value = 6e9},
                                                             {.value = 9e9},
                                                             {.value = 1e9},
                                                             {.value = 2e7},
                                                             {.value = 400},
                                                             {.value = 100},
                                                             {.value = 50},
                                                             {.value = 5},
                                                             {.value = 3e9},
                                                             {.value = 8}}});
    struct figures figures = stat_figures(&result);
    const double ratios[] = {2, 3, 1.5, 5e8, 2, 200, 25, 25, 10, 50, 4};
    for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
        assert_near(figures.events[i].ratio, ratios[i]);
    assert_true(figures.cpus_utilized == 2 && figures.ghz == 3 && figures.instructions_per_cycle == 1.5);
    assert_string_equal(figures.events[10].ratio_unit, "per CPU second"); // Its loads were not counted.
    AUTO_FREE char *text = printed(stat_print_text, &result);
    assert_has(text, "3.00 GHz\n");
    assert_has(text, "1.50 instructions per cycle\n");
    assert_has(text, "2.00% of branches\n");
    assert_has(text, "10.00% of its stores\n");
}

static void no_ratio_mixes_modes_or_uses_a_refused_event(void **state)
{
    (void)state;
    AUTO_RESULT result = result_of("cycles:k,instructions:u,branches,branch-misses");
    result.events.items[2].refusal = "refused";
    ARRAY_PUSH(result.runs,
               (struct tally){1e9, .readings = {{.value = 100}, {.value = 200}, {0}, {.value = 5}}});
    struct figures figures = stat_figures(&result);
    assert_true(isnan(figures.instructions_per_cycle) && isnan(figures.ghz));
    assert_null(figures.events[3].ratio_unit);
    AUTO_FREE char *json = printed(stat_print_json, &result);
    assert_has(json, "\"name\": \"branches\", \"count\": null, \"reason\": \"refused\"");
}

static void counters_that_took_turns_are_scaled_and_say_so(void **state)
{
    (void)state;
    AUTO_RESULT result = result_of("cycles,instructions,branches,faults");
    ARRAY_PUSH(
        result.runs,
        (struct tally){1e9, .readings = {{1000, 8e8, 2e8}, {1000, 8e8, 4e8}, {0, 8e8, 0}, {7, 8e8, 4e8}}});
    struct figures figures = stat_figures(&result);
    assert_near(figures.events[0].count.mean, 4000);
    assert_near(figures.instructions_per_cycle, 0.5);
    assert_has(figures.events[2].reason, "never had a counter");
    assert_near(figures.events[3].count.mean, 7);
    AUTO_FREE char *text = printed(stat_print_text, &result);
    assert_has(text, "4,000  cycles  (scaled from 25.0%)");
    assert_has(text, "not counted  branches");
    assert_has(text, "cycles, instructions estimated");
}

static void an_interval_is_scaled_by_its_own_turns(void **state)
{
    (void)state;
    AUTO_RESULT result = result_of("cycles");
    struct reading later = {1100, 200, 110};
    reading_add(&later, &(struct reading){1000, 100, 100}, -1);
    assert_near(stat_figures_of(&result, &later, 100).events[0].count.mean, 1000);
    // A process that slept throughout has a true zero.
    struct figure asleep = stat_figures_of(&result, &(struct reading){0}, 100).events[0];
    assert_true(!asleep.reason && asleep.count.mean == 0);
}

// Scaling each kind by its own running time would count every cycle about twice.
static void two_kinds_of_core_add_up_and_are_scaled_together(void **state)
{
    (void)state;
    AUTO_RESULT result = result_of("cycles,instructions");
    result.kind_count = 2;
    result.kinds[0] = (struct event_core_kind){"cpu_core", 4};
    result.kinds[1] = (struct event_core_kind){"cpu_atom", 10};
    struct tally run = {1e9, .by_kind = {{3000, 1000}, {900, 100}}};
    reading_join(&run.readings[0], &(struct reading){3000, 1000, 600});
    reading_join(&run.readings[0], &(struct reading){1000, 1000, 400});
    reading_join(&run.readings[1], &(struct reading){900, 1000, 300});
    reading_join(&run.readings[1], &(struct reading){100, 1000, 200});
    ARRAY_PUSH(result.runs, run);
    struct figures figures = stat_figures(&result);
    assert_true(figures.events[0].count.mean == 4000 && figures.events[0].coverage == 1);
    assert_true(figures.events[1].count.mean == 2000 && figures.events[1].coverage == 0.5);
    AUTO_FREE char *text = printed(stat_print_text, &result);
    assert_has(text, "75% on cpu_core, 25% on cpu_atom");
}

static void repeats_are_scaled_one_by_one(void **state)
{
    (void)state;
    AUTO_RESULT result = result_of("cycles");
    const struct reading readings[] = {{100, 10, 10}, {100, 10, 5}, {0, 10, 0}, {30, 10, 1}};
    for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
        ARRAY_PUSH(result.runs, (struct tally){1e9, .readings = {readings[i]}});
    struct spread count = stat_figures(&result).events[0].count;
    assert_near(count.mean, 200);
    assert_near(count.deviation, 100);
}

static void ids_read_as_people_and_pgrep_write_them(void **state)
{
    (void)state;
    id_list ids = {0};
    assert_true(target_parse_ids("4,0-2 1\n", true, &ids));
    assert_int_equal(ids.count, 4);
    assert_memory_equal(ids.items, ((int[]){4, 0, 1, 2}), 4 * sizeof(int));
    static const char *const wrong[] = {"", "-1", "3-1", "1-", "0-2000000000", "1x", "99999999999999999999"};
    for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
        assert_false(target_parse_ids(wrong[i], true, &ids));
    assert_false(target_parse_ids("1-2", false, &ids));
    free(ids.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_the_kernels_numbers),
        cmocka_unit_test(a_list_drops_repeats_and_points_at_its_fault),
        cmocka_unit_test(a_kind_of_core_is_chosen_as_the_kernel_expects),
        cmocka_unit_test(a_denial_names_the_setting_that_would_lift_it),
        cmocka_unit_test(ratios_relate_each_event_to_its_partner),
        cmocka_unit_test(no_ratio_mixes_modes_or_uses_a_refused_event),
        cmocka_unit_test(counters_that_took_turns_are_scaled_and_say_so),
        cmocka_unit_test(an_interval_is_scaled_by_its_own_turns),
        cmocka_unit_test(two_kinds_of_core_add_up_and_are_scaled_together),
        cmocka_unit_test(repeats_are_scaled_one_by_one),
        cmocka_unit_test(ids_read_as_people_and_pgrep_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
