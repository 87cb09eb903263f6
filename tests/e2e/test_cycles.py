"""The cycles clock and hardware events, on pretended counters. test_arm_guest.py tries a real driver."""
import json
import os
import re

import harness
from harness import HPROF
from runtime_case import RuntimeCase

TAKEN_OVER = "--clock=cycles was asked for, but another clock took over"


class PretendedCase(RuntimeCase):
    def setUp(self):
        super().setUp()
        self.require_clock("task-clock")
        self.pretend = self.compile_tool("../events/pretend_counters.c")
        self.require_command("seccomp cannot hand out descriptors here", self.pretend, "true")

    def run_on(self, machine, *arguments, **settings):
        """`machine` holds the variables of pretend_counters.c."""
        self.program = self.compile("../events/counters.c", f"-I{harness.PREFIX}/include")
        env = {**machine, **{f"HPROF_{name.upper()}": value for name, value in settings.items()}}
        return self.record(self.program, *arguments, wrapper=[self.pretend], env=env)

    def two_cpus(self):
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("there is only one CPU")
        return cpus[:2]

    def assert_clock(self, profile, clock, reason=None):
        self.assertEqual(profile["clock"], clock)
        warnings = " ".join(warning for warning in profile["warnings"] if TAKEN_OVER in warning)
        self.assertRegex(warnings, reason or r"\A\Z")


class Clock(PretendedCase):
    def test_a_healthy_counter_is_the_default(self):
        for machine in {}, {"APPLE": 1}:
            profile = self.run_on(machine, "plain")
            self.assert_clock(profile, "cycles")
            self.assert_times(profile, "first", "second")
            self.assert_contains(profile, "main", "first", "second")

    @harness.full_only
    def test_rate_and_periods_do_not_depend_on_the_speed(self):
        for ghz in 0.4, 5:
            profile = self.run_on({"GHZ": ghz}, "plain", frequency=2000, timeline=1, clock="cycles")
            self.assert_clock(profile, "cycles")
            self.assert_times(profile, "first", "second")
            periods = sorted(map(int, re.findall(r": +(\d+) \S+: ", self.hprof("script", "-G").stdout)))
            self.assertAlmostEqual(periods[len(periods) // 2], 500_000, delta=125_000)
            self.assertAlmostEqual(profile["samples"] / profile["cpu_seconds"], 2000, delta=500)

    @harness.full_only
    def test_short_threads_keep_their_last_samples(self):
        self.assert_times(self.run_on({"GHZ": 5}, "short_threads"), "first", "second")

    @harness.full_only
    def test_a_dead_counter_loses_no_time(self):
        for scenario in "plain", "short_threads":
            profile = self.run_on({"DEAD": 1}, scenario, clock="cycles")
            # A short thread spends about its first half on the timer, so either clock may have most of the time.
            self.assertIn(profile["clock"], ("task-clock",) if scenario == "plain" else ("task-clock", "timer"))
            self.assertRegex(" ".join(profile["warnings"]), f"{TAKEN_OVER}: .*counts nothing")
            self.assert_times(profile, "first", "second")

    @harness.full_only
    def test_a_counter_on_one_kind_of_core(self):
        cpus = self.two_cpus()
        profile = self.run_on({"ONLY_CPU": cpus[0]}, "hopping", *cpus, clock="cycles")
        self.assert_clock(profile, "task-clock", "did not run all the time")
        self.assert_times(profile, "first", "second")

    def test_no_perf_event_at_all(self):
        program = self.compile("phases.c")
        profile = self.record(program, wrapper=[self.without_perf()], env={"HPROF_CLOCK": "cycles"})
        self.assert_clock(profile, "timer", "perf_event is blocked|denie")

    @harness.full_only
    def test_a_stack_deeper_than_the_copy_keeps_its_callers(self):
        profile = self.run_on({}, "lasting_large_frame", clock="cycles")
        self.assert_clock(profile, "cycles")
        # Only the last batch is read after the frame has gone. A batch stands for 5.3 ms at most.
        inner = sum(profile.function(name)["total_seconds"] for name in ("large_frame", "second"))
        self.assertGreater(profile.function("main")["total_seconds"], inner - 0.006)
        self.assertEqual({arc["caller"] for arc in profile["arcs"] if arc["callee"] == "first"}, {"large_frame"})
        self.assert_times(profile, "first", "second")

    @harness.full_only
    def test_a_deep_stack_that_changes_fast_is_left_to_task_clock(self):
        profile = self.run_on({}, "fleeting_large_frames", clock="cycles")
        self.assert_clock(profile, "task-clock", "deeper")
        self.assert_contains(profile, "main", "large_frame", "second")
        self.assert_times(profile, "first", "second")

    @harness.full_only
    def test_a_closed_library_gives_no_time_to_the_next_at_its_address(self):
        profile = self.run_on({}, "plugins", self.compile_plugin("first"), self.compile_plugin("second"))
        self.assert_times(profile, "first_work", "second_work")

    @harness.full_only
    def test_fork_and_exec(self):
        profile = self.run_on({}, "forking", clock="cycles")
        self.assert_clock(profile, "cycles")
        self.assert_times(profile, "first", "second")


class Events(PretendedCase):
    """A pretended counter counts nanoseconds, so the stopwatch is the truth for events too."""

    def assert_counts(self, profile, event, *names):
        samples = next(row["samples"] for row in profile["events"] if row["name"] == event)
        spent, cpu = self.stopwatch(), profile["cpu_seconds"]
        for name in names:
            counted = profile.function(name)["total_events"][event] / 1e9
            self.assert_share(counted / cpu, spent[name] / cpu, samples, name, slack=(profile["overhead_seconds"] + self.stolen_seconds()) / cpu)

    def test_two_events_with_a_deep_stack(self):
        profile = self.run_on({}, "lasting_large_frame", events="cycles,instructions")
        self.assert_counts(profile, "instructions", "first", "second")
        main, inner = (profile.function(name)["total_events"]["cycles"] for name in ("main", "large_frame"))
        self.assertGreater(main, inner)
        self.assertNotRegex(" ".join(profile["warnings"]), "cycles|instructions|lost")

    def test_a_sample_belongs_to_the_region_in_which_it_was_taken(self):
        self.run_on({}, "steering", events="instructions", clock="timer")
        stacks = self.hprof("--event=instructions", "--format=folded").stdout.splitlines()
        for function, is_inside in ("first", True), ("second", False):
            self.assertEqual({"[region inside]" in stack for stack in stacks if f";{function}" in stack}, {is_inside})

    def test_a_tiny_period_is_raised(self):
        profile = self.run_on({}, "plain", events="instructions", period=1)
        self.assertLess(profile["events"][0]["samples"] / profile["cpu_seconds"], 10000)
        self.assert_counts(profile, "instructions", "second")
        self.assertRegex(" ".join(profile["warnings"]), "raise -c")

    def test_a_dead_counter_gives_no_zero(self):
        profile = self.run_on({"DEAD": 1}, "after_exec", events="cache-misses")
        self.assertRegex(" ".join(profile["warnings"]), "cache-misses was not recorded: .* counts nothing")


class Commands(PretendedCase):
    def ask(self, machine, command, *arguments):
        done = self.command(self.pretend, HPROF, command, "--format=json", *arguments, env=machine)
        return json.loads(done.stdout or done.stderr)

    def cycles_finding(self, machine):
        return next(row["text"] for row in self.ask(machine, "doctor")["findings"] if row["item"] == "cycles")

    def test_a_dead_counter_is_noticed(self):
        for machine, is_dead in ({"DEAD": 1}, True), ({"APPLE": 1}, False):
            listed, = self.ask(machine, "list", "cycles")["events"]
            counted, = self.ask(machine, "stat", "-e", "cycles", "true")["events"]
            for text in listed["reason"], counted["reason"], self.cycles_finding(machine):
                self.assertEqual("counts nothing" in str(text), is_dead, text)
            self.assertEqual((listed["works"], bool(counted["count"])), (not is_dead, not is_dead))

    def test_doctor_tries_each_cpu(self):
        self.assertIn("only some of the CPUs", self.cycles_finding({"ONLY_CPU": self.two_cpus()[1]}))


class Gvisor(harness.Case):
    @harness.full_only
    def test_doctor_says_that_waits_can_be_cut_short(self):
        harness.require("runsc")
        sandbox = "runsc", f"--root={self.dir}", "--network=none", "do"
        self.require_command("gVisor cannot run here", *sandbox, "true")
        findings = json.loads(self.command(*sandbox, HPROF, "doctor", "--format=json").stdout)["findings"]
        found = {finding["item"]: finding for finding in findings}
        self.assertEqual(found["waits"]["level"], "problem")
        self.assertIn("no perf_event", found["task-clock"]["text"])
        self.assertNotRegex(found["tick-rate"]["text"], r"\d{5}")
