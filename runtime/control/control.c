#include "runtime/control/control.h"
#include "base/sys.h"
#include "runtime/core/process.h"
#include "runtime/store/store.h"

#include <unistd.h>

enum { PATIENCE_MS = 5000 };

static _Atomic uint64_t delay_end_ns;
static atomic_bool burst_is_owed;

void control_start(void)
{
    uint64_t end_ns = process.settings.delay_ms && !process.settings.paused
                          ? run_delay_end_ns(&process.settings, environ)
                          : 0;
    if (end_ns && end_ns > sys_clock_ns(CLOCK_MONOTONIC))
        delay_end_ns = end_ns;
    if (process.settings.paused || delay_end_ns) {
        burst_is_owed = true;
        process_pause(true);
    }
}

void control_record(bool on)
{
    delay_end_ns = 0;
    if (on && atomic_exchange(&burst_is_owed, false))
        clocks_start_burst();
    process_pause(!on);
}

uint64_t control_delay_end_ns(void)
{
    return delay_end_ns;
}

void control_end_delay_if_due(void)
{
    uint64_t end_ns = delay_end_ns;
    if (end_ns && sys_clock_ns(CLOCK_MONOTONIC) >= end_ns &&
        atomic_compare_exchange_strong(&delay_end_ns, &end_ns, 0))
        control_record(true);
}

bool control_reset(void)
{
    if (!lock_take(&store.lock, PATIENCE_MS))
        return false;
    process_restart_times();
    store_forget();
    regions_forget();
    events_forget();
    arcs_lost = 0;
    clocks_start_burst();
    lock_release(&store.lock);
    return true;
}
