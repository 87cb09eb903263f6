#include "runtime/sources/clock/perf.h"
#include "base/event_open.h"
#include "base/sys.h"
#include "runtime/core/descriptors.h"
#include "runtime/core/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

enum { NOMINAL_CYCLES_PER_NS = 3 };

// What this machine and these permissions have not refused yet.
static atomic_uint best_allowed = GMON_CLOCK_CYCLES;

struct request {
    struct perf_clock clock;
    int tid, signal;
};

// One cycle is not the same time on two kinds of core, and an event would count on only one of them.
static bool has_two_kinds_of_core(void)
{
    return SYS(faccessat, AT_FDCWD, "/sys/bus/event_source/devices/cpu_atom", F_OK) == 0;
}

static long open_event(const struct request *request, struct perf_event_attr *attr)
{
    bool cycles = request->clock.source == GMON_CLOCK_CYCLES;
    if (cycles && has_two_kinds_of_core())
        return -EOPNOTSUPP;
    struct event event = {.type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
                          .config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_TASK_CLOCK};
    // User mode only, so that no signal is raised inside a system call.
    *attr = (struct perf_event_attr){.sample_period =
                                         request->clock.period_ns * (cycles ? NOMINAL_CYCLES_PER_NS : 1),
                                     .exclude_kernel = 1};
    if (process.settings.frequency || process.settings.period || process.settings.events)
        ring_ask_for_records(attr);
    return event_open(&event, (struct event_target){.tid = request->tid, .cpu = -1}, attr);
}

static long open_and_map(void *argument)
{
    struct request *request = argument;
    struct perf_event_attr attr = {0};
    long fd = -ENOENT;
    for (; request->clock.source < GMON_CLOCK_TIMER; request->clock.source++) {
        fd = open_event(request, &attr);
        if (fd >= 0 || fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM)
            break;
        best_allowed = request->clock.source + 1;
    }
    return fd < 0 ? fd : ring_attach(&request->clock.ring, fd, &attr, request->tid, request->signal);
}

bool perf_clock_open(struct perf_clock *clock, enum gmon_clock best, uint64_t period_ns, int tid, int signal)
{
    enum gmon_clock allowed = best_allowed;
    struct request request = {
        {.source = best > allowed ? best : allowed, .period_ns = period_ns}, tid, signal};
    if (request.clock.source >= GMON_CLOCK_TIMER || descriptors_lend(open_and_map, &request) != 0)
        return false;
    *clock = request.clock;
    return true;
}

void perf_clock_close(struct perf_clock *clock)
{
    if (clock->source != GMON_CLOCK_NONE)
        ring_close(&clock->ring);
    clock->source = GMON_CLOCK_NONE;
}
