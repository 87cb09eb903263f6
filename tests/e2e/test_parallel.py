"""hprof scale --threads on real programs, and spinning in reports. test_speedup_arithmetic.py has the exact sums."""
import json
import os
import resource
import time
import unittest

import harness
from harness import HPROF

MPIRUN = "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n"
# With other tests beside them they would only skip.
alone_only = unittest.skipUnless(os.environ.get("HPROF_TEST_ALONE") == "1", "needs two idle CPUs: set HPROF_TEST_ALONE=1")
FIRST_LOSSES = {
    "serial": ("serial", "prepare"),
    "imbalance": ("imbalance", "shade_rows"),
    "lock": ("lock", "update_table"),
    "spin": ("spinning", "spin_lock"),
    "redundant": ("more-work", "shade_rows"),
}


def others_cpu_seconds():
    """What the machine has spent, or had stolen, less what this test's children have used."""
    with open("/proc/stat") as stat:
        user, nice, system, _, _, irq, softirq, steal = map(int, stat.readline().split()[1:9])
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK") - children.ru_utime - children.ru_stime


class Case(harness.Case):
    def scale(self, *command, threads="1,2", runs=1, wrapper=(), **options):
        words = *wrapper, HPROF, "scale", "--threads", threads, f"--repeat={runs}", "--format=json", "--", *command
        result = json.loads(self.command(*words, **options).stdout)
        self.assertAlmostEqual(sum(loss["seconds"] for loss in result["losses"]), result["lost_seconds"])
        self.assertAlmostEqual(result["lost_seconds"], result["threads"][-1] * result["elapsed_seconds"][-1] - result["elapsed_seconds"][0])
        return result

    def build_mpi(self):
        harness.require("mpicc", MPIRUN[0])
        return self.build("parallel/mpi.c", cc="mpicc", way="run")


class AnyMachine(Case):
    def test_threads_on_one_cpu_lack_a_cpu(self):
        harness.require("taskset")
        wrapper = "taskset", "-c", min(os.sched_getaffinity(0))
        result = self.scale(self.build("parallel/posix.c", way="run"), "even", "{p}", threads="1,4", wrapper=wrapper)
        self.assertEqual((result["losses"][0]["cause"], result["losses"][0]["function"]), ("no-cpu", "shade_rows"))
        self.assertIn("4 threads share 1 CPU", result["warnings"][0])

    def test_the_count_reaches_the_command_and_openmp(self):
        result = self.scale("sh", "-c", "echo {p}{p} $OMP_NUM_THREADS >>seen", threads="3,1", runs=2)
        self.assertEqual((self.dir / "seen").read_text(), "11 1\n33 3\n" * 2)
        self.assertIn("started no more threads", " ".join(result["warnings"]))
        self.assertLess(result["counts"][1]["speedup_low"], result["speedup"][1])

    def test_a_count_that_fails_is_left_out(self):
        result = self.scale("sh", "-c", "test {p} -lt 3", threads="1,2,3")
        self.assertEqual(result["threads"], [1, 2])
        self.assertIn("at p = 3 the program exited with status 1", result["warnings"][0])


class Spinning(Case):
    def assert_spins(self, name, caller, *command, env=None):
        """The caller has the spinning under it, but not as its own time, and no advice is given on either."""
        self.hprof("run", *command, env=env)
        files = sorted(self.dir.glob("gmon.out.*")) or ["gmon.out"]
        profile = self.profile("--fold", *files)
        spinning = profile.function(name)["self_seconds"]
        self.assertGreater(spinning, 0.02)
        self.assertGreater(profile.arc(caller, name)["seconds"], spinning / 10)
        self.assertLess(profile.function(caller)["self_seconds"], spinning / 2)
        report = self.hprof(*files).stdout
        self.assertIn("of the time is spinning", report)
        self.assertNotIn("Amdahl", report)

    def test_libgomp(self):
        env = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "active"}
        self.assert_spins("[spinning in libgomp]", "render", self.build("parallel/openmp.c", flags=["-fopenmp"], way="run"), "imbalance", env=env)

    @harness.full_only
    def test_libomp(self):
        program = self.build("parallel/openmp.c", flags=["-fopenmp"], way="run", cc="clang")
        self.assert_spins("[spinning in libomp]", "render", program, "imbalance", env={"OMP_NUM_THREADS": 2, "KMP_USE_YIELD": 0})

    @harness.full_only
    def test_mpi(self):
        self.assert_spins("[spinning in MPI]", "main", *MPIRUN, 2, "--mca", "mpi_yield_when_idle", 0, self.build_mpi(), "imbalance")

    @harness.full_only
    def test_tbb(self):
        if not os.path.exists("/usr/include/tbb"):
            self.skipTest("TBB is not installed")
        self.execute(self.build("parallel/tbb.cc", flags=["-ltbb"], way="run", hooks=()))
        self.assertGreater(self.profile().function("[spinning in TBB]")["self_seconds"], 0)

    def test_a_spin_lock_spins_only_when_it_is_taken(self):
        program = self.build("parallel/posix.c", way="run")
        self.execute(program, "spinlock", 2)
        self.assertGreater(self.profile("--fold").arc("update_row", "[spinning for a lock]")["seconds"], 0.02)
        self.write("alone.c", """#include <pthread.h>
            int main(void) { pthread_spinlock_t lock; pthread_spin_init(&lock, 0);
                for (int i = 0; i < 10000000; i++) { pthread_spin_lock(&lock); pthread_spin_unlock(&lock); } }""")
        self.execute(self.build("alone.c", way="run"))
        self.assertEqual(self.profile().rows("[spinning for a lock]"), [])


@alone_only
class TwoIdleCpus(Case):
    def scale_on_idle_machine(self, *command, **options):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("there is only one CPU")
        before, start = others_cpu_seconds(), time.monotonic()
        result = self.scale(*command, **options)
        if others_cpu_seconds() - before > 0.1 * (time.monotonic() - start):
            self.skipTest("the machine was busy")
        return result

    def assert_first_losses(self, command, expected, **options):
        for mode, first in expected.items():
            with self.subTest(mode):
                losses = self.scale_on_idle_machine(*(mode if word == "MODE" else word for word in command), **options)["losses"]
                # Even on an idle machine, the kernel can leave two new threads on one CPU for a while.
                loss = next(loss for loss in losses if loss["cause"] != "no-cpu")
                self.assertEqual((loss["cause"], loss["function"]), first, losses)
                self.assertTrue(loss["line"])

    def test_posix_threads_without_root_or_perf_event(self):
        expected = {**FIRST_LOSSES, "spinlock": ("spinning", "update_row"), "input": ("serial", "load_input")}
        self.assert_first_losses([self.build("parallel/posix.c", way="run"), "MODE", "{p}"], expected,
                                 wrapper=[self.without_perf()], **self.unprivileged())

    def test_openmp_with_gcc(self):
        program = self.build("parallel/openmp.c", flags=["-fopenmp"], way="run")
        self.assert_first_losses([program, "MODE"], {**FIRST_LOSSES, "steps": ("serial", "prepare")}, env={"OMP_PROC_BIND": "true"})

    def test_openmp_with_clang(self):
        program = self.build("parallel/openmp.c", flags=["-fopenmp"], way="run", cc="clang")
        self.assert_first_losses([program, "MODE"], FIRST_LOSSES, env={"OMP_PROC_BIND": "true"})

    def test_mpi(self):
        expected = {"imbalance": ("imbalance", "shade_rows"), "messages": ("communication", "exchange")}
        self.assert_first_losses([*MPIRUN, "{p}", self.build_mpi(), "MODE"], expected)
