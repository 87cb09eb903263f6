// When checkpoints are due, and the requests that hprof run leaves in the store.
#include "base/sys.h"
#include "runtime/store/store.h"

enum { FIRST_PAUSE_NS = 50000000, TIMELINE_SHARE = 50 };

// Checkpoints come early, so that one that fails or is late is made up for within the interval. The first
// pauses are short, so that a program that is killed early has a profile too. A timeline grows without bound,
// and each save writes all of it.
uint64_t store_next_checkpoint_ns(const struct store *store, uint64_t now_ns, uint64_t last_cost_ns)
{
    const struct process *subject = store->process;
    uint64_t interval_ns = subject->settings.checkpoint_ms * NS_PER_MS;
    uint64_t age_ns = less_or_zero(now_ns, subject->start_ns);
    uint64_t pause_ns =
        smaller(3 * age_ns > FIRST_PAUSE_NS ? 3 * age_ns : FIRST_PAUSE_NS, interval_ns * 3 / 5);
    pause_ns += subject->settings.timeline ? TIMELINE_SHARE * last_cost_ns : 0;
    return interval_ns ? now_ns + pause_ns : UINT64_MAX;
}

bool store_checkpoint_is_overdue(const struct store *store, uint64_t now_ns)
{
    const struct process *subject = store->process;
    uint64_t last_ns = store->saved.last_ns ?: subject->start_ns;
    if (!subject->is_observed)
        return now_ns >= store_next_checkpoint_ns(store, last_ns, store->saved.cost_ns);
    uint64_t interval_ns = subject->settings.checkpoint_ms * NS_PER_MS;
    uint64_t extra_ns = subject->settings.timeline ? 2 * store->saved.cost_ns * TIMELINE_SHARE : 0;
    return interval_ns && now_ns >= last_ns + interval_ns * 9 / 10 + extra_ns;
}

bool store_has_requests(const struct store *store)
{
    return store->asked.reset_ns != store->served.reset_ns ||
           store->asked.start_ns != store->served.start_ns || store->asked.stop_ns != store->served.stop_ns;
}

// In the order in which they were made; in one request, stop comes before reset, and that before start.
void store_serve_requests(struct store *store)
{
    uint64_t stop_ns = store->asked.stop_ns, reset_ns = store->asked.reset_ns,
             start_ns = store->asked.start_ns;
    uint64_t due[] = {stop_ns != store->served.stop_ns ? stop_ns : UINT64_MAX,
                      reset_ns != store->served.reset_ns ? reset_ns : UINT64_MAX,
                      start_ns != store->served.start_ns ? start_ns : UINT64_MAX};
    enum { STOP, RESET, START };
    for (;;) {
        size_t next = due[RESET] < due[STOP] ? RESET : STOP;
        next = due[START] < due[next] ? START : next;
        if (due[next] == UINT64_MAX)
            break;
        if (next == RESET) {
            store_forget(store, due[next]);
        } else {
            store->delay_end_ns = 0;
            process_pause(store->process, next == STOP, due[next]);
        }
        due[next] = UINT64_MAX;
    }
    store->served.stop_ns = stop_ns;
    store->served.reset_ns = reset_ns;
    store->served.start_ns = start_ns;
}
