"""diff, scale, check and table on metrics other than CPU time."""
import json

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
