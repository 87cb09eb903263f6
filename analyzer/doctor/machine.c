// Counters are tried, because no setting tells what a container or a hypervisor will allow.
#include "analyzer/doctor/clocks.h"
#include "analyzer/record/installation.h"
#include "analyzer/record/preload.h"
#include "analyzer/simulate/request.h"
#include "analyzer/util/text.h"
#include "base/event_open.h"

#include <sched.h>
#include <sys/utsname.h>

static bool counts_in_user_mode(const char *name)
{
    struct event event;
    if (!event_parse(name, strlen(name), &event))
        return false;
    struct perf_event_attr attr = {.disabled = 1, .exclude_kernel = 1};
    AUTO_CLOSE int fd = (int)event_open(&event, (struct event_target){.cpu = -1}, &attr);
    return fd >= 0 && !event_check_counter(&event);
}

static void examine_counters(struct diagnosis *diagnosis)
{
    static const char *const names[] = {"instructions", "cache-misses", "branch-misses", "page-faults"};
    AUTO_FREE char *working = NULL;
    AUTO_FREE char *refused = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char **list = counts_in_user_mode(names[i]) ? &working : &refused;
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

static void examine_simulator(struct diagnosis *diagnosis)
{
    AUTO_FREE char *valgrind = preload_find_program("valgrind");
    if (valgrind)
        diagnosis_add(diagnosis, "simulator", FINDING_OK, NULL,
                      "%s: hprof run --simulate needs no counters for misses", valgrind);
    else
        diagnosis_add(diagnosis, "simulator", FINDING_NOTE, SIMULATION_INSTALL_HINT,
                      "no Valgrind, which hprof run --simulate needs for cache and branch misses");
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
    doctor_examine_clocks(diagnosis);
    examine_counters(diagnosis);
    examine_simulator(diagnosis);
    examine_steadiness(diagnosis);
    examine_installation(diagnosis);
}
