#include "runtime/control/sampler.h"
#include "base/sys.h"
#include "runtime/control/control.h"
#include "runtime/control/threads.h"
#include "runtime/control/watcher.h"
#include "runtime/sources/locks/locks.h"
#include "runtime/sources/rewrite/stubs.h"
#include "runtime/unwind/walk.h"

// Signals are skipped, and their weight carried over, to keep walking under 1 part in so many of the time.
enum { STEADY_SHARE = 50, HURRIED_SHARE = 10, ASKED_SHARE = 3, LONGEST_SKIP_NS = 25000000 };

struct delivery {
    const siginfo_t *info;
    const ucontext_t *context;
    const struct registers *registers; // Of the thread as it is now, where there is no context. Or NULL.
    const struct copied_sample
        *copy;      // If not NULL, it is the sample, and the signal only the time to read it.
    bool has_stack; // The thread's `stack` is this sample's.
    bool is_cut;    // The copy gave less than a live walk would have.
};

// The average moves slowly on purpose. If one deep stack lengthened the very next skip, that time would go to
// whatever follows deep stacks.
static void note_cost(struct thread *thread, uint64_t cost_ns)
{
    thread->sampling->walk_cost_ns += cost_ns / 16 - thread->sampling->walk_cost_ns / 16;
}

// Returns whether the cost of the walk was typical.
static bool walk_copied_stack(struct thread *thread, struct delivery *delivery)
{
    struct registers interrupted;
    if (delivery->context)
        registers_from_context(&interrupted, delivery->context);
    bool is_held = copies_hold_libraries(delivery->copy), warmed_cache;
    struct walk_moments moments = {&delivery->copy->stack, !is_held,
                                   delivery->context ? &interrupted : delivery->registers};
    delivery->is_cut = !walk_copy(moments, &thread->bounds, &thread->sampling->stack, &warmed_cache);
    if (is_held)
        copies_release_libraries();
    return !warmed_cache;
}

static void take_stack(struct thread *thread, struct delivery *delivery)
{
    if (delivery->has_stack)
        return;
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (delivery->copy ? walk_copied_stack(thread, delivery)
                       : walk_stack(delivery->context, &thread->bounds, &thread->sampling->stack))
        note_cost(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    regions_push_frames(&thread->regions, &thread->sampling->stack);
    delivery->has_stack = true;
}

static void keep(struct thread *thread, const struct sample *sample)
{
    if (!queue_put(&thread->queue, &thread->sampling->stack, sample)) {
        if (sample->source == SOURCE_CLOCK)
            weight_add(&thread->record.tally.aside[ASIDE_LOST], sample->weight);
        thread->record.tally.lost_samples++;
    }
    if (lock_try(&store.lock, thread->tid)) {
        store_collect_samples(&store, thread);
        lock_release(&store.lock);
    }
}

static void record_stack(struct thread *thread, struct delivery *delivery, uint32_t source,
                         struct weight weight)
{
    struct sample sample = {weight, .cpu = -1, .source = source};
    if (delivery->copy) {
        sample.time_ns = delivery->copy->time_ns;
        sample.cpu = delivery->copy->cpu;
    } else if (process.settings.timeline) {
        sample.time_ns = sys_clock_ns(CLOCK_MONOTONIC);
        SYS(getcpu, &sample.cpu);
    }
    take_stack(thread, delivery);
    keep(thread, &sample);
}

static bool is_in_own_code(const struct thread *thread, const struct delivery *delivery)
{
    const struct stack_copy *copy = delivery->copy ? &delivery->copy->stack : NULL;
    uintptr_t pc = copy ? copy->registers[CPU_PC] : cpu_register(delivery->context, CPU_PC);
    return modules_is_runtime_code(pc) || stubs_find(pc) ||
           (copy ? walk_is_trampoline(pc) : thread->regions.is_busy);
}

static void record_sample(struct thread *thread, struct delivery *delivery, struct weight weight)
{
    struct tally *tally = &thread->record.tally;
    tally->samples++;
    tally->system_samples += weight.system_ns > 0;
    if (process_is_paused(&process))
        weight_add(&tally->aside[ASIDE_PAUSED], weight);
    else if (is_in_own_code(thread, delivery))
        weight_add(&tally->aside[ASIDE_OWN], weight);
    else
        record_stack(thread, delivery, SOURCE_CLOCK, weight);
}

static void record_events(struct thread *thread, struct delivery *delivery)
{
    uint64_t counts[RUN_EVENT_LIMIT];
    if (!events_read(&thread->sampling->events, counts) || process_is_paused(&process) ||
        is_in_own_code(thread, delivery))
        return;
    for (uint32_t i = 0; i < events_count; i++)
        if (counts[i])
            record_stack(thread, delivery, i, (struct weight){.user_ns = counts[i]});
}

// Skips the sample, and carries its weight over, if it stands for too little time to be worth a walk.
static void offer_sample(struct thread *thread, struct delivery *delivery, enum gmon_clock clock,
                         struct weight weight)
{
    thread->record.tally.user_ns_by_clock[clock] += weight.user_ns;
    struct weight *due = &thread->sampling->skipped[clock != GMON_CLOCK_TIMER];
    weight_add(due, weight);
    uint64_t worth_ns = thread->sampling->walk_cost_ns * (process.frequency      ? ASKED_SHARE
                                                          : clocks_are_hurried() ? HURRIED_SHARE
                                                                                 : STEADY_SHARE);
    if (weight_total(weight) && weight_total(*due) >= smaller(worth_ns, LONGEST_SKIP_NS)) {
        record_sample(thread, delivery, *due);
        *due = (struct weight){0, 0};
    }
}

// Work on the private stack is timed, not sampled.
static bool is_off_private_stack(const struct copied_sample *copy)
{
    return copy->stack.registers[CPU_SP] - (uintptr_t)this_sampling()->private_stack > PRIVATE_STACK_SIZE;
}

static struct delivery delivery_of_copy(const struct delivery *occasion, const struct copied_sample *copy)
{
    return (struct delivery){.context = occasion->context, .registers = occasion->registers, .copy = copy};
}

static bool record_clock_copy(void *occasion, const struct copied_sample *copy, uint64_t weight_ns)
{
    struct delivery delivery = delivery_of_copy(occasion, copy);
    offer_sample(this_thread, &delivery, this_thread->sampling->clocks.batch.source,
                 (struct weight){.user_ns = weight_ns});
    return !delivery.is_cut;
}

static void record_event_copy(void *occasion, const struct copied_sample *copy, uint32_t event,
                              uint64_t count)
{
    struct delivery delivery = delivery_of_copy(occasion, copy);
    if (!process_is_paused(&process) && !is_in_own_code(this_thread, &delivery))
        record_stack(this_thread, &delivery, event, (struct weight){.user_ns = count});
}

static void record_event_copies(void *occasion)
{
    struct thread *thread = this_thread;
    uint64_t stride = 1 + thread->sampling->walk_cost_ns * events_count * ASKED_SHARE / clocks_period_ns();
    struct events_reader reader = {(uint32_t)stride, thread->guest.own_ns, is_off_private_stack,
                                   record_event_copy, occasion};
    events_read_copies(&thread->sampling->events, &reader);
}

// A copied sample is older than what is known of the locks, so they go by the signal's own stack.
static void record_locks(struct thread *thread, struct delivery *delivery, struct weight weight)
{
    struct lock_uses uses = locks_of_running(thread);
    if (!uses.count || !weight_total(weight) || process_is_paused(&process) ||
        is_in_own_code(thread, delivery))
        return;
    take_stack(thread, delivery);
    for (size_t i = 0; i < uses.count; i++)
        keep(thread, &(struct sample){{.user_ns = weight_total(weight) * uses.items[i].threads},
                                      .lock_use = uses.items[i].use});
}

static void record_clock(struct thread *thread, struct delivery *delivery, enum gmon_clock clock,
                         struct weight weight)
{
    uint64_t clocked_ns = weight.user_ns;
    // The clocks ran on through the runtime's last work, and may have fired because of it.
    if (weight.user_ns) {
        weight.user_ns = less_or_zero(weight.user_ns, thread->guest.unweighed_own_ns);
        thread->guest.unweighed_own_ns = 0;
    }
    if (clock == GMON_CLOCK_TASK && thread->sampling->clocks.batch.source) {
        struct batch_reader reader = {is_off_private_stack, record_clock_copy, delivery};
        weight.user_ns = batch_read(&thread->sampling->clocks.batch, clocked_ns, weight.user_ns, &reader);
        delivery->has_stack = false;
    }
    offer_sample(thread, delivery, clock, weight);
    if (clock == GMON_CLOCK_TASK)
        clocks_adjust(&thread->sampling->clocks);
}

static void receive(void *argument)
{
    struct delivery *delivery = argument;
    struct thread *thread = this_thread;
    if (events_count)
        record_event_copies(delivery);
    control_catch_up();
    if (events_count)
        record_events(thread, delivery);
    struct weight weight;
    enum gmon_clock clock =
        clocks_read(&thread->sampling->clocks, delivery->info, thread->guest.seen_cpu_ns, &weight);
    record_clock(thread, delivery, clock, weight);
    if (process.settings.wall)
        record_locks(thread, delivery, weight);
    if (clock == GMON_CLOCK_TIMER && !thread->ended) {
        thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
        threads_reap_if_due();
        watcher_tick(thread->seen_ns);
    }
    // Samples since the first reading fell in this handler.
    if (events_count)
        events_read(&thread->sampling->events, (uint64_t[RUN_EVENT_LIMIT]){0});
}

void sampler_receive(const siginfo_t *info, const ucontext_t *context)
{
    if (this_sampling())
        guest_run_blocked(receive, &(struct delivery){.info = info, .context = context});
}

void sampler_flush(void)
{
    if (!this_sampling())
        return;
    struct delivery occasion = {0};
    record_event_copies(&occasion);
    batch_flush(&this_thread->sampling->clocks.batch,
                &(struct batch_reader){is_off_private_stack, record_clock_copy, &occasion});
}

void sampler_flush_events(void)
{
    if (!this_sampling() || !events_have_copies(&this_thread->sampling->events) || guest_is_inside() ||
        !process_is_profiled())
        return;
    struct registers here = {0};
    registers_from_here(&here);
    guest_run(record_event_copies, &(struct delivery){.registers = &here});
}
