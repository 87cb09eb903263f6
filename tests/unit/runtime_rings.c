// The runtime's reading of the kernel's sample records, on supplied ones. The runtime is no library that a
// test could link, so its files are compiled in here.
#include "runtime/sources/events/copies.c" // NOLINT(bugprone-suspicious-include)
#include "runtime/sources/events/events.c" // NOLINT(bugprone-suspicious-include)
#include "runtime/sources/events/ring.c"   // NOLINT(bugprone-suspicious-include)

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

struct process process;
struct store store;

long descriptors_lend(long (*work)(void *), void *argument)
{
    return work(argument);
}

struct supplied {
    union {
        struct perf_event_mmap_page head;
        char page[4096];
    };
    uint64_t words[512];
};

static struct ring ring_over(struct supplied *memory)
{
    return (struct ring){.head = &memory->head, .size = sizeof *memory, .data_size = sizeof memory->words};
}

static void supply(struct supplied *memory, uint32_t type, uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t record[4] = {0, first, second, third};
    memcpy(record, &(struct perf_event_header){.type = type, .size = sizeof record}, sizeof *record);
    for (size_t i = 0; i < 4; i++, memory->head.data_head += 8)
        memory->words[memory->head.data_head / 8 % 512] = record[i];
}

static void unequal_periods_and_losses_are_read_across_the_end_of_the_buffer(void **state)
{
    (void)state;
    static struct supplied memory;
    memory.head.data_head = memory.head.data_tail = 4096 - 48;
    struct ring ring = ring_over(&memory);
    supply(&memory, PERF_RECORD_SAMPLE, 100, 10, 10);
    assert_int_equal(ring_read(&ring).gain.count, 100);

    supply(&memory, PERF_RECORD_SAMPLE, 150, 20, 20);
    supply(&memory, PERF_RECORD_THROTTLE, 0, 0, 0);
    supply(&memory, PERF_RECORD_UNTHROTTLE, 0, 0, 0);
    supply(&memory, PERF_RECORD_LOST, 0, 6, 0);
    supply(&memory, PERF_RECORD_SAMPLE, 7100, 50, 30);
    struct ring_news news = ring_read(&ring);
    assert_int_equal(news.samples, 2);
    assert_int_equal(news.throttles, 1);
    assert_int_equal(news.lost_samples, 6);
    assert_memory_equal(&news.gain, (&(struct ring_reading){7000, 40, 20}), sizeof news.gain);
    assert_int_equal(memory.head.data_tail, memory.head.data_head);
    assert_int_equal(ring_read(&ring).gain.count, 0);
}

static void supply_copy(struct supplied *memory, struct ring_reading reading)
{
    uint64_t record[COPY + 2] = {[COUNT] = reading.count,
                                 reading.enabled_ns,
                                 reading.running_ns,
                                 PERF_SAMPLE_REGS_ABI_64,
                                 [COPY_SIZE] = WORD,
                                 reading.count,
                                 WORD};
    memcpy(record, &(struct perf_event_header){.type = PERF_RECORD_SAMPLE, .size = sizeof record},
           sizeof *record);
    for (size_t i = 0; i < COPY + 2; i++, memory->head.data_head += 8)
        memory->words[memory->head.data_head / 8 % 512] = record[i];
}

static void add_count(void *sum, const struct copied_sample *sample, uint32_t event, uint64_t count)
{
    uintptr_t word = 0;
    struct stack_copy copy = sample->stack;
    assert_true(stack_load(&(struct stack_reader){.copy = &copy}, 0, &word));
    assert_int_equal(word, sample->reading.count);
    assert_int_equal(event, 0);
    *(uint64_t *)sum += count;
}

// The tests mark a sample in the runtime's handler by an odd total.
static bool is_the_programs(const struct copied_sample *sample)
{
    return sample->reading.count % 2 == 0;
}

static uint64_t read_count(struct event_rings *rings)
{
    uint64_t sum = 0;
    events_read_copies(rings, &(struct events_reader){1, 250, is_the_programs, add_count, &sum});
    return sum;
}

static void two_kinds_of_core_add_up_and_are_not_taken_for_turns(void **state)
{
    (void)state;
    process.settings.events = "cycles";
    events_start();
    core_kinds[0].pmu = 4;
    core_kinds[1].pmu = 10;
    core_kind_count = 2;
    store.metrics[0].refusal = NULL; // Whatever this machine's counter is like.
    plan_hardware();
    struct event source;
    const struct event_core_kind *kind = NULL;
    assert_true(choose_source(&events[0], 1, &source, &kind));
    assert_ptr_equal(kind, &core_kinds[1]);
    assert_false(choose_source(&events[0], 2, &source, &kind));

    static struct supplied big, small;
    struct event_rings rings = {.sources = {{ring_over(&big), ring_over(&small)}}};
    small.head.data_head = small.head.data_tail = 4096 - 80;
    supply_copy(&big, (struct ring_reading){3000, 700, 700});
    assert_int_equal(read_count(&rings), 3000);
    supply_copy(&small, (struct ring_reading){500, 1000, 300});
    assert_int_equal(read_count(&rings), 500);

    assert_int_equal(store.metrics[0].losses.enabled_ns, 1000);
    assert_int_equal(store.metrics[0].losses.running_ns, 1000);
}

static void samples_in_the_handler_lose_no_more_than_its_time(void **state)
{
    (void)state;
    static struct supplied memory;
    struct event_rings rings = {.sources = {{ring_over(&memory)}}};
    for (uint64_t i = 1; i <= 10; i++)
        supply_copy(&memory, (struct ring_reading){1000 * i + i % 2, 100 * i, 100 * i});
    assert_int_equal(read_count(&rings), 10000 - 2 * 1001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unequal_periods_and_losses_are_read_across_the_end_of_the_buffer),
        cmocka_unit_test(two_kinds_of_core_add_up_and_are_not_taken_for_turns),
        cmocka_unit_test(samples_in_the_handler_lose_no_more_than_its_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
