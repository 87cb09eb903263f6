#include "runtime/clock/perf.h"
#include "base/sys.h"
#include "runtime/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/mman.h>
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

static long open_event(const struct request *request)
{
    bool cycles = request->clock.source == GMON_CLOCK_CYCLES;
    if (cycles && has_two_kinds_of_core())
        return -EOPNOTSUPP;
    // User mode only, so that no signal is raised inside a system call.
    struct perf_event_attr event = {
        .size = PERF_ATTR_SIZE_VER1,
        .type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = request->clock.period_ns * (cycles ? NOMINAL_CYCLES_PER_NS : 1),
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return SYS(perf_event_open, &event, request->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static long open_and_map(void *argument)
{
    struct request *request = argument;
    long fd = -ENOENT;
    for (; request->clock.source < GMON_CLOCK_TIMER; request->clock.source++) {
        fd = open_event(request);
        if (fd >= 0 || fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM)
            break;
        best_allowed = request->clock.source + 1;
    }
    if (fd < 0)
        return fd;
    struct f_owner_ex owner = {F_OWNER_TID, request->tid};
    long result = -EINVAL;
    if (SYS(fcntl, fd, F_SETOWN_EX, &owner) == 0 && SYS(fcntl, fd, F_SETSIG, request->signal) == 0 &&
        SYS(fcntl, fd, F_SETFL, O_ASYNC) == 0)
        result = SYS(mmap, 0, 1, PROT_READ, MAP_SHARED, fd, 0);
    SYS(close, fd);
    request->clock.page = (void *)result;
    request->clock.fd = (int)fd;
    return sys_failed(result) ? result : 0;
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
        SYS(munmap, clock->page, 1);
    clock->source = GMON_CLOCK_NONE;
}
