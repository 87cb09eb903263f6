"""hprof doctor says what a run would really find."""
import csv
import io
import json

import harness


class Doctor(harness.Case):
    def findings(self, topic, *arguments, launcher=(), **options):
        text = self.command(*launcher, harness.HPROF, "doctor", "--format=json", *arguments, **options).stdout
        return {finding["item"]: finding for finding in json.loads(text)["findings"] if finding["topic"] == topic}

    def subject(self, **options):
        return self.build("grade/subject.c", "grade/other.c", **options)

    def test_names_the_clock_that_a_run_gets(self):
        program = self.subject()
        denied = self.without_perf()
        for launcher in ([], [denied]):
            self.command(*launcher, program, 20)
            found = self.findings("machine", launcher=launcher)
            self.assertRegex(found["clock"]["text"], f"samples with (the )?{self.profile()['clock']},")
        self.assertEqual((found["task-clock"]["level"], found["timer"]["level"]), ("note", "ok"))
        self.assertIn(found["tick-rate"]["text"], [f"{rate} Hz" for rate in (100, 200, 250, 300, 500, 600, 750, 1000)])

    def test_knows_whether_hprof_env_is_in_force(self):
        self.assertEqual(self.findings("machine")["env"]["remedy"], 'eval "$(hprof env)"')
        self.assertEqual(self.findings("machine", env=harness.hprof_environment())["env"]["level"], "ok")

    def test_says_how_a_program_was_built(self):
        found = self.findings("program", self.subject())
        self.assertRegex(found["compiler"]["text"], r"^gcc .* -O2$")
        self.assertRegex(found["calls"]["text"], "not in 2 functions, such as (without_hook|thread_seconds)")
        self.assertEqual((found["runtime"]["level"], found["inlining"]["level"]), ("ok", "note"))

        self.write("small.c", "int main(void) { return 0; }")
        for options, item, remedy in [
            ({"way": "glibc", "output": "a b"}, "runtime", "hprof run './a b'"),
            ({"flags": ["-g0"]}, "debug-info", "compile with -g"),
            ({"flags": ["-s"]}, "symbols", "link without -s, and do not run strip"),
            ({"hooks": ()}, "calls", "compile every file with -pg, and link with -pg too"),
            ({}, "calls", None),
        ]:
            with self.subTest(options):
                name = self.build("small.c", **options).path.name
                self.assertEqual(self.findings("program", name)[item]["remedy"], remedy)
        static = self.build("small.c", way="glibc", flags=["-static"])
        self.assertIn("static", str(self.findings("program", static)["runtime"]))
        denied = self.command(self.without_perf(), harness.HPROF, "doctor", static, status=None)
        self.assertIn("is statically linked", " ".join(denied.stdout.split()))

    def test_formats_agree_and_bad_input_is_named(self):
        rows = list(csv.DictReader(io.StringIO(self.hprof("doctor", "--format=csv").stdout)))
        self.assertEqual([row["item"] for row in rows], list(self.findings("machine")))
        text = self.hprof("doctor", harness.HPROF).stdout
        self.assertEqual([row["item"] for row in rows if f" {row['item']} " not in text], [])
        self.assertIn("absent", self.hprof("doctor", "absent", status=1).stderr)
        self.assertIn("notes.txt", self.hprof("doctor", self.write("notes.txt", "text"), status=1).stderr)
