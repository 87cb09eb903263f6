"""diff, scale, check and table on metrics other than CPU time."""
import itertools
import json

import harness
from made_profile import COUNTED, NO_CALLERS, SIMULATED, made_profile
from runtime_case import RuntimeCase


def named(result, name):
    return next(row for row in result["functions"] if row["name"] == name)


class Sampled(RuntimeCase):
    def setUp(self):
        super().setUp()
        self.require_clock("task-clock")
        self.program = self.compile("../events/touch.c", way="run")

    def json(self, command, *arguments, **options):
        return json.loads(self.hprof(command, "--format=json", *arguments, **options).stdout)

    def test_diff_check_and_table(self):
        for name, pages in ("few", 800), ("many", 8000):
            self.hprof("run", "-o", name, "-e", "page-faults", "-c", "10", self.program, pages)
        options = "--event=page-faults", "--no-inlines"
        diff = self.json("diff", *options, "many", "few")
        touch = named(diff, "touch")
        self.assertEqual((touch["verdict"], named(diff, "fixed")["verdict"]), ("less", "same"))
        # A sample stands for the 10 faults before it, so one at each end may belong elsewhere.
        self.assertAlmostEqual(touch["before_amount"], 8000, delta=30)
        self.assertAlmostEqual(touch["after_amount"], 800, delta=30)
        self.assertRegex(self.hprof("diff", *options, "few", "many").stdout, r"\ntouch .* more")

        self.hprof("check", "few", "--expect", "page_faults(touch) < 1000", "--expect", "page_faults > 1000")
        self.hprof("check", "many", "--expect", "page_faults(touch) < 1000", status=3)
        self.hprof("check", "many", "--expect", "page_faults(touch) > 80%")

        table = self.json("table", "--event=page-faults", "--baseline=few", "few", "many")
        few, many = table["submissions"]
        self.assertAlmostEqual(many["amount"] - few["amount"], 7200, delta=100)
        self.assertGreater(many["ratio_low"], 1)

    def test_scale(self):
        scale = self.json("scale", "-e", "page-faults", "-c", "10", "--event=page-faults", "-r", "1",
                          "--sizes=500,1000,2000,4000,8000", "--", self.program, "{n}")
        self.assertEqual(scale["metric"], {"name": "page-faults", "unit": "count", "source": "sampled"})
        self.assertEqual(named(scale, "touch")["total_amounts"]["model"], "n")
        self.assertEqual(named(scale, "fixed")["total_amounts"]["model"], "1")

    def test_an_event_that_was_not_recorded_is_an_error_that_says_how_to_record_it(self):
        self.hprof("run", self.program, 1)
        for words in (
            ["diff", "--event=page-faults", "gmon.out", "gmon.out"],
            ["table", "--event=page-faults", "gmon.out"],
            ["check", "gmon.out", "--expect", "page_faults(touch) < 1000"],
            ["scale", "--event=page-faults", "--sizes=1,2", "-r", "1", "--", self.program, "{n}"],
        ):
            with self.subTest(words[0]):
                done = self.hprof(*words, status=1)
                self.assertIn("hprof run -e page-faults", done.stdout + done.stderr)


class Exact(harness.Case):
    CALLS = ("main", "left", 1), ("main", "right", 1), ("left", "leaf", 30), ("right", "leaf", 10)

    def record(self, name, flags=None, **amounts):
        """A run with these instructions. In a keyword, _ joins the frames under main."""
        top = "" if flags and flags & NO_CALLERS else "main;"
        stacks = {top + stack.replace("_", ";"): amount for stack, amount in amounts.items()}
        self.write(name, made_profile([("instructions", flags, stacks)] if flags else [], self.CALLS))

    def diff(self, *files):
        return json.loads(self.hprof("diff", "--format=json", "--event=instructions", *files).stdout)

    def test_one_run_gives_a_verdict_on_a_difference_of_one(self):
        self.record("a", COUNTED, left=1000000, left_leaf=500, right=7000)
        self.record("b", COUNTED, left=1000001, left_leaf=500, right=6999)
        diff = self.diff("a", "b")
        self.assertEqual([named(diff, name)["verdict"] for name in ("left", "leaf", "right")], ["more", "same", "less"])
        self.assertEqual((named(diff, "left")["after_amount"], diff["whole"]["verdict"]), (1000001, "same"))
        self.hprof("check", "a", "--expect", "instructions(left) == 1000500", "own_instructions(left) == 1e6")
        self.hprof("check", "b", "--baseline=a", "--expect", "instructions(left) <= baseline(instructions(left))", status=3)
        self.assertRegex(self.hprof("diff", "--event=instructions", "a", "b").stdout, r"\nleft .* exactly \+1 +more")
        self.assertNotIn("±", self.hprof("--event=instructions", "a").stdout)

    def test_a_metric_is_averaged_over_the_runs_that_recorded_it(self):
        self.record("a", COUNTED, left=600)
        self.record("without")
        self.hprof("check", "a", "without", "--expect", "instructions == 600", "calls(left) == 1")
        text = " ".join(self.hprof("--event=instructions", "a", "without").stdout.split())
        self.assertIn("recorded in 1 of 2 runs", text)
        self.assertIn("100% 2 600 left", text)  # Share, calls, and the cost of one.

    def test_sources_are_never_summed_or_compared(self):
        for name, flags, amount in ("simulated", SIMULATED, 1), ("counted", COUNTED, 20), ("sampled", 0, 300):
            self.write(name, made_profile([("instructions", flags, {"main;left": amount})]))
        for files in itertools.permutations(("simulated", "counted", "sampled"), 2):
            best, amount = ("simulated", 1) if "simulated" in files else ("counted", 20)
            profile = self.profile(*files)
            self.assertEqual([(event["source"], event["count"]) for event in profile["events"]], [(best, amount)])
            self.assertIn("do not add up", " ".join(profile["warnings"]))
            self.assertIn("cannot be compared", self.hprof("diff", "--event=instructions", *files, status=1).stderr)

    def test_totals_without_callers_are_estimates_that_check_refuses(self):
        self.record("flat", SIMULATED | NO_CALLERS, left=900, leaf=4000)
        profile = self.profile("--event=instructions", "flat")
        self.assertTrue(profile["estimated"])
        self.assertEqual(profile.function("left")["total_events"]["instructions"], 900 + 4000 * 30 // 40)
        self.assertIn("~total", self.hprof("--event=instructions", "flat").stdout)
        self.assertIn("own_instructions(left)", self.hprof("check", "flat", "-e", "instructions(left) < 5", status=1).stderr)
        self.hprof("check", "flat", "-e", "own_instructions(left) == 900")

    def test_a_count_is_not_compared_with_bytes(self):
        self.record("a", COUNTED, left=600)
        self.assertIn("bytes", self.hprof("check", "a", "-e", "instructions < 10MB", status=2).stderr)
