// event_open.h: the one way to open an event, and to say why the kernel would not. Signal-safe.
#pragma once
#include "base/event.h"

#include <linux/perf_event.h>

enum { EVENT_CORE_KIND_LIMIT = 4, EVENT_PARANOID_UNKNOWN = -100 };

// On a CPU with several kinds of core, a hardware event counts on one kind only: open it once for each.
struct event_core_kind {
    char name[32]; // "cpu_atom"
    uint32_t pmu;
};

struct event_target {
    int tid;                            // 0: the calling thread. -1: whatever runs on `cpu`.
    int cpu;                            // -1: wherever `tid` runs.
    const struct event_core_kind *kind; // Or NULL. Ignored for software events.
};

// How many kinds of core have counters of their own; 0 where all are alike. The one test for that.
size_t event_core_kinds(struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT]);

// Returns a close-on-exec descriptor, or -errno. `attr` says how to count or sample; its size, type, config
// and exclusions are filled in here. If it comes with exclude_kernel set, kernel mode is left out whatever
// the event's name asks, and afterwards exclude_kernel tells whether it was. An event that could then count
// nothing is refused, with -EDOM unless permission was the cause.
long event_open(const struct event *event, struct event_target target, struct perf_event_attr *attr);

// Some hypervisors offer counters that open and then count nothing. This tries one on the calling thread, and
// returns a phrase like event_refusal's if that is so here. Otherwise, and if it cannot tell, NULL.
const char *event_check_counter(const struct event *event);
// That phrase, and two more that several callers give.
extern const char event_dead_counter[], event_mixed_cores[], event_no_locked_memory[];

// Why event_open returned `result` for this target, with the remedy if there is one. A static phrase that
// starts in lower case and has no full stop.
const char *event_refusal(const struct event *event, struct event_target target, long result);
// The same, given the value of kernel.perf_event_paranoid.
const char *event_refusal_at(const struct event *event, struct event_target target, long result,
                             long paranoid);

long event_paranoid(void);        // Or EVENT_PARANOID_UNKNOWN.
long event_max_sample_rate(void); // In Hz; 0 if unknown.
