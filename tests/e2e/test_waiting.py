"""hprof run --wall. The programs time their own waits, and fail if one is cut short."""
import harness
from harness import HPROF
from runtime_case import RuntimeCase

LONGEST_PAUSE = 0.015  # Between two looks on an idle machine.


class WaitingCase(RuntimeCase):
    def record_waits(self, program, *arguments, env=None, **options):
        self.record(program, *arguments, env={"HPROF_WALL": 1, **(env or {})}, **options)
        profile = self.profile(program)
        reason = next(event["reason"] for event in profile["events"] if event["name"] == "waiting")
        if reason:
            self.skipTest(reason)
        return profile

    def assert_waited(self, profile, name, *callers):
        """The program's own timing also covers its wait for a CPU, and on a busy machine looks come late."""
        stacks = [(wait["seconds"], [frame["name"] for frame in wait["stack"]]) for wait in profile["waits"]]
        found = [(seconds, stack) for seconds, stack in stacks if name in stack]
        self.assertTrue(found, f"{name} is in none of {stacks}")
        unplaced = sum(seconds for seconds, stack in stacks if stack[0] in ("[waiting for a CPU]", "[unsampled]"))
        looks = next(event["samples"] for event in profile["events"] if event["name"] == "waiting")
        pause = max(LONGEST_PAUSE, profile["wait_seconds"] / looks)
        self.assertAlmostEqual(sum(seconds for seconds, _ in found), self.stopwatch()[name], delta=2 * pause + unplaced)
        for _, stack in found:
            self.assertEqual(stack[stack.index(name) + 1 :][: len(callers)], list(callers))
            self.assertNotIn("[unknown]", stack)


@harness.across_compilers
class Waiting(WaitingCase):
    def test_waits_inside_libraries_have_whole_stacks(self):
        profile = self.record_waits(self.compile("../events/waits.cc"), "several")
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
        profile = self.record_waits(program, "duty", 5, wrapper=wrapper, **self.unprivileged())
        self.assertEqual(profile["clock"], "timer")
        self.assert_waited(profile, "rest", "duty", "main")
        rest = profile.function("rest")
        whole = profile["wait_seconds"] + profile["cpu_seconds"] - profile["overhead_seconds"]
        self.assertAlmostEqual(whole, profile["elapsed_seconds"], delta=0.02 * whole + profile["overhead_seconds"])
        in_rest = rest["total_wait_seconds"] + rest["total_seconds"]
        self.assertAlmostEqual(rest["total_wall_percent"], 100 * in_rest / whole)
        text = self.hprof(program).stdout
        self.assertRegex(text, r"\d+% +\d+ ms  waiting in usleep, from rest \(waits.cc:\d+\) < duty")
        by_wall = self.profile("--event=wall", program).function("rest")
        self.assertAlmostEqual(by_wall["total_percent"], rest["total_wall_percent"])

    @harness.full_only
    def test_forked_children_are_watched(self):
        profile = self.record_waits(self.compile("../events/waits.cc"), "in_child")
        self.assert_waited(profile, "doze", "in_child", "main")

    def test_a_killed_sleeper_has_a_profile(self):
        process = self.start([HPROF, "run", "--raw", "--wall", "--timeout=0.4", "sleep", "60"])
        self.finish(process, status=124)
        self.assertGreater(self.profile()["wait_seconds"], 0.1)

    @harness.full_only
    def test_static_program(self):
        profile = self.record_waits(self.compile("../events/waits.cc", "-static"), "several")
        self.assert_waited(profile, "poll_above_old_frames", "several", "main")

    @harness.full_only
    def test_program_with_address_sanitizer(self):
        profile = self.record_waits(self.compile("../events/waits.cc", "-fsanitize=address", way="run"), "duty", 2)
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
