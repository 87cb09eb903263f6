// Prints what this machine lets this user measure, one name on a line. Tests skip by this and never by what
// hprof says, or a fault in hprof would pass as a skip.
#include "runtime/workload.h"

#include <linux/perf_event.h>
#include <sys/prctl.h>

static const struct event {
    const char *name;
    unsigned type, config;
    bool in_kernel;
} events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false},
    {"task-clock:k", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, false},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, true},
};

// Some virtual machines offer hardware counters that stay at 0.
static bool can_sample(const struct event *event)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = event->type,
        .config = event->config,
        .sample_period = 1000000,
        .exclude_kernel = !event->in_kernel,
        .exclude_hv = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (fd < 0)
        return false;
    SPIN(100000);
    unsigned long long count;
    bool is_read = read(fd, &count, sizeof count) == sizeof count;
    close(fd);
    return is_read && (count || event->type != PERF_TYPE_HARDWARE);
}

static bool read_of_parent(const char *name, char *line, int size)
{
    char path[100];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", getppid(), getppid(), name);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool is_read = fgets(line, size, file);
    fclose(file);
    return is_read;
}

// Whether a child that its parent has admitted sees the parent's registers and the scheduler's account of it.
static bool can_watch_waits(void)
{
    prctl(PR_SET_PTRACER, getpid()); // This covers descendants.
    pid_t child = fork();
    if (child == 0) {
        char line[300];
        _exit(!read_of_parent("syscall", line, sizeof line) ||
              !read_of_parent("schedstat", line, sizeof line) || strcmp(line, "0 0 0\n") == 0);
    }
    return status_of(child) == 0;
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (can_sample(&events[i]))
            puts(events[i].name);
    if (can_watch_waits())
        puts("waits");
    return 0;
}
