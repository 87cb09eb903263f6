#include "runtime/control/control.h"
#include "base/sys.h"
#include "runtime/control/sources.h"
#include "runtime/control/threads.h"
#include "runtime/sources/blocks/blocks.h"
#include "runtime/sources/heap/heap.h"

#include <unistd.h>

enum { PATIENCE_MS = 5000 };

static atomic_bool burst_is_owed;
static atomic_int unloaders;
static THREAD_LOCAL int own_unloadings;

void control_start(void)
{
    uint64_t end_ns = process.settings.delay_ms && !process.settings.paused
                          ? run_delay_end_ns(&process.settings, environ)
                          : 0;
    if (end_ns && end_ns > sys_clock_ns(CLOCK_MONOTONIC))
        store.delay_end_ns = end_ns;
    if (process.settings.paused || store.delay_end_ns) {
        burst_is_owed = true;
        process.early_ns = 0;
        process_pause(&process, true, sys_clock_ns(CLOCK_MONOTONIC));
    }
}

static enum arcs_state wanted_state(void)
{
    if (store_has_requests(&store))
        return ARCS_ASK;
    return process_is_paused(&process) ? ARCS_OFF : unloaders ? ARCS_ASK : ARCS_ON;
}

// Of several threads that get here at once, the last to write has seen what all of them changed.
void control_switch_hooks(void)
{
    enum arcs_state state;
    do
        arcs_set_state(state = wanted_state());
    while (state != wanted_state());
    blocks_follow_pause();
}

static void record_from(bool on, uint64_t now_ns)
{
    store.delay_end_ns = 0;
    if (on && atomic_exchange(&burst_is_owed, false))
        clocks_start_burst();
    process_pause(&process, !on, now_ns);
}

void control_record(bool on)
{
    record_from(on, sys_clock_ns(CLOCK_MONOTONIC));
    control_switch_hooks();
}

static void end_delay_if_due(void)
{
    uint64_t end_ns = store.delay_end_ns;
    if (end_ns && sys_clock_ns(CLOCK_MONOTONIC) >= end_ns &&
        atomic_compare_exchange_strong(&store.delay_end_ns, &end_ns, 0)) {
        record_from(true, end_ns);
        control_switch_hooks();
    }
}

// Other threads wait here, so that none counts a call that the reset then takes away.
static void serve_requests(void)
{
    if (!lock_take(&store.lock, PATIENCE_MS))
        return;
    bool was_paused = process_is_paused(&process);
    if (store.asked.reset_ns != store.served.reset_ns) {
        threads_reap();
        sources_reset();
    }
    store_serve_requests(&store);
    if (was_paused && !process_is_paused(&process) && atomic_exchange(&burst_is_owed, false))
        clocks_start_burst();
    lock_release(&store.lock);
    control_switch_hooks();
}

void control_catch_up(void)
{
    if (store_has_requests(&store))
        serve_requests();
    end_delay_if_due();
}

static void catch_up_for_hook(void *unused)
{
    (void)unused;
    control_catch_up();
    control_switch_hooks();
}

// hprof run also sets this state to have the end of a delay noticed.
bool arcs_ask(void)
{
    if ((!unloaders || store_has_requests(&store) || store.delay_end_ns) && process_is_profiled())
        guest_run(catch_up_for_hook, NULL);
    return !process_is_paused(&process);
}

bool control_reset(void)
{
    if (!lock_take(&store.lock, PATIENCE_MS))
        return false;
    threads_reap();
    sources_reset();
    store_forget(&store, sys_clock_ns(CLOCK_MONOTONIC));
    lock_release(&store.lock);
    return true;
}

void control_begin_unloading(void)
{
    copies_before_dlclose();
    own_unloadings++;
    unloaders++;
    control_switch_hooks();
}

static bool may_be_gone(const struct arc_names *names)
{
    return modules_may_be_unloaded(frame_address(names->hook).module) ||
           modules_may_be_unloaded(frame_address(names->site).module) ||
           modules_may_be_unloaded(frame_address(names->function).module);
}

void control_end_unloading(void)
{
    if (lock_take(&store.lock, PATIENCE_MS)) {
        for (struct thread *thread = store.first_thread; thread; thread = thread->next)
            arcs_retire(&thread->arcs, may_be_gone);
        lock_release(&store.lock);
    }
    own_unloadings--;
    unloaders--;
    control_switch_hooks();
    copies_after_dlclose();
    heap_after_dlclose();
}

void control_after_fork(void)
{
    unloaders = own_unloadings;
    control_catch_up();
    control_switch_hooks();
}
