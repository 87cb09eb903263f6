// How the runtime scales recorded weights to the kernel's clocks.
#include "runtime/save/scale.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)

static struct scaled_record thread_of(uint64_t cpu_ns, frame_t routine)
{
    struct scaled_record scaled = {0};
    record_init(&scaled.record);
    scaled.record.cpu_ns = cpu_ns;
    scaled.record.start_routine = routine;
    scaled.record.thread_count = 1;
    return scaled;
}

static void add(struct record *record, uint64_t node, enum gmon_clock clock, uint64_t count,
                struct weight each)
{
    struct sample_row *row = table_add(&record->samples, &(struct sample_row){.node = node});
    row->count += count;
    weight_add(&row->weight, (struct weight){count * each.user_ns, count * each.system_ns});
    record->tally.samples += count;
    record->tally.system_samples += each.system_ns ? count : 0;
    record->tally.user_ns_by_clock[clock] += count * each.user_ns;
}

static uint64_t time_of(const struct scaled_record *scaled, uint64_t node)
{
    const struct sample_row *row = table_find(&scaled->record.samples, &(struct sample_row){.node = node});
    return row ? weight_total(scale_weight(&scaled->scale, row->weight)) : 0;
}

static void system_time_is_what_task_clock_leaves_over(void **state)
{
    (void)state;
    struct scaled_record thread = thread_of(1010 * MS, 0);
    thread.record.tally.own_ns = 10 * MS;
    add(&thread.record, 1, GMON_CLOCK_TASK, 700, (struct weight){MS, 0});
    add(&thread.record, 2, GMON_CLOCK_TIMER, 80, (struct weight){0, 4 * MS});
    assert_true(scale_records(&thread, 1));
    assert_int_equal(time_of(&thread, 1), 700 * MS);
    assert_int_equal(time_of(&thread, 2), 300 * MS);
    assert_int_equal(thread.own_ns, 10 * MS);
    assert_int_equal(thread.unsampled_ns, 0);
    record_free(&thread.record);
}

static void one_stray_tick_does_not_swamp_a_short_run(void **state)
{
    (void)state;
    struct scaled_record thread = thread_of(5 * MS, 0);
    add(&thread.record, 1, GMON_CLOCK_TASK, 49, (struct weight){MS / 10, 0});
    add(&thread.record, 2, GMON_CLOCK_TIMER, 1, (struct weight){0, 4 * MS});
    assert_true(scale_records(&thread, 1));
    assert_int_equal(time_of(&thread, 2), MS / 10);
    record_free(&thread.record);
}

// Samples of cycles already weigh measured time, so a shortfall is not a slow CPU to be made up for.
static void cycles_are_scaled_as_task_clock_is(void **state)
{
    (void)state;
    for (uint64_t samples = 250; samples <= 1000; samples *= 2) {
        struct scaled_record threads[] = {thread_of(1000 * MS, 0), thread_of(1000 * MS, 0)};
        add(&threads[0].record, 1, GMON_CLOCK_CYCLES, samples, (struct weight){MS, 0});
        add(&threads[1].record, 1, GMON_CLOCK_TASK, samples, (struct weight){MS, 0});
        assert_true(scale_records(threads, 2));
        assert_int_equal(time_of(&threads[0], 1), time_of(&threads[1], 1));
        assert_int_equal(threads[0].unsampled_ns > 0, samples < 1000);
        record_free(&threads[0].record);
        record_free(&threads[1].record);
    }
}

static void short_threads_share_their_samples_with_siblings_only(void **state)
{
    (void)state;
    struct scaled_record threads[] = {thread_of(2 * MS, 7), thread_of(2 * MS, 7), thread_of(2 * MS, 7),
                                      thread_of(3 * MS, 8)};
    add(&threads[1].record, 1, GMON_CLOCK_TIMER, 1, (struct weight){4 * MS, 0});
    assert_true(scale_records(threads, 4));
    assert_int_equal(time_of(&threads[1], 1), 6 * MS);
    assert_int_equal(threads[0].unsampled_ns + threads[1].unsampled_ns + threads[2].unsampled_ns, 0);
    assert_int_equal(threads[3].unsampled_ns, 3 * MS);
    record_free(&threads[1].record);
}

static void time_without_a_clock_is_not_given_to_the_few_samples(void **state)
{
    (void)state;
    struct scaled_record thread = thread_of(5000 * MS, 0);
    add(&thread.record, 1, GMON_CLOCK_TASK, 100, (struct weight){MS, 0});
    assert_true(scale_records(&thread, 1));
    assert_in_range(time_of(&thread, 1), 100 * MS, 200 * MS);
    assert_int_equal(time_of(&thread, 1) + thread.unsampled_ns, 5000 * MS);
    record_free(&thread.record);
}

static void pooling_adds_up_rows_and_times(void **state)
{
    (void)state;
    struct scaled_record pool = thread_of(MS, 7), other = thread_of(2 * MS, 7);
    for (uint64_t node = 1; node <= 1000; node++) {
        add(&pool.record, 2 * node, GMON_CLOCK_TIMER, 1, (struct weight){MS, 0});
        add(&other.record, node, GMON_CLOCK_TASK, node, (struct weight){MS, 0});
    }
    assert_true(record_merge(&pool.record, &other.record));
    assert_int_equal(pool.record.samples.count, 1500);
    TABLE_EACH (struct sample_row, row, &pool.record.samples)
        assert_int_equal(row->count, (row->node % 2 == 0) + (row->node <= 1000 ? row->node : 0));
    assert_int_equal(pool.record.cpu_ns, 3 * MS);
    assert_int_equal(pool.record.thread_count, 2);
    assert_int_equal(record_main_clock(&pool.record), GMON_CLOCK_TASK);
    record_free(&pool.record);
    record_free(&other.record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(system_time_is_what_task_clock_leaves_over),
        cmocka_unit_test(one_stray_tick_does_not_swamp_a_short_run),
        cmocka_unit_test(cycles_are_scaled_as_task_clock_is),
        cmocka_unit_test(short_threads_share_their_samples_with_siblings_only),
        cmocka_unit_test(time_without_a_clock_is_not_given_to_the_few_samples),
        cmocka_unit_test(pooling_adds_up_rows_and_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
