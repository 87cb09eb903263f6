#include "runtime/sampler.h"
#include "base/sys.h"
#include "runtime/cpu.h"
#include "runtime/guest.h"
#include "runtime/modules.h"
#include "runtime/process.h"
#include "runtime/rewrite/stubs.h"
#include "runtime/save/checkpoint.h"
#include "runtime/store/store.h"

// Signals are skipped, and their weight carried over, to keep walking under 1 part in so many of the time.
enum { STEADY_SHARE = 50, HURRIED_SHARE = 10, LONGEST_SKIP_NS = 25000000 };

struct delivery {
    const siginfo_t *info;
    const ucontext_t *context;
};

// The average moves slowly on purpose. If one deep stack lengthened the very next skip, that time would go to
// whatever follows deep stacks.
static void note_cost(struct thread *thread, uint64_t cost_ns)
{
    thread->walk_cost_ns += cost_ns / 16 - thread->walk_cost_ns / 16;
}

static void record_stack(struct thread *thread, const ucontext_t *context, struct weight weight)
{
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (walk_stack(context, &thread->bounds, &thread->stack))
        note_cost(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    if (!queue_put(&thread->queue, &thread->stack, weight)) {
        weight_add(&thread->record.tally.aside[ASIDE_LOST], weight);
        thread->record.tally.lost_samples++;
    }
    if (lock_try(&store.lock, thread->tid)) {
        store_collect_samples(thread);
        lock_release(&store.lock);
    }
}

static bool is_own_code(uintptr_t address)
{
    return modules_is_runtime_code(address) || stubs_find(address);
}

static void record_sample(struct thread *thread, const ucontext_t *context, struct weight weight)
{
    struct tally *tally = &thread->record.tally;
    tally->samples++;
    tally->system_samples += weight.system_ns > 0;
    if (process.paused)
        weight_add(&tally->aside[ASIDE_PAUSED], weight);
    else if (is_own_code(cpu_register(context, CPU_PC)))
        weight_add(&tally->aside[ASIDE_OWN], weight);
    else
        record_stack(thread, context, weight);
}

static void receive(void *argument)
{
    const struct delivery *delivery = argument;
    struct thread *thread = this_thread;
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
    uint64_t worth_ns = thread->walk_cost_ns * (clocks_are_hurried() ? HURRIED_SHARE : STEADY_SHARE);
    if (weight_total(weight) && weight_total(*due) >= smaller(worth_ns, LONGEST_SKIP_NS)) {
        record_sample(thread, delivery->context, *due);
        *due = (struct weight){0, 0};
    }
    if (clock == GMON_CLOCK_TIMER && !thread->ended) {
        thread->seen_ns = sys_clock_ns(CLOCK_MONOTONIC);
        store_reap();
        checkpoint_tick(thread->seen_ns);
    }
}

void sampler_receive(const siginfo_t *info, const ucontext_t *context)
{
    if (this_thread)
        guest_run_in_handler(receive, &(struct delivery){info, context});
}
