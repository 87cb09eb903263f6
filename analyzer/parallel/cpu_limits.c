// How many threads this machine lets a program run at once.
#include "analyzer/parallel/speedup.h"
#include "analyzer/util/pair_map.h"

#include <sched.h>

// The first two numbers in a file; 0 for one that is not there, such as the word "max".
struct numbers {
    double first, second;
};

static struct numbers read_numbers(const char *folder, const char *name)
{
    struct numbers numbers = {0};
    AUTO_FREE char *path = concat(folder, name, NULL);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    char line[64], *rest;
    if (file && fgets(line, sizeof line, file)) {
        numbers.first = strtod(line, &rest);
        numbers.second = strtod(rest, NULL);
    }
    return numbers;
}

// In CPUs, from the files of cgroups version 2 or 1; 0 if there is none.
static double quota_in(const char *folder)
{
    struct numbers limit = read_numbers(folder, "/cpu.max");
    if (!limit.second)
        limit = (struct numbers){read_numbers(folder, "/cpu.cfs_quota_us").first,
                                 read_numbers(folder, "/cpu.cfs_period_us").first};
    return limit.first > 0 && limit.second > 0 ? limit.first / limit.second : 0;
}

static double tighter(double a, double b)
{
    return a && b ? MIN(a, b) : a + b;
}

// The groups above the process's own limit it too. In a container, only the topmost may be visible.
static double quota_along(const char *root, const char *mount, char *group)
{
    double quota = 0;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        AUTO_FREE char *folder = concat(root, mount, group, NULL);
        quota = tighter(quota, quota_in(folder));
    }
    return quota;
}

// The lines of /proc/self/cgroup are NUMBER:CONTROLLERS:PATH, and version 2 names no controllers.
static double find_quota(const char *root)
{
    AUTO_FREE char *path = concat(root, "/proc/self/cgroup", NULL), *line = NULL;
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    double quota = 0;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group)
            continue;
        AUTO_FREE char *listed = concat(",", controllers, ",", NULL);
        if (!*controllers || strstr(listed, ",cpu,"))
            quota = tighter(quota,
                            quota_along(root, *controllers ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", group));
    }
    return quota;
}

struct cpu_limits cpu_limits_under(const char *root)
{
    enum { MOST_CPUS = 8192 };
    struct cpu_limits limits = {.quota = find_quota(root)};
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return limits;
    struct pair_map cores = {0};
    for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
            continue;
        AUTO_FREE char *folder = xasprintf("%s/sys/devices/system/cpu/cpu%u/topology", root, cpu);
        // A core goes by the first of its hyperthreads.
        uint64_t core =
            access(folder, F_OK) == 0 ? (uint64_t)read_numbers(folder, "/thread_siblings_list").first : cpu;
        pair_map_intern(&cores, core, 0, 0);
        limits.allowed++;
    }
    limits.cores = cores.count;
    pair_map_free(&cores);
    return limits;
}

struct cpu_limits cpu_limits_here(void)
{
    return cpu_limits_under("");
}
