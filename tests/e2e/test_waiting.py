"""hprof run --wall. The programs time their own waits, and fail if one is cut short."""
import os

import harness
from harness import HPROF
from runtime_case import RuntimeCase

LONGEST_PAUSE = 0.015  # Between two looks, if the watcher gets a CPU when it asks for one.
ATTEMPTS = 3


def waits_in(profile, name):
    stacks = [(wait["seconds"], [frame["name"] for frame in wait["stack"]]) for wait in profile["waits"]]
    return [(seconds, stack) for seconds, stack in stacks if name in stack]


class WaitingCase(RuntimeCase):
    def record_waits(self, program, *arguments, env=None, timed=(), **options):
        """The waits of the functions in `timed` must agree with the stopwatch, to within a look at each end.

        Looks come late when other tests hold the CPUs. That spoils a run now and then, and a fault all of them.
        """
        self.require_waits(options.get("user"))
        for _ in range(ATTEMPTS):
            self.record(program, *arguments, env={"HPROF_WALL": 1, **(env or {})}, **options)
            profile, truth = self.profile(program), self.stopwatch()
            self.assertFalse(next(event["reason"] for event in profile["events"] if event["name"] == "waiting"))
            found = {name: sum(seconds for seconds, _ in waits_in(profile, name)) for name in timed}
            if all(abs(found[name] - truth[name]) <= 2 * LONGEST_PAUSE for name in timed):
                return profile
        if os.getloadavg()[0] > 3 * os.cpu_count() or self.stolen_seconds() > ATTEMPTS * 2 * LONGEST_PAUSE:
            self.skipTest("the machine was too busy for waits to be timed")
        self.fail(f"the profile has {found}, and the stopwatch {dict(truth)}")

    def assert_waited(self, profile, name, *callers):
        found = waits_in(profile, name)
        self.assertTrue(found, f"{name} is in none of {profile['waits']}")
        for _, stack in found:
            self.assertEqual(stack[stack.index(name) + 1 :][: len(callers)], list(callers))
            self.assertNotIn("[unknown]", stack)


@harness.across_compilers
class Waiting(WaitingCase):
    def test_waits_inside_libraries_have_whole_stacks(self):
        timed = "read_line", "poll_above_old_frames", "doze", "take_lock"
        profile = self.record_waits(self.compile("../events/waits.cc"), "several", timed=timed)
        self.assert_waited(profile, "read_line", "several", "main")
        self.assert_waited(profile, "poll_above_old_frames", "several", "main")
        self.assert_waited(profile, "doze", "helper")
        self.assert_waited(profile, "take_lock", "helper")
        self.assertEqual(profile.function("leave_frames")["total_wait_seconds"], 0)

    def test_no_wait_is_cut_short(self):
        profile = self.record_waits(self.compile("../events/waits.cc"), "many_short_waits")
        self.assertGreater(profile.function("many_short_waits")["total_wait_seconds"], 0)


class Cases(WaitingCase):
    def test_four_fifths_in_the_sleep_without_root_or_perf_event(self):
        program, wrapper = self.compile("../events/waits.cc"), [self.without_perf()]
        profile = self.record_waits(program, "duty", 5, timed=["rest"], wrapper=wrapper, **self.unprivileged())
        self.assertEqual(profile["clock"], "timer")
        self.assert_waited(profile, "rest", "duty", "main")
        rest = profile.function("rest")
        whole = profile["wait_seconds"] + profile["cpu_seconds"] - profile["overhead_seconds"]
        allowed = 0.02 * whole + profile["overhead_seconds"] + self.stolen_seconds()
        self.assertAlmostEqual(whole, profile["elapsed_seconds"], delta=allowed)
        in_rest = rest["total_wait_seconds"] + rest["total_seconds"]
        self.assertAlmostEqual(rest["total_wall_percent"], 100 * in_rest / whole)
        text = self.hprof(program).stdout
        self.assertRegex(text, r"\d+% +\d+ ms  waiting in usleep, from rest \(waits.cc:\d+\) < duty")
        by_wall = self.profile("--event=wall", program).function("rest")
        self.assertAlmostEqual(by_wall["total_percent"], rest["total_wall_percent"])

    @harness.full_only
    def test_forked_children_are_watched(self):
        profile = self.record_waits(self.compile("../events/waits.cc"), "in_child", timed=["doze"])
        self.assert_waited(profile, "doze", "in_child", "main")

    def test_a_killed_sleeper_has_a_profile(self):
        self.require_waits()
        process = self.start([HPROF, "run", "--raw", "--wall", "--timeout=0.4", "sleep", "60"])
        self.finish(process, status=124)
        self.assertGreater(self.profile()["wait_seconds"], 0.1)

    @harness.full_only
    def test_static_program(self):
        program = self.compile("../events/waits.cc", "-static")
        profile = self.record_waits(program, "several", timed=["poll_above_old_frames"])
        self.assert_waited(profile, "poll_above_old_frames", "several", "main")

    @harness.full_only
    def test_program_with_address_sanitizer(self):
        program = self.compile("../events/waits.cc", "-fsanitize=address", way="run")
        profile = self.record_waits(program, "duty", 3, timed=["rest"])
        self.assert_waited(profile, "rest", "duty", "main")

    @harness.full_only
    def test_openmp_barrier(self):
        program = self.compile("../events/waits.cc", "-fopenmp")
        profile = self.record_waits(program, "uneven_team", env={"OMP_WAIT_POLICY": "passive"})
        waiters = {wait["tid"] for wait in profile["waits"] if any("uneven_team" in f["name"] for f in wait["stack"])}
        self.assertEqual(len(waiters), 2)

    @harness.full_only
    def test_fortran_sleep(self):
        program = self.build(harness.PREFIX / "include/hprof.f90", "events/steer.f90", output="steer", opt="-O0")
        profile = self.record_waits(program, "sleep")
        self.assertGreater(profile.function("nap")["total_wait_seconds"], 0.8)
        self.assertGreater(profile.function("[region nap]")["total_wait_seconds"], 0.8)
