"""hprof diff, on programs that are rebuilt under one name between the two runs."""
import csv
import io
import json
import shutil

import harness

EDIT = {"repaired": "faster", "spoiled": "slower", "untouched": "same", "dropped": "gone", "added": "new"}


class Diff(harness.Case):
    opt = "-O0"

    def record(self, name, *arguments, source="compare/edited.c", variables=(), **build):
        program = self.build(source, output="prog", **build)
        self.execute(program, *arguments, env={"HPROF_OUTPUT": name, **dict(variables)})
        return program

    def diff(self, *arguments):
        result = json.loads(self.hprof("diff", "--format=json", *arguments).stdout)
        return {row["name"]: row for row in result["functions"]}, " ".join(result["notes"])

    def test_plain_runs_of_a_rebuilt_program_need_neither_executable(self):
        self.record("before")
        program = self.record("after", flags=["-DAFTER"])
        with_executable = self.diff("before", "after")
        program.path.unlink()
        for rows, notes in with_executable, self.diff("before", "after"):
            self.assertEqual({name: rows[name]["verdict"] for name in EDIT}, EDIT)
            self.assertEqual((rows["tiny"]["before_calls"], rows["tiny"]["after_calls"]), (7, 7))
            self.assertEqual((rows["dropped"]["before_calls"], rows["dropped"]["after_calls"]), (1, 0))
            self.assertTrue(rows["untouched"]["ratio_low"] < 1 < rows["untouched"]["ratio_high"])
            self.assertEqual(notes, "")

        text = self.hprof("diff", "before", "after").stdout
        self.assertRegex(text, r"\nrepaired .* faster ")
        self.assertRegex(text, r"\nuntouched .* no measurable change ")
        self.assertIn("--repeat 5", text)
        self.hprof("diff", "-o", "diff.csv", "before", "after")
        table = csv.DictReader(io.StringIO((self.dir / "diff.csv").read_text()))
        self.assertEqual({row["name"]: row["verdict"] for row in table if row["name"] in EDIT}, EDIT)

    def test_figures_are_per_run(self):
        program = self.record("one", way="run")
        self.hprof("run", "-r", "2", "-o", "two", program)
        for sides in ["one", "two"], ["one", "two", "--", "one"]:
            rows, _ = self.diff(*sides)
            self.assertEqual({rows[name]["verdict"] for name in ("repaired", "untouched", "tiny")}, {"same"})
            self.assertEqual((rows["tiny"]["before_calls"], rows["tiny"]["after_calls"]), (7, 7))

    def test_other_differences_are_named(self):
        self.record("before", "small")
        self.record("after", "a b", flags=["-funroll-loops"], variables={"HPROF_CLOCK": "timer"}).path.unlink()
        _, notes = self.diff("before", "after")
        self.assertIn("arguments differ: small before, a b after", notes)
        self.assertIn("flags differ: -funroll-loops only after", notes)
        self.assertEqual("clocks differ" in notes, self.profile("before")["clock"] != "timer")

    def test_runs_that_are_not_whole_are_named(self):
        def record(name, *command, status=0):
            self.hprof("run", "-o", name, *command, status=status)
            return name

        program = self.build("grade/subject.c", "grade/other.c")
        good = record("good", program)
        for after, words in [
            (record("paused", program, 0, "pause"), "after was profiled with a pause"),
            (record("child", program, 0, "child"), "after had a process that crashed"),
            (record("piped", "sh", "-c", '"$0" 0 fail | cat', program), "statuses differ: 0 before, 7 after"),
        ]:
            self.assertIn(words, self.diff(good, after)[1])
        self.assertIn("Both sides exited with status 7", self.diff("piped", "piped")[1])
        self.record("other")
        self.assertIn("files after are of different programs", self.diff(good, "--", good, "other")[1])

    def test_a_function_that_was_only_inlined_is_not_simply_gone(self):
        self.record("before", way="run")
        self.record("after", way="run", opt="-O2").path.unlink()
        rows, notes = self.diff("before", "after")
        self.assertEqual([name for name, row in rows.items() if row["inlined"]], ["tiny"])
        self.assertIn("tiny was inlined after", notes)
        self.assertIsNone(rows["tiny"]["after_calls"])
        self.assertEqual(self.diff("after", "before")[0]["tiny"]["inlined"], "before")

    def test_an_executable_on_one_side_alone_reveals_no_false_change(self):
        self.write("inlines.c", """
            static volatile long sink;
            static inline void inner(void) { for (long i = 0; i < 30000000; i++) sink += i; }
            static inline void wrapper(void) { inner(); }
            int main(void) { wrapper(); return 0; }""")
        self.record("before", source="inlines.c", opt="-O2", flags=["-Wl,--build-id=0x1234"])
        self.record("after", source="inlines.c", opt="-O2")
        rows, notes = self.diff("before", "after")
        self.assertNotIn("inner", rows)
        self.assertGreater(min(rows["main"]["before_seconds"], rows["main"]["after_seconds"]), 0)
        self.assertEqual(notes, "")

    def test_runs_of_one_build_have_the_same_functions(self):
        self.write("moody.c", """
            #include <stdlib.h>
            __attribute__((noinline)) void rare(void) { __asm__(""); }
            int main(void) { if (getenv("MOOD")) rare(); }""")
        self.record("before", source="moody.c")
        self.record("after", source="moody.c", variables={"MOOD": "1"})
        rows, notes = self.diff("before", "after")
        self.assertEqual((rows["rare"]["verdict"], rows["rare"]["after_calls"], notes), ("same", 1, ""))

    def test_run_takes_turns_until_it_can_tell(self):
        self.write("spin.c", """
            #include <stdio.h>
            #include <stdlib.h>
            void spin(long n) { for (volatile long i = 0; i < n; i++); }
            int main(int argc, char **argv) { spin(atol(argv[1])); puts("output"); fputs(argv[2], stderr); }""")
        self.build("spin.c", way="run", output="spin")
        result = self.hprof("diff", "--format=json", "--run", "./spin 2000000 A", "N=20000000; ./spin $N 'B'")
        report = json.loads(result.stdout)
        runs = report["before"]["runs"]
        self.assertEqual(result.stderr[: 2 * runs], ("ABBA" * runs)[: 2 * runs])
        self.assertEqual(report["after"]["runs"], runs)
        self.assertLess(runs, 60)
        self.assertEqual([report["functions"][0][key] for key in ("name", "verdict", "after_calls")], ["spin", "slower", 1])
        text = self.hprof("diff", "--run", "--max-time=0.001", "./spin 1 A", "./spin 1 B").stdout
        self.assertRegex(text, r"(?s)1 run of spin.*--max-time")

    def test_run_refuses_commands_that_fail(self):
        for arguments, status, words in [
            (["--run", "true"], 2, "two commands"),
            (["--run", "true", " "], 2, "two commands"),
            (["--repeat=2", "a", "b"], 2, "goes with --run"),
            (["--run", "true", "./absent"], 127, "./absent: not found"),
            (["--run", "true", "./absent | ./absent"], 1, "could not be run"),
            (["--run", "--timeout=0.1", "sleep 9", "true"], 1, "`sleep 9` ran past --timeout"),
        ]:
            with self.subTest(arguments):
                self.assertIn(words, self.hprof("diff", *arguments, status=status).stderr)

    def test_bad_input_is_refused_and_nothing_overwritten(self):
        self.record("good", source=self.write("empty.c", "int main(void) { return 0; }").name)
        self.execute(self.build("empty.c", way="glibc"))
        self.write("notes.txt", "not a profile\n")
        for operands, status, words in [
            (["good"], 2, "two profiles"),
            (["good", "good", "good"], 2, "BEFORE... -- AFTER..."),
            (["good", "absent"], 1, "absent"),
            (["notes.txt", "good"], 1, "notes.txt"),
            (["prog", "good"], 1, "is a program"),
            (["good", "gmon.out"], 1, "gmon.out is a classic"),
            (["-o", "good", "good", "good"], 2, "overwrite"),
        ]:
            with self.subTest(operands):
                self.assertIn(words, self.hprof("diff", *operands, status=status).stderr)
        shutil.copy(self.dir / "good", self.dir / "cut")
        with open(self.dir / "cut", "r+b") as stream:
            stream.truncate(stream.seek(0, 2) - 10)
        self.assertIn("after is damaged", self.diff("good", "cut")[1])
