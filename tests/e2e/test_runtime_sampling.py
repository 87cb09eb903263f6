"""Time goes to the stack that used it, on every clock."""
import resource

import harness
from runtime_case import RuntimeCase


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@harness.across_compilers
class Sampling(RuntimeCase):
    def test_callers_pay_for_what_they_use(self):
        profile = self.record(self.compile("phases.c"))
        self.assert_phases(profile)
        compute = profile.function("compute")["total_seconds"]
        self.assertGreater(profile.arc("few_costly_calls", "compute")["seconds"], 0.8 * compute)

    def test_time_in_libc(self):
        profile = self.record(self.compile("sampling.c"), "library")
        self.assert_times(profile, "arithmetic", "scan_in_libc")
        scan = profile.function("scan_in_libc")
        self.assertLess(scan["self_seconds"], scan["total_seconds"] / 4)

    def test_time_in_the_kernel(self):
        profile = self.record(self.compile("sampling.c"), "kernel")
        self.assert_times(profile, "arithmetic", "read_zeros")
        system = sum(row["system_seconds"] for row in profile["functions"])
        self.assertGreater(system, self.stopwatch()["read_zeros"] / 2)

    def test_sleep_is_not_cpu_time(self):
        profile = self.record(self.compile("sampling.c"), "sleeping")
        self.assert_times(profile, "arithmetic")
        self.assertLess(profile.function("nap")["total_seconds"], 0.03)

    def test_time_in_hooks_is_the_profilers_own(self):
        profile = self.record(self.compile("phases.c"), 60_000_000)
        self.assert_calls(profile, tick=60_000_000)
        self.assertGreater(profile["overhead_seconds"], profile.function("tick")["self_seconds"] / 2)
        self.assertEqual([row["name"] for row in profile["functions"] if "mcount" in row["name"]], [])

    def test_program_without_hooks(self):
        profile = self.record(self.compile("phases.c", hooks=(), way="run"))
        self.assert_calls(profile, few_costly_calls=None)
        self.assert_times(profile, "many_cheap_calls", "few_costly_calls")
        self.assert_contains(profile, "main", "many_cheap_calls", "few_costly_calls")

    def test_unprivileged_user_without_perf_event(self):
        self.clock = None
        wrapper = [self.without_perf()]
        program = self.compile("phases.c")
        if self.way == "run":  # The build may lie where only root can read.
            wrapper += [self.copy_tree("tree"), "run", "--raw"]
        self.command(*wrapper, program, env=self.variables(), **self.unprivileged())
        profile = self.read(program)
        self.assertEqual(profile["clock"], "timer")
        self.assert_phases(profile)


class Clocks(RuntimeCase):
    def check_clock(self, name):
        self.clock = name
        profile = self.record(self.compile("phases.c"))
        self.assertEqual(profile["clock"], name)
        self.assert_phases(profile)

    def test_cycles(self):
        self.require_clock("cycles")
        self.check_clock("cycles")

    def test_task_clock(self):
        self.require_clock("task-clock")
        self.check_clock("task-clock")

    def test_timer(self):
        self.check_clock("timer")

    def test_unprivileged_user(self):
        self.assert_phases(self.record(self.compile("phases.c"), **self.unprivileged()))

    def test_three_milliseconds_have_a_profile(self):
        self.require_clock("task-clock")
        profile = self.record(self.compile("sampling.c"), "brief")
        self.assertGreaterEqual(profile["samples"], 10)
        self.assertGreater(profile.function("brief")["total_seconds"], self.stopwatch()["brief"] / 2)

    def test_frequency_is_obeyed(self):
        self.require_clock("task-clock")
        profile = self.record(self.compile("phases.c"), env={"HPROF_FREQUENCY": 4000})
        self.assertAlmostEqual(profile["samples"] / profile["cpu_seconds"], 4000, delta=1000)
        self.assert_phases(profile)

    def record_long_thread(self, **env):
        self.require_clock("task-clock")
        self.clock = "task-clock"
        profile = self.record(self.compile("sampling.c"), "long_thread", env=env)
        self.assert_times(profile, "one_turn", "other_turn")
        return profile

    @harness.full_only
    def test_a_long_thread_slows_down_and_its_intervals_know_it(self):
        profile = self.record_long_thread()
        # 250 in the burst, 140 more until 0.2 s, then 382 a second. At 1 kHz there would be 990.
        self.assertAlmostEqual(profile["samples"], 620, delta=180)
        # Kish's effective number is (0.8 s)^2 / (0.16 s * 1 ms + 0.6 s * 2.6 ms) = 370, or 0.6 of them.
        turn = profile.function("one_turn")
        share = turn["total_percent"] / 100
        effective = share * (1 - share) * (196 / turn["total_margin"]) ** 2
        self.assertAlmostEqual(effective / profile["samples"], 0.6, delta=0.15)

    @harness.full_only
    def test_a_rate_that_was_asked_for_is_kept(self):
        self.assertGreater(self.record_long_thread(HPROF_FREQUENCY=1000)["samples"], 700)

    def test_another_signal(self):
        self.assert_phases(self.record(self.compile("phases.c"), env={"HPROF_SIGNAL": "WINCH"}))

    def test_bad_setting_is_named_and_ignored(self):
        self.assert_phases(self.record(self.compile("phases.c"), env={"HPROF_FREQUENCY": "fast"}, quiet=False))
        self.assertRegex(self.done.stderr, r"\Ahprof: .*HPROF_FREQUENCY.*\n\Z")

    def test_cpu_time_is_the_kernels(self):
        program = self.compile("phases.c")
        before = children_cpu_seconds()
        self.execute(program, 50_000_000)
        kernel = children_cpu_seconds() - before
        self.assertAlmostEqual(self.read(program)["cpu_seconds"], kernel, delta=0.03 * kernel)
