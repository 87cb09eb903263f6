"""The program behaves as it would unprofiled. Its own checks fail the run if it does not."""
import os
import time

import harness
from runtime_case import RuntimeCase

FAST = {"HPROF_FREQUENCY": 10000}
CLOCK_MONOTONIC_COARSE = 6


@harness.across_compilers
class Unnoticed(RuntimeCase):
    def check(self, scenario, *flags, functions=("before", "after"), **options):
        profile = self.record(self.compile("unnoticed.c", *flags), scenario, **options)
        self.assert_calls(profile, **dict.fromkeys(functions, 1))
        self.assert_times(profile, *functions)

    def test_no_wait_is_interrupted(self):
        # A hardware counter's late interrupt is the one known exception.
        self.clock = self.clock or "task-clock"
        # The waits are system time, which is sampled only at the kernel's tick.
        self.sample_rate = 1 / time.clock_getres(CLOCK_MONOTONIC_COARSE)
        self.check("waits", functions=["after"], env={**FAST, "WORK_SCALE": 3}, quiet=False)

    def test_errno_is_kept(self):
        self.check("keeps_errno", functions=["keeps_errno"], env=FAST)

    @harness.full_only
    def test_no_deadlock_with_malloc_or_the_loader(self):
        profile = self.record(self.compile("unnoticed.c"), "locks", env={**FAST, "WORK_SCALE": 3 if self.clock else 1})
        self.assert_calls(profile, take_locks=3)
        self.assert_times(profile, "take_locks")

    def test_every_descriptor_closed_and_reused(self):
        precious = self.write("precious", "unchanged")
        self.check("descriptors")
        self.assertEqual(precious.read_text(), "unchanged")

    def test_own_sigprof(self):
        self.check("own_sigprof")

    def test_own_use_of_the_sampling_signal(self):
        self.check("own_sigurg")

    def test_sampling_signal_waits_while_blocked(self):
        self.check("blocked_sigurg")

    def test_every_handler_reset(self):
        self.check("resets_signals")

    def test_small_stack(self):
        self.check("small_stack", "-Wl,-z,now")  # Lazy binding needs more stack than the program leaves.

    def test_small_alternate_signal_stack(self):
        self.check("alternate_stack", "-Wl,-z,now")

    def test_own_malloc_and_crc32(self):
        profile = self.record(self.compile("own_library.c", "-fno-builtin"))
        self.assertEqual([profile.callers(name)["allocate"] for name in ("malloc", "free")], [3000, 3000])
        self.assert_times(profile, "allocate")

    @harness.full_only
    def test_runs_under_gdb(self):
        harness.require("gdb")
        self.require_command("gdb may not trace here", "gdb", "-batch", "-nx", "-ex", "run", "true")
        program = self.compile("phases.c", way="env")
        script = ["break few_costly_calls", "run", "backtrace", "continue"]
        gdb = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", *(f"-ex={line}" for line in script)]
        self.assert_phases(self.record(program, wrapper=gdb, quiet=False))
        self.assertRegex(self.done.stdout, r"(?s)#0 .*few_costly_calls.*#1 .*main.*finished.*exited normally")
        self.assertNotIn("received signal", self.done.stdout)


@harness.across_compilers
class Stress(RuntimeCase):
    def test_everything_at_once(self):
        self.compile_plugin("plugin")
        program = self.compile("stress.cc")
        rounds = 64 * 20
        for _ in range(int(os.environ.get("HPROF_TEST_STRESS_RUNS", 3 if harness.FULL else 1))):
            profile = self.record(program, env=FAST)
            self.assert_calls(profile, worker=64, allocate=rounds, load=rounds, plugin_entry=rounds, thrower=rounds,
                              tick=51 * rounds, spawn=64, in_child=64)
