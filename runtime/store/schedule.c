// When checkpoints are due, and the requests that hprof run leaves in the store.
#include "base/sys.h"
#include "runtime/store/store.h"

enum { FIRST_PAUSE_NS = 50000000 };
// A pause lasts at least so many times as long as the last save took. A timeline grows without bound, and
// each save writes all of it.
enum { OUTSIDE_COST_SHARE = 3, INSIDE_COST_SHARE = 10, TIMELINE_COST_SHARE = 50 };

static uint64_t pause_after_cost(const struct process *subject, uint64_t pause_ns, uint64_t cost_ns,
                                 uint64_t share)
{
    uint64_t least_ns = cost_ns * (subject->settings.timeline ? TIMELINE_COST_SHARE : share);
    return pause_ns > least_ns ? pause_ns : least_ns;
}

// Checkpoints come early, so that one that fails or is late is made up for within the interval. The first
// pauses are short, so that a program that is killed early has a profile too.
static uint64_t usual_pause_ns(const struct process *subject, uint64_t now_ns)
{
    uint64_t age_ns = less_or_zero(now_ns, subject->start_ns);
    return smaller(3 * age_ns > FIRST_PAUSE_NS ? 3 * age_ns : FIRST_PAUSE_NS,
                   subject->settings.checkpoint_ms * NS_PER_MS * 3 / 5);
}

uint64_t store_next_checkpoint_ns(const struct store *store, uint64_t now_ns, uint64_t last_cost_ns)
{
    const struct process *subject = store->process;
    if (!subject->settings.checkpoint_ms)
        return UINT64_MAX;
    return now_ns +
           pause_after_cost(subject, usual_pause_ns(subject, now_ns), last_cost_ns, OUTSIDE_COST_SHARE);
}

// The program stands still while it saves, so it must get on between saves however slow they are.
bool store_checkpoint_is_overdue(const struct store *store, uint64_t now_ns)
{
    const struct process *subject = store->process;
    uint64_t last_ns = store->saved.last_ns ?: subject->start_ns, cost_ns = store->saved.cost_ns;
    uint64_t interval_ns = subject->settings.checkpoint_ms * NS_PER_MS;
    uint64_t pause_ns = subject->is_observed ? interval_ns * 9 / 10 : usual_pause_ns(subject, last_ns);
    return interval_ns &&
           now_ns >= last_ns + 2 * cost_ns + pause_after_cost(subject, pause_ns, cost_ns, INSIDE_COST_SHARE);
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
