#include "runtime/sources/clock/perf.h"
#include "base/event_open.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/process.h"
#include "runtime/sources/events/events.h"

#include <errno.h>

static atomic_bool is_refused; // By this machine or these permissions, and so for good.

struct request {
    struct perf_clock clock;
    int tid, signal;
};

static long open_and_map(void *argument)
{
    struct request *request = argument;
    struct event event = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};
    struct perf_event_attr attr = {.sample_period = request->clock.period_ns, .exclude_kernel = 1};
    if (process.settings.frequency || process.settings.period || process.settings.events)
        ring_ask_for_records(&attr);
    long fd = event_open(&event, (struct event_target){.tid = request->tid, .cpu = -1}, &attr);
    if (fd < 0 && fd != -EMFILE && fd != -ENFILE && fd != -ENOMEM)
        is_refused = true;
    return fd < 0 ? fd : ring_attach(&request->clock.ring, fd, &attr, request->tid, request->signal);
}

bool perf_clock_open(struct perf_clock *clock, uint64_t period_ns, int tid, int signal)
{
    struct request request = {{.period_ns = period_ns}, tid, signal};
    if (is_refused || descriptors_lend(open_and_map, &request) != 0)
        return false;
    *clock = request.clock;
    return true;
}

uint64_t perf_clock_read(struct perf_clock *clock)
{
    if (!ring_has_records(&clock->ring))
        return 1;
    struct ring_news news = ring_read(&clock->ring);
    events_note_clock(&news);
    return news.samples;
}
