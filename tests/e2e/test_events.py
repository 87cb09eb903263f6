"""Events, rates and the timeline: hprof run -e, -F, -c and --timeline, and hprof script."""
import re

import harness
from harness import HPROF
from runtime_case import RuntimeCase

PAGES = 50000
SAMPLE = re.compile(r"(\S+) +(\d+) \[(\d{3})\] +(\d+\.\d{6}): +(\d+) (\S+): \n((?:\t.*\n)+)\n")
FRAME = re.compile(r"\t *[0-9a-f]+ (\[unknown\]|.+\+0x[0-9a-f]+) \((.+)\)")


class EventsCase(RuntimeCase):
    def run_pages(self, *options, ms=100, wrapper=()):
        self.program = self.compile("../events/pages.c", way="run")
        self.done = self.command(*wrapper, HPROF, "run", *options, self.program, ms, env=self.variables())
        return self.read(self.program)

    @staticmethod
    def event(profile, name):
        return next(event for event in profile["events"] if event["name"] == name)


class Events(EventsCase):
    def test_faults_fall_where_pages_are_touched_and_time_where_it_is_spent(self):
        self.require_clock("task-clock")
        profile = self.run_pages("-e", "task-clock", "-e", "page-faults", "-c", "100")
        touch, compute = profile.function("touch"), profile.function("compute")
        # A sample stands for the 100 faults before it, so one at each end may belong elsewhere.
        self.assertAlmostEqual(touch["events"]["page-faults"], PAGES, delta=200)
        self.assertLessEqual(compute["events"]["page-faults"], 100)
        self.assertAlmostEqual(compute["events"]["task-clock"], compute["self_seconds"] * 1e9, delta=1000)
        self.assert_times(profile, "compute")
        self.assertEqual(profile.calls("touch"), 1)
        self.assertRegex(self.done.stderr, r"task-clock +page-faults +function\n.* 100%  touch")

        ranked = self.profile("--event", "faults")
        self.assertEqual((ranked["ranked_by"], ranked["functions"][0]["name"]), ("page-faults", "touch"))
        text = self.hprof("--event=page-faults").stdout
        self.assertRegex(text, r"Costliest lines.*\n +(100|9\d)% ±\S+ +pages.c:\d+ .*memory\)\[i")
        self.assertIn("has no cycles; it has task-clock, page-faults", self.hprof("--event=cycles", status=1).stderr)
        self.assertIn("no waiting time", self.hprof("--event=wall", status=1).stderr)
        self.assertIn('no event "fautls"', self.hprof("--event=fautls", status=2).stderr)

    def test_periods_that_the_kernel_varies_still_add_up(self):
        self.require_clock("task-clock")
        self.program = self.compile("../events/pages.c", way="env")
        self.command(self.program, 10, env={"HPROF_EVENTS": "page-faults", "HPROF_TIMELINE": 1})
        periods = [int(found[4]) for found in SAMPLE.findall(self.hprof("script", "--event=page-faults").stdout)]
        self.assertGreater(len(set(periods)), 2)
        self.assertEqual(self.event(self.read(self.program), "page-faults")["count"], sum(periods))
        # The period that is under way at the end gives no sample.
        self.assertAlmostEqual(sum(periods), PAGES, delta=200 + 2 * max(periods))

    @harness.full_only
    def test_every_fault_can_be_sampled(self):
        self.require_clock("task-clock")
        profile = self.run_pages("-e", "page-faults", "-c", "1", ms=1)
        # The first signals also fault in the pages that they are delivered on.
        self.assertAlmostEqual(profile.function("touch")["events"]["page-faults"], PAGES, delta=5)
        self.assertEqual(profile["lost_samples"], 0)

    def test_what_is_refused_has_a_reason_and_no_number(self):
        wrapper = [self.without_perf()]
        profile = self.run_pages("-e", "task-clock,page-faults,cs,cycles:k", wrapper=wrapper, ms=50)
        for name, reason in ("page-faults", "blocked"), ("cs", "--wall"), ("cycles:k", "kernel mode"):
            self.assertIsNone(self.event(profile, name)["count"])
            self.assertIn(reason, self.event(profile, name)["reason"])
            self.assertIsNone(profile.function("touch")["events"][name])
            self.assertIn(f"{name} was not recorded: ", self.done.stderr)
        self.assertGreater(profile.function("compute")["total_events"]["task-clock"], 0)
        self.assertIn("blocked", self.hprof("--event=faults", status=1).stderr)

    def test_instructions_per_cycle(self):
        self.require_clock("cycles")
        profile = self.run_pages("-e", "cycles,instructions")
        self.assertTrue(0.1 < profile.function("compute")["instructions_per_cycle"] < 10)

    @harness.full_only
    def test_events_follow_threads_and_children_and_interrupt_no_wait(self):
        self.require_clock("task-clock")
        program = self.compile("../events/waits.cc", way="run")
        for scenario in "many_short_waits", "in_child":
            self.hprof("run", "--raw", "-e", "faults", "-c", "1", "--timeline", program, scenario)
            threads = {found[1] for found in SAMPLE.findall(self.hprof("script", "--event=faults").stdout)}
            self.assertGreater(len(threads), 1)

    @harness.full_only
    def test_threads_forks_and_plugins_with_every_option_on(self):
        self.compile_plugin("plugin")
        options = {"HPROF_EVENTS": "page-faults", "HPROF_WALL": 1, "HPROF_TIMELINE": 1, "HPROF_CHECKPOINT": 0.05}
        profile = self.record(self.compile("stress.cc"), env=options)
        self.assert_calls(profile, worker=64, tick=51 * 64 * 20, in_child=64)

    def test_wrong_options(self):
        for options, words in [
            (["-e", "cycels"], "hprof list"),
            (["-e", "r1,r2,r3,r4", "-e", "r5,r6,r7,r8"], "up to 7"),
            (["-c", "1000"], "at least 20000"),
            (["-F", "50001"], "1 to 50000"),
            (["--delay", "0.5"], "1.5s"),
        ]:
            self.assertIn(words, self.hprof("run", *options, "true", status=125).stderr)


class Rates(EventsCase):
    def test_fifty_kilohertz(self):
        self.require_clock("task-clock")
        program = self.compile("../events/pages.c", way="env")
        # The second stack is deeper than the kernel's copies of it.
        for frame_size in 1, 100000:
            profile = self.record(program, 100, frame_size, env={"HPROF_FREQUENCY": 50000, "HPROF_TIMELINE": 1})
            samples = [found for found in SAMPLE.findall(self.hprof("script").stdout) if " compute+" in found[6]]
            # A virtual machine's timer may not keep up, but the report must then say so.
            reached = profile["samples"] / (profile["cpu_seconds"] - profile["overhead_seconds"])
            self.assertEqual(reached < 30000, "not 50000" in " ".join(profile["warnings"]))
            self.assertGreater(len(samples), 300)
            # However many turns the timer missed, the periods add up to the time. A tick that finds the kernel
            # delivering a sample adds its own, long period as system time, which the fast ones may have covered.
            periods, truth = [int(found[4]) / 1e9 for found in samples], self.stopwatch()["compute"]
            self.assertGreater(sum(periods), truth - 0.02)
            self.assertLess(sum(period for period in periods if period < 0.0005), truth + 0.02 + self.stolen_seconds())
            # The last batch of 40 copies is read after the function has returned, when a deep one cannot be completed.
            self.assertLessEqual(sum(" _start+" not in found[6] for found in samples), 0.01 * len(samples) + 40 * (frame_size > 1))

    def test_a_rate_that_the_timer_cannot_reach_is_reported(self):
        profile = self.run_pages("-c", "50000", "--clock=timer")
        self.assertRegex(" ".join(profile["warnings"]), r"per CPU second, not 20000: .*once per kernel tick")


class Script(EventsCase):
    def test_samples_are_listed_as_perf_lists_them(self):
        profile = self.run_pages("--timeline", "--clock=timer", ms=150)
        text = self.hprof("script").stdout
        self.assertEqual(SAMPLE.sub("", text), "")
        samples = SAMPLE.findall(text)
        self.assertEqual(len(samples), profile["samples"])
        times = [float(found[3]) for found in samples]
        self.assertEqual(times, sorted(times))
        self.assertLessEqual(times[-1], profile["elapsed_seconds"])
        self.assertEqual({found[:2] for found in samples}, {("pages", str(profile["threads"][0]["tid"]))})
        stacks = [[FRAME.fullmatch(line).groups() for line in found[6].splitlines()] for found in samples]
        busiest = [stack for stack in stacks if stack[0][0].startswith("compute+")]
        self.assertGreater(len(busiest), 5)
        self.assertEqual({(stack[1][0][:5], stack[1][1]) for stack in busiest}, {("main+", str(self.program))})
        self.assertEqual(len(self.hprof("script", "-G").stdout.splitlines()), len(samples))

    def test_header_needs_no_timeline(self):
        self.run_pages("-F", "200", ms=1)
        header = self.hprof("script", "--header").stdout
        for line in f"cmdline : {self.program} 1", "hostname : ", "os release : ", "captured on ", "options : HPROF_":
            self.assertIn(f"\n# {line}", header)
        self.assertIn("hprof run --timeline", self.hprof("script", status=1).stderr)
