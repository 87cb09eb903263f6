#include "runtime/control/sampler.h"
#include "base/sys.h"
#include "runtime/control/checkpoint.h"
#include "runtime/control/control.h"
#include "runtime/core/cpu.h"
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/sources/clock/batch.h"
#include "runtime/sources/rewrite/stubs.h"
#include "runtime/store/store.h"

// Signals are skipped, and their weight carried over, to keep walking under 1 part in so many of the time.
enum { STEADY_SHARE = 50, HURRIED_SHARE = 10, ASKED_SHARE = 3, LONGEST_SKIP_NS = 25000000 };

struct delivery {
    const siginfo_t *info;
    const ucontext_t *context;
    bool has_stack; // The thread's `stack` is this signal's.
};

// The average moves slowly on purpose. If one deep stack lengthened the very next skip, that time would go to
// whatever follows deep stacks.
static void note_cost(struct thread *thread, uint64_t cost_ns)
{
    thread->walk_cost_ns += cost_ns / 16 - thread->walk_cost_ns / 16;
}

static void take_stack(struct thread *thread, struct delivery *delivery)
{
    if (delivery->has_stack)
        return;
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (walk_stack(delivery->context, &thread->bounds, &thread->stack))
        note_cost(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    regions_push_frames(&thread->regions, &thread->stack);
    delivery->has_stack = true;
}

static void keep(struct thread *thread, const struct sample *sample)
{
    if (!queue_put(&thread->queue, &thread->stack, sample)) {
        if (sample->source == SOURCE_CLOCK)
            weight_add(&thread->record.tally.aside[ASIDE_LOST], sample->weight);
        thread->record.tally.lost_samples++;
    }
    if (lock_try(&store.lock, thread->tid)) {
        store_collect_samples(thread);
        lock_release(&store.lock);
    }
}

static void record_stack(struct thread *thread, struct delivery *delivery, uint32_t source,
                         struct weight weight)
{
    struct sample sample = {weight, .cpu = -1, .source = source};
    if (process.settings.timeline) {
        sample.time_ns = sys_clock_ns(CLOCK_MONOTONIC);
        SYS(getcpu, &sample.cpu);
    }
    take_stack(thread, delivery);
    keep(thread, &sample);
}

static bool is_own_code(uintptr_t address)
{
    return modules_is_runtime_code(address) || stubs_find(address);
}

static void record_sample(struct thread *thread, struct delivery *delivery, struct weight weight)
{
    struct tally *tally = &thread->record.tally;
    tally->samples++;
    tally->system_samples += weight.system_ns > 0;
    if (process.paused)
        weight_add(&tally->aside[ASIDE_PAUSED], weight);
    else if (is_own_code(cpu_register(delivery->context, CPU_PC)) || thread->regions.is_busy)
        weight_add(&tally->aside[ASIDE_OWN], weight);
    else
        record_stack(thread, delivery, SOURCE_CLOCK, weight);
}

static void record_events(struct thread *thread, struct delivery *delivery)
{
    uint64_t counts[RUN_EVENT_LIMIT];
    if (!events_read(&thread->events, counts) || process.paused ||
        is_own_code(cpu_register(delivery->context, CPU_PC)))
        return;
    for (uint32_t i = 0; i < events_count; i++)
        if (counts[i])
            record_stack(thread, delivery, i, (struct weight){.user_ns = counts[i]});
}

// False if the stack is too deep for copies, which also end at the first page that was never touched.
static bool record_copy(const struct batch_sample *copied)
{
    struct thread *thread = this_thread;
    struct tally *tally = &thread->record.tally;
    struct sample sample = {{.user_ns = clocks_period_ns()}, copied->time_ns, copied->cpu, SOURCE_CLOCK};
    // Work on the private stack is timed, not sampled.
    if (copied->stack.registers[CPU_SP] - (uintptr_t)thread->private_stack <= sizeof thread->private_stack)
        return true;
    tally->samples++;
    tally->user_ns_by_clock[GMON_CLOCK_TASK] += sample.weight.user_ns;
    bool is_on_signal_stack =
        copied->stack.registers[CPU_SP] - (uintptr_t)thread->signal_stack < sizeof thread->signal_stack;
    if (is_on_signal_stack || is_own_code(copied->stack.registers[CPU_PC])) {
        weight_add(&tally->aside[ASIDE_OWN], sample.weight);
        return true;
    }
    bool fits = walk_copy(&copied->stack, &thread->stack) ||
                copied->stack.registers[CPU_SP] + copied->stack.size >= thread->bounds.high;
    keep(thread, &sample);
    return fits;
}

static void receive(void *argument)
{
    struct delivery *delivery = argument;
    struct thread *thread = this_thread;
    if (thread->clocks.batch.head && !batch_read(&thread->clocks.batch, record_copy))
        clocks_end_batches(&thread->clocks);
    if (process.paused)
        control_end_delay_if_due();
    if (events_count)
        record_events(thread, delivery);
    struct weight weight;
    enum gmon_clock clock = clocks_read(&thread->clocks, delivery->info, thread->seen_cpu_ns, &weight);
    // The clocks ran on through the runtime's last work, and may have fired because of it.
    if (weight.user_ns) {
        weight.user_ns = less_or_zero(weight.user_ns, thread->unweighed_own_ns);
        thread->unweighed_own_ns = 0;
    }
    thread->record.tally.user_ns_by_clock[clock] += weight.user_ns;

    struct weight *due = &thread->skipped[clock != GMON_CLOCK_TIMER];
    weight_add(due, weight);
    uint64_t worth_ns = thread->walk_cost_ns * (process.frequency      ? ASKED_SHARE
                                                : clocks_are_hurried() ? HURRIED_SHARE
                                                                       : STEADY_SHARE);
    if (weight_total(weight) && weight_total(*due) >= smaller(worth_ns, LONGEST_SKIP_NS)) {
        record_sample(thread, delivery, *due);
        *due = (struct weight){0, 0};
    }
    if (clock == GMON_CLOCK_TIMER && !thread->ended) {
        thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
        store_reap();
        checkpoint_tick(thread->seen_ns);
    }
    // Samples since the first reading fell in this handler.
    if (events_count)
        events_read(&thread->events, (uint64_t[RUN_EVENT_LIMIT]){0});
}

void sampler_receive(const siginfo_t *info, const ucontext_t *context)
{
    if (this_thread)
        guest_run_in_handler(receive, &(struct delivery){info, context, false});
}
