// Each clock and counter is tried, because no setting tells what a container or a hypervisor will allow.
#include "analyzer/doctor/doctor.h"
#include "analyzer/record/installation.h"
#include "analyzer/util/text.h"
#include "base/event_open.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>

// NULL if the event works in user mode; else why not. A period asks for sampling, as the runtime does it.
static const char *try_event(const char *name, uint64_t period)
{
    struct event event;
    struct event_target self = {.cpu = -1};
    struct perf_event_attr attr = {.disabled = 1, .exclude_kernel = 1, .sample_period = period};
    if (!event_parse(name, strlen(name), &event))
        return "hprof does not know the event";
    AUTO_CLOSE int fd = (int)event_open(&event, self, &attr);
    if (fd < 0)
        return event_refusal(&event, self, fd);
    void *page = period ? mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) : NULL;
    if (page == MAP_FAILED)
        return "no memory may be locked for the event; raise the limit with ulimit -l";
    if (page)
        munmap(page, 1);
    return NULL;
}

static const char *try_timer(void)
{
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) != 0)
        return errno == EAGAIN ? "no more signals may be pending; raise the limit with ulimit -i"
                               : strerror(errno);
    timer_delete(timer);
    return NULL;
}

// The coarse clock advances once a tick.
static double ticks_per_second(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return round(1e9 / fmax(1e9 * (double)tick.tv_sec + (double)tick.tv_nsec, 1));
}

static void add_clock(struct diagnosis *diagnosis, const char *name, const char *refusal)
{
    diagnosis_add(diagnosis, name, refusal ? FINDING_NOTE : FINDING_OK, NULL, "%s%s",
                  refusal ? "unavailable: " : "available", refusal ? refusal : "");
}

static void examine_clocks(struct diagnosis *diagnosis)
{
    enum { PERIOD = 1000000 };
    struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT];
    const char *cycles = try_event("cycles", PERIOD), *task = try_event("task-clock", PERIOD),
               *timer = try_timer();
    if (!cycles && event_core_kinds(kinds))
        cycles = "a cycle is not the same time on this CPU's two kinds of core";
    if (!cycles || !task)
        diagnosis_add(diagnosis, "clock", FINDING_OK, NULL,
                      "hprof samples with %s, about 1,000 times a CPU second",
                      cycles ? "task-clock" : "cycles");
    else if (!timer)
        diagnosis_add(diagnosis, "clock", FINDING_NOTE, "for a short program: hprof run --repeat 20 ./prog",
                      "hprof samples with the timer, at most once a tick; calls are exact all the same");
    else
        diagnosis_add(diagnosis, "clock", FINDING_PROBLEM, NULL,
                      "no clock works, so hprof can only count calls");
    add_clock(diagnosis, "cycles", cycles);
    add_clock(diagnosis, "task-clock", task);
    add_clock(diagnosis, "timer", timer);
    diagnosis_add(diagnosis, "tick-rate", FINDING_OK, NULL, "%.0f Hz", ticks_per_second());
}

static void examine_counters(struct diagnosis *diagnosis)
{
    static const char *const names[] = {"instructions", "cache-misses", "branch-misses", "page-faults"};
    AUTO_FREE char *working = NULL;
    AUTO_FREE char *refused = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char **list = try_event(names[i], 0) ? &refused : &working;
        *list = reconcat(*list, *list ? *list : "", *list ? ", " : "", names[i], NULL);
    }
    diagnosis_add(diagnosis, "counters", refused ? FINDING_NOTE : FINDING_OK,
                  refused ? "for the reasons, and for all events: hprof list" : NULL, "%s%s%s",
                  working ? working : "none", working && refused ? "; but not " : "",
                  working && refused ? refused : "");
    long paranoid = event_paranoid();
    if (paranoid == EVENT_PARANOID_UNKNOWN)
        return;
    bool denies = paranoid > 2 && !working;
    diagnosis_add(diagnosis, "paranoid", denies ? FINDING_NOTE : FINDING_OK,
                  denies ? "sudo sysctl kernel.perf_event_paranoid=2" : NULL,
                  "kernel.perf_event_paranoid is %ld%s", paranoid,
                  denies ? ", which denies perf_event to users" : "");
}

static void examine_steadiness(struct diagnosis *diagnosis)
{
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    double load = 0;
    getloadavg(&load, 1);
    bool is_busy = load > 0.75 * (double)sysconf(_SC_NPROCESSORS_ONLN);
    diagnosis_add(diagnosis, "load", is_busy ? FINDING_NOTE : FINDING_OK,
                  is_busy ? "compare counts, or record several runs: hprof run --repeat 10 ./prog" : NULL,
                  "%.1f, with %ld usable CPU%s%s", load, cpus, cpus == 1 ? "" : "s",
                  is_busy ? ": the machine is busy, so times will vary" : "");

    char governor[32];
    AUTO_FCLOSE FILE *file = fopen("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "re");
    if (!file || fscanf(file, "%31s", governor) != 1)
        return;
    bool varies = strcmp(governor, "performance") != 0;
    diagnosis_add(diagnosis, "governor", varies ? FINDING_NOTE : FINDING_OK,
                  varies ? "sudo cpupower frequency-set -g performance" : NULL, "%s%s", governor,
                  varies ? ": the CPU's speed follows its load, so short runs vary" : "");
}

static void examine_installation(struct diagnosis *diagnosis)
{
    struct error err;
    AUTO_FREE char *library = installation_find("lib/hprof/libhprof-preload.so", &err);
    AUTO_FREE char *folder = library ? installation_find("lib/hprof/lib", &err) : NULL;
    if (!folder) {
        diagnosis_add(diagnosis, "runtime", FINDING_PROBLEM, NULL, "%s", err.text);
        return;
    }
    diagnosis_add(diagnosis, "runtime", FINDING_OK, NULL, "hprof " HPROF_VERSION ", installed");
    AUTO_FREE char *element = concat(":", folder, ":", NULL);
    AUTO_FREE char *search_path = concat(":", getenv("LIBRARY_PATH") ?: "", ":", NULL);
    if (strstr(search_path, element))
        diagnosis_add(diagnosis, "env", FINDING_OK, NULL, "in this shell, cc -pg links hprof's runtime");
    else
        diagnosis_add(diagnosis, "env", FINDING_NOTE, "eval \"$(hprof env)\"",
                      "in this shell, cc -pg links glibc's profiler; hprof run works with either");
    if (access(".", W_OK) != 0)
        diagnosis_add(diagnosis, "folder", FINDING_PROBLEM, "export HPROF_OUTPUT=/tmp/gmon.out",
                      "gmon.out cannot be written in this folder");
}

void doctor_examine_machine(struct diagnosis *diagnosis)
{
    struct utsname system;
    diagnosis->topic = "machine";
    if (uname(&system) == 0)
        diagnosis_add(diagnosis, "system", FINDING_OK, NULL, "%s %s on %s", system.sysname, system.release,
                      system.machine);
    examine_clocks(diagnosis);
    examine_counters(diagnosis);
    examine_steadiness(diagnosis);
    examine_installation(diagnosis);
}
