// Exits with 0 if this user may sample with the perf event named: cycles or task-clock.
#include "workload.h"

#include <linux/perf_event.h>

int main(int argc, char **argv)
{
    bool cycles = argc > 1 && strcmp(argv[1], "cycles") == 0;
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0;
}
