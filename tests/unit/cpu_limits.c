// How many CPUs a program may use, from made-up files of /proc and /sys.
#include "analyzer/parallel/speedup.h"

#include <ftw.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

#include <cmocka.h>

static int make_root(void **state)
{
    *state = concat(choose_tmpdir(), "hprof-test-XXXXXX", NULL);
    return !mkdtemp(*state);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    AUTO_FREE char *root = *state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *root, const char *name, const char *text)
{
    AUTO_FREE char *path = concat(root, name, NULL);
    for (char *slash = path + strlen(root) + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    AUTO_FCLOSE FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
}

static void without_files_only_the_affinity_counts(void **state)
{
    struct cpu_limits limits = cpu_limits_under(*state);
    assert_true(limits.allowed >= 1 && limits.cores == limits.allowed && limits.quota == 0);
}

static void the_tightest_quota_of_version_2_counts(void **state)
{
    put(*state, "/proc/self/cgroup", "0::/jobs/17/step\n");
    put(*state, "/sys/fs/cgroup/jobs/17/step/cpu.max", "max 100000\n");
    assert_true(cpu_limits_under(*state).quota == 0);
    put(*state, "/sys/fs/cgroup/jobs/17/cpu.max", "400000 100000\n");
    put(*state, "/sys/fs/cgroup/cpu.max", "50000 100000\n");
    assert_true(cpu_limits_usable(cpu_limits_under(*state)) == 0.5);
}

static void version_1_has_its_own_files(void **state)
{
    put(*state, "/proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/abc\n");
    put(*state, "/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put(*state, "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_true(cpu_limits_under(*state).quota == 0);
    put(*state, "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    assert_true(cpu_limits_under(*state).quota == 1.5);
}

static void hyperthreads_count_as_one_core(void **state)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        AUTO_FREE char *name = xasprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        if (CPU_ISSET(cpu, &allowed))
            put(*state, name, "0-1023\n");
    }
    struct cpu_limits limits = cpu_limits_under(*state);
    assert_int_equal(limits.allowed, CPU_COUNT(&allowed));
    assert_int_equal(limits.cores, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(without_files_only_the_affinity_counts, make_root, remove_root),
        cmocka_unit_test_setup_teardown(the_tightest_quota_of_version_2_counts, make_root, remove_root),
        cmocka_unit_test_setup_teardown(version_1_has_its_own_files, make_root, remove_root),
        cmocka_unit_test_setup_teardown(hyperthreads_count_as_one_core, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
