// Attaching, fed with records that a test machine's kernel may never write.
#include "analyzer/attach/attachment.h"
#include "analyzer/attach/unwind.h"
#include "analyzer/view/view.h"
#include "gmon/encode.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { CLOCK_ID = 1, CYCLES_ID, TWIN_ID, CLOCK_PERIOD = 1000000 };

struct fixture {
    struct target target;
    struct attach_request request;
    struct attachment *attachment;
};

// Watches this very process, without opening anything.
static int set_up(void **state)
{
    struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);
    struct attachment *attachment = fixture->attachment = xcalloc(1, sizeof *attachment);
    ARRAY_PUSH(fixture->target.pids, getpid());
    ARRAY_PUSH(fixture->target.cpus, 0); // So that samples are not scaled to the real clock.
    attachment->request = &fixture->request;
    attachment->subject = xstrdup("test");
    attachment->tasks = (struct tasks){&fixture->target, .byte_limit = SIZE_MAX};
    images_start(&attachment->tasks.images);
    attachment->sources[0] =
        (struct source){.event.name = "task-clock", .role = ROLE_CLOCK, .period = CLOCK_PERIOD};
    attachment->sources[1] = (struct source){.event.name = "cycles", .role = ROLE_COUNT};
    attachment->source_count = 2;
    attachment->clock = attachment->sources;
    const struct opened opened[] = {{-1, 100, 0, 0}, {-1, 100, 0, 1}, {-1, 200, 0, 0}};
    for (uint32_t i = 0; i < ARRAY_SIZE(opened); i++) {
        pair_map_intern(&attachment->opened_of_id, CLOCK_ID + i, 0, i);
        ARRAY_PUSH(attachment->opened, opened[i]);
    }
    return !tasks_add_named(&attachment->tasks, getpid(), getpid()).process;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    attach_close(fixture->attachment);
    target_free(&fixture->target);
    free(fixture);
    return 0;
}

// One kernel frame, and no user stack.
static void sample(struct attachment *attachment, int pid, uint64_t id, uint64_t period, uint64_t address)
{
    const uint64_t words[] = {period, 2, (uint64_t)PERF_CONTEXT_KERNEL, address, PERF_SAMPLE_REGS_ABI_NONE,
                              0};
    records_take(attachment, &(struct perf_event_header){.type = PERF_RECORD_SAMPLE},
                 &(struct ring_identity){(uint32_t)pid, (uint32_t)pid, .id = id}, words + (id != CYCLES_ID));
}

// Through the bytes of a file.
static struct profile *profile_of(struct attachment *attachment)
{
    struct gmon_file *file = attach_snapshot(attachment, false);
    struct buffer bytes = {0};
    gmon_encode(file, &bytes);
    gmon_file_free(file);
    struct error err;
    struct profile *profile;
    const char *path = "gmon.out";
    assert_true(gmon_decode(bytes.data, bytes.size, (struct gmon_target){.pointer_size = 8}, &file, &err));
    assert_null(file->damage);
    assert_true(profile_load(&(struct profile_request){.paths = &path, .path_count = 1, .files = &file},
                             &profile, &err));
    gmon_file_free(file);
    buffer_free(&bytes);
    return profile;
}

static double amount_of(const struct profile *profile, uint32_t metric, const char *name)
{
    double sum = 0;
    for (size_t i = 1; i < profile->nodes.count; i++)
        if (strcmp(profile->functions.items[profile->nodes.items[i].function].name, name) == 0)
            sum += costs_amount(&profile->costs, metric, i);
    return sum;
}

#define FIRST UINT64_C(0xffffffff81000000)
#define KALLSYMS                                                                         \
    "ffffffff81000100 t second\t[module]\nffffffff81000000 T first\nffffffff81000000 T " \
    "_text\nffffffff81000080 D data\n"

static void samples_weigh_their_periods_and_turns_are_scaled(void **state)
{
    struct attachment *attachment = ((struct fixture *)*state)->attachment;
    kernel_parse(&attachment->tasks.kernel, xstrdup(KALLSYMS));
    for (uint64_t period = 1; period <= 1000; period *= 10)
        sample(attachment, getpid(), CYCLES_ID, period, FIRST + 0x90);
    sample(attachment, getpid(), CYCLES_ID, 5000, FIRST + 0x100);
    attachment->sources[1].enabled_ns = 300;
    attachment->sources[1].running_ns = 100;
    struct profile *profile = profile_of(attachment);
    assert_string_equal(profile->metrics.items[METRIC_FIRST_EVENT + 1].name, "cycles");
    assert_true(amount_of(profile, METRIC_FIRST_EVENT + 1, "first") == 3333);
    assert_true(amount_of(profile, METRIC_FIRST_EVENT + 1, "second") == 15000);
    profile_free(profile);
}

static void twins_and_other_processes_leave_no_samples(void **state)
{
    struct attachment *attachment = ((struct fixture *)*state)->attachment;
    kernel_parse(&attachment->tasks.kernel, xstrdup("0000000000000000 T hidden\n"));
    sample(attachment, getpid(), CLOCK_ID, 0, FIRST);
    sample(attachment, getpid(), TWIN_ID, 0, FIRST);
    sample(attachment, getpid() + 1, CLOCK_ID, 0, FIRST);
    struct profile *profile = profile_of(attachment);
    assert_true(profile->processes.count == 1 && profile->samples == 1);
    assert_true(amount_of(profile, METRIC_SYSTEM, "[kernel]") == CLOCK_PERIOD);
    profile_free(profile);
}

static void stacks_past_the_memory_limit_keep_their_leaf(void **state)
{
    struct tasks *tasks = &((struct fixture *)*state)->attachment->tasks;
    struct task_process *process = tasks->processes.items[0];
    static struct fold stack = {.depth = 3, .frames = {1, 2, 3}};
    uint32_t whole = tasks_intern(tasks, process, &stack);
    tasks->byte_limit = 0;
    assert_int_equal(tasks_intern(tasks, process, &stack), whole);
    stack.frames[1] = 4;
    uint32_t leaf = tasks_intern(tasks, process, &stack);
    const struct task_node *nodes = process->nodes.items;
    assert_true(nodes[leaf].frame == 1 && nodes[nodes[leaf].parent].frame == FRAME_GAP);
    assert_int_equal(process->flags, GMON_PROCESS_SHORTENED);
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

static void a_new_mapping_replaces_exactly_what_it_covers(void **state)
{
    (void)state;
    enum { SIZE = 64 };
    struct space space = {0};
    uint64_t offsets[SIZE] = {0}, seed = 1;
    for (uint64_t round = 1; round < 2000; round++) {
        uint64_t start = next_random(&seed) % SIZE, length = 1 + next_random(&seed) % 12,
                 end = MIN(start + length, SIZE);
        space_map(&space, (struct mapping){start, end, round * SIZE, NULL});
        for (uint64_t at = 0; at < SIZE; at++) {
            offsets[at] = at >= start && at < end ? round * SIZE + at - start : offsets[at];
            const struct mapping *found = space_find(&space, at);
            assert_int_equal(found ? found->offset + at - found->start : 0, offsets[at]);
        }
    }
    free(space.mappings.items);
}

static void a_stack_of_nonsense_is_walked_to_an_end(void **state)
{
    struct attachment *attachment = ((struct fixture *)*state)->attachment;
    const struct space *space = &attachment->tasks.processes.items[0]->space;
    enum { WORDS = 200, BOTTOM = 0x10000 };
    uint64_t seed = 2, *words = xmalloc(WORDS * sizeof *words);
    for (int round = 0; round < 500; round++) {
        for (size_t i = 0; i < WORDS; i++) {
            const struct mapping *code = &space->mappings.items[next_random(&seed) % space->mappings.count];
            words[i] = next_random(&seed) % 3 ? code->start + next_random(&seed) % (code->end - code->start)
                                              : BOTTOM + next_random(&seed) % (WORDS * 9);
        }
        struct stack_copy copy = {.words = words, .mask = SIZE_MAX, .size = WORDS * sizeof *words};
        unwind_take_registers(&copy, words);
        copy.registers[CPU_SP] = BOTTOM;
        fold_reset(&attachment->stack);
        unwind_stack(&attachment->tasks.images, space, &copy, &attachment->stack);
        assert_in_range(attachment->stack.depth, 1, 2 * WORDS);
        assert_int_equal(frame_kind(attachment->stack.frames[0]), GMON_NODE_INSTRUCTION);
    }
    free(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(samples_weigh_their_periods_and_turns_are_scaled, set_up, tear_down),
        cmocka_unit_test_setup_teardown(twins_and_other_processes_leave_no_samples, set_up, tear_down),
        cmocka_unit_test_setup_teardown(stacks_past_the_memory_limit_keep_their_leaf, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_new_mapping_replaces_exactly_what_it_covers, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stack_of_nonsense_is_walked_to_an_end, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
