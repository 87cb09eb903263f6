"""hprof check and hprof table: right verdicts, and never a pass without evidence."""
import csv
import io
import json
import xml.etree.ElementTree as xml

import harness


class Graded(harness.Case):
    opt = "-O0"

    def subject(self, **options):
        return self.build("grade/subject.c", "grade/other.c", **options)

    def record(self, program, *arguments, output="gmon.out", options=(), status=0):
        self.hprof("run", "-o", output, *options, program, *arguments, status=status)

    def check(self, *arguments, status=0):
        return json.loads(self.hprof("check", "--format=json", *arguments, status=status).stdout)

    def expect(self, verdicts, *arguments):
        """Each value is a verdict, or a piece of the error that is expected."""
        known = ("passed", "noisy", "failed")
        worst = max(known.index(verdict) if verdict in known else 3 for verdict in verdicts.values())
        rows = self.check(*arguments, "--expect", *verdicts, status=(0, 4, 3, 1)[worst])["expectations"]
        self.assertEqual([row["expectation"] for row in rows], list(verdicts))
        for row, wanted in zip(rows, verdicts.values()):
            self.assertEqual(row["verdict"], wanted if wanted in known else "error", row)
            if wanted not in known:
                self.assertIn(wanted, row["error"])


@harness.across_compilers
class Evidence(Graded):
    def test_counts(self):
        self.execute(self.subject())
        self.expect({
            "calls(leaf) == 1,201": "passed",
            "calls(leaf) < 1201": "failed",
            "calls(leaf) <= 1.201e3": "passed",
            "calls(leaf) != 1201": "failed",
            "1200 < calls(leaf)": "passed",
            "calls(often -> leaf) + calls(main->leaf) == calls(leaf)": "passed",
            "calls(often -> leaf) / calls(leaf) > 99%": "passed",
            "calls(leaf) * 0.1 == 120.1": "passed",
            "calls(leaf -> often) == 0": "passed",
            "calls(never_called) == 0": "passed",
            "calls(never_called) > 0": "failed",
            "total(never_called) < 1%": "passed",
            "calls(by_value) == 1": "passed",
            "calls(often -> by_value) == 0": "a library calls by_value",
            "calls(leaf) / calls(never_called) > 1": "divisor is zero",
            "threads == 1": "passed",
        })

    def test_calls_that_were_not_counted(self):
        self.execute(self.subject())
        self.expect({
            "calls(without_hook) < 5": "not counted",
            "calls(without_hook) >= 0": "not counted",
            "calls(all_inlined) == 0": "inlined",
            "calls(half_inlined) == 3": "inlined",
            "calls(half_inlined) < 5": "inlined",
            "calls(half_inlined) >= 3": "passed",
            "calls(half_inlined) < 3": "failed",
            "10 - calls(half_inlined) > 5": "inlined",
            "total(all_inlined) < 10s": "passed",
        })

    def test_unknown_names_and_namesakes(self):
        self.execute(self.subject())
        self.expect({
            "calls(laef) < 5000": "did you mean leaf?",
            "total(NeverCalled) < 50%": "did you mean never_called?",
            "calls(oftn -> leaf) == 0": "did you mean often?",
            "total(sigaction_of_mine) < 50%": "no function is named",
            "calls(twin) < 9": "2 functions are named twin",
            "calls(subject.c:twin) == 1": "passed",
            "calls(grade/other.c:twin) == 2": "passed",
            "calls(her.c:twin) == 2": "no function is named",
            "calls(sleeper) == 1": "passed",
        })


class Names(Graded):
    def test_cpp_operators_templates_and_overloads(self):
        self.execute(self.build("grade/names.cc"))
        self.expect({
            "calls(shapes::Box::operator()) == 1": "passed",
            "calls(shapes::Box::operator->) == 2": "passed",
            "calls(main -> shapes::Box::operator->) == 2": "passed",
            "calls(shapes::Box::operator-> -> main) == 0": "a library calls main",
            "calls(shapes::Box::operator== -> shapes::Box::operator<)==6": "passed",
            "calls(sum<int, char>) == 3": "passed",
            "calls(sum<double,int>) == 4": "passed",
            "calls(sum) < 99": "sum<int, char>",
            "calls(area) < 99": "area(double)",
            "calls(area(int)) == 4": "passed",
            "calls(_Z4aread) == 5": "passed",
        })


class Times(Graded):
    def test_a_time_passes_only_if_its_whole_interval_does(self):
        self.record(self.subject(), 200)
        busy = self.profile().function("busy")
        self.expect({"total(busy) > 50%": "passed", "own(busy) > 0.1s": "passed", "self(main) < 100 ms": "passed",
                     "cpu > 150ms": "passed", "elapsed > 0.19s": "passed"})
        self.expect({"total(busy) < 50%": "failed", "self(main) > 0.1s": "failed"})
        self.expect({f"self(busy) < {busy['self_seconds']}s": "noisy", "total(often) < 0.001%": "noisy"})
        self.expect({"total(often) < 0.001%": "noisy", "calls(leaf) == 1": "failed"})

    def test_a_run_without_samples_shows_no_share(self):
        self.record(self.subject(), options=["--clock=timer", "-F", 1])
        self.expect({"total(often) < 50%": "noisy", "total(main) > 50%": "noisy", "total(often) < 1s": "passed"})

    def test_speedups_allow_for_drift(self):
        program = self.subject()
        self.record(program, 300, output="slow.out")
        self.record(program, 20)
        self.expect({"speedup >= 3": "passed", "speedup(busy) > 2x": "passed", "speedup >= 100": "failed",
                     "cpu < 50% * baseline(cpu)": "passed", "calls(leaf) == baseline(calls(leaf))": "passed"},
                    "--baseline", "slow.out")
        self.expect({"speedup > 0.99": "noisy", "cpu < 1.01 * baseline(cpu)": "noisy"}, "--baseline", "gmon.out")
        self.assertIn("--baseline", self.hprof("check", "-e", "speedup > 1", status=2).stderr)

    def test_figures_are_per_run(self):
        self.record(self.subject(), 30, options=["--repeat", 4])
        self.expect({"calls(leaf) == 1201": "passed", "calls(often -> leaf) == 1200": "passed",
                     "threads == 1": "passed", "cpu < 100ms": "passed", "total(busy) < 100ms": "passed"})

    def test_the_report_gives_amdahls_limit(self):
        self.record(self.build(harness.ROOT / "examples" / "1-call-graph" / "lab.c"))
        top = max(self.profile()["functions"], key=lambda row: row["self_seconds"])
        line = next(line for line in self.hprof().stdout.splitlines() if "Amdahl" in line)
        self.assertIn(f"fixing {top['name']} ", line)
        gain = float(line.split("x speedup")[0].split()[-1])
        # The line is rounded to a tenth, and includes the little that the function spends in the hook's stub.
        self.assertAlmostEqual(gain, 100 / (100 - top["self_percent"]), delta=0.1 * gain)


class Unsound(Graded):
    FEW = "calls(leaf) < 1e6"

    def test_runs_that_did_not_end_well(self):
        program = self.subject()
        for ending, status, cause in [("crash", -11, "SIGSEGV"), ("fail", 7, "status 7"), ("child", 0, "SIGABRT"),
                                      ("pause", 0, "paused"), ("orphan", -9, "")]:
            with self.subTest(ending):
                self.record(program, 0, ending, output=ending, status=status)
                self.expect({self.FEW: cause}, ending)
        self.expect({self.FEW: "passed"}, "fail", "--exit-status=7")
        self.expect({self.FEW: "passed"}, "crash", "--partial")
        self.record(program, 0, "hang", options=["--timeout=0.3"], status=124)
        self.expect({self.FEW: "--timeout"})
        self.record(program, 100, "kill", options=["--checkpoint=0.02"], status=-9)
        self.expect({self.FEW: "SIGKILL"})

    def test_a_shell_does_not_hide_a_failure_nor_gmon_out_a_missing_file(self):
        self.subject()
        self.record("sh", "-c", "./subject 0 fail | cat")
        self.expect({self.FEW: "status 7"})
        self.expect({self.FEW: "passed"}, "--exit-status=7")
        self.assertRegex(self.check("absent.out", "-e", self.FEW, status=1)["problem"], "^absent.out: no such file")

    def test_one_bad_run_spoils_several_and_so_does_a_bad_baseline(self):
        program = self.subject()
        self.record(program, 0, "once", output="bad.out", status=1)
        self.record(program, 0, "once")
        self.expect({self.FEW: "passed"})
        self.expect({self.FEW: "status 1"}, "gmon.out", "bad.out")
        self.expect({"speedup < 100": "bad.out: the program ended with status 1"}, "--baseline=bad.out")

    def test_two_builds_are_not_added_up(self):
        self.record(self.subject(), output="before.out")
        self.record(self.subject(opt="-O1"), output="after.out")
        self.expect({"cpu < 100s": "different programs or builds"}, "before.out", "after.out")

    def test_a_file_cut_anywhere_never_passes(self):
        self.record(self.subject(), options=["--repeat", 2])
        whole = (self.dir / "gmon.out").read_bytes()
        sizes = [len(whole) - 1, *range(1, len(whole), len(whole) // (100 if harness.FULL else 15))]
        names = [self.write(f"{size}.out", whole[:size]) for size in sizes]
        rows = json.loads(self.hprof("table", "--format=json", "-e", self.FEW, *names).stdout)["submissions"]
        self.assertEqual(len(rows), len(names))
        self.assertEqual([row["profile"] for row in rows if row["verdict"] != "error"], [])

    def test_hooks_that_are_absent_or_off_prove_nothing(self):
        self.record(self.subject(), 5, options=["--no-counts"])
        self.expect({"calls(leaf) < 5": "not counted", "calls(never_called) == 0": "not counted"})
        self.record(self.subject(hooks=(), flags=["-g0"], way="run"), 5)
        self.expect({"calls(leaf) < 5": "not counted", "total(never_called) < 1s": "compile with -g"})

    def test_without_the_build_only_what_ran_is_known(self):
        program = self.subject(flags=["-g0"])
        self.record(program)
        self.expect({"calls(leaf) == 1201": "passed", "calls(never_called) == 0": "compile with -g"})
        self.subject(flags=["-Dleaf=renamed"])
        self.expect({"calls(leaf) == 1201": "passed", "calls(renamed) == 0": "rebuilt"}, program)
        self.record(program)
        program.path.unlink()
        self.expect({"calls(renamed) == 1201": "passed", "calls(half_inlined) == 3": "was inlined",
                     "total(all_inlined) < 1s": "passed"})

    def test_classic_files(self):
        program = self.subject(way="glibc")
        self.execute(program)
        self.expect({"calls(leaf) == 1201": "passed", "calls(by_value) < 1": "classic", "cpu < 9s": "classic",
                     "total(often) < 99%": "classic", "self(often) < 99%": "classic"}, program)
        self.expect({self.FEW: "does not name its program"})
        source = self.write("threads.c", "#include <pthread.h>\nvoid *leaf(void *p) { return p; }\n"
                            "int main(void) { pthread_t t; leaf(0); return pthread_create(&t, 0, leaf, 0); }\n")
        threaded = self.build(source, way="glibc")
        self.expect({self.FEW: "another program"}, threaded)
        self.execute(threaded)
        self.expect({self.FEW: "threads"}, threaded)


class Files(Graded):
    LINES = ["# Lab 1", "", "[2.5] calls(leaf) == 1201  # <b>\"Größe\" & more", "\t[4]calls(often) > 1", "  "]

    def test_expectations_as_people_save_them(self):
        self.execute(self.subject())
        plain = self.check("-f", self.write("plain.txt", "\n".join(self.LINES)), status=3)
        self.assertEqual((plain["score"], plain["max_score"]), (2.5, 6.5))
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            with self.subTest(encoding):
                path = self.write("from windows.txt", "\r\n".join(self.LINES).encode(encoding))
                self.assertEqual(self.check("--expect-file", path, status=3), plain)
                self.assertEqual(self.check("--expect", path, status=3), plain)

    def test_mistakes_have_a_line_and_a_column(self):
        self.write("lab.txt", "\ufeff# Lab\r\n\r\ncalls(größe) =< 5\r\n")
        self.assertEqual(self.hprof("check", "-f", "lab.txt", status=1).stderr.splitlines(),
                         ["hprof: lab.txt:3:14: expected a comparison: <, <=, ==, !=, >= or >",
                          "    calls(größe) =< 5", " " * 17 + "^"])
        self.assertIn("--expect:2:1: ", self.hprof("check", "-e", "cpu < 1s", "-e", "cals(f) < 1", status=2).stderr)
        self.assertIn("no expectation", self.hprof("check", "-f", self.write("none", "# x\n"), status=1).stderr)
        self.hprof("check", status=2)

    def results(self, *arguments, status):
        self.hprof("check", "--gradescope=results.json", "--junit=junit.xml", *arguments, status=status)
        return json.loads((self.dir / "results.json").read_text()), xml.parse(self.dir / "junit.xml").find("testsuite")

    def test_gradescope_junit_and_csv(self):
        self.execute(self.subject())
        self.write("lab.txt", "\n".join([*self.LINES, "calls(nope) < 1", "total(often) < 0.0001%"]))
        results, suite = self.results("-f", "lab.txt", "-o", "out.csv", status=1)
        self.assertEqual([(test["score"], test["max_score"], test["status"]) for test in results["tests"][:3]],
                         [(2.5, 2.5, "passed"), (0, 4, "failed"), (0, 1, "failed")])
        self.assertEqual((results["score"], results["test_name_format"]), (2.5, "text"))
        self.assertEqual([case[0].tag for case in suite][:3], ["system-out", "failure", "error"])
        self.assertEqual([suite.get(name) for name in ("tests", "skipped")], ["4", "0"])
        self.assertEqual({suite[0].get("name"), results["tests"][0]["name"]}, {'<b>"Größe" & more'})
        rows = list(csv.DictReader(io.StringIO((self.dir / "out.csv").read_text())))
        self.assertEqual([(row["verdict"], row["left"]) for row in rows[:3]],
                         [("passed", "1201"), ("failed", "1"), ("error", "")])

        for arguments, status in [(["absent.out", "-f", "lab.txt"], 1), (["-e", "calls(leaf"], 2)]:
            self.results("-e", "calls(leaf) > 0", status=0)
            results, suite = self.results(*arguments, status=status)
            self.assertEqual((results["score"], suite.get("errors")), (0, suite.get("tests")))
        for option, path in [("-o", "lab.txt"), ("--junit", "lab.txt"), ("--gradescope", "gmon.out")]:
            before = (self.dir / path).read_bytes()
            self.hprof("check", "-f", "lab.txt", option, path, status=2)
            self.assertEqual((self.dir / path).read_bytes(), before)

    def test_text_names_the_value_and_errors_reach_stderr(self):
        self.execute(self.subject())
        result = self.hprof("check", "gmon.out", "--expect", "calls(leaf) < 9", "calls(laef) < 9", status=1)
        self.assertEqual(result.stdout.splitlines(), [
            "FAIL   calls(leaf) < 9  is 1,201", "ERROR  calls(laef) < 9",
            "       no function is named laef; did you mean leaf?", "0 of 2 passed, 1 failed, 1 could not be judged."])
        self.assertIn("did you mean leaf?", result.stderr)


class Table(Graded):
    def test_paths_and_expectations_are_told_apart(self):
        self.execute(self.subject())
        missing = ["a=b<c/gmon.out", "cpu<1s.out", "Ann (n==5)/gmon.out.0", "n=5/profile"]
        for words in ([], ["-e", "threads == 1", "calls(leaf) > 1 # See lab.c"]):
            rows = json.loads(self.hprof("table", "--format=json", *words, "gmon.out", *missing).stdout)["submissions"]
            self.assertEqual([row["profile"] for row in rows], ["gmon.out", *missing])
        self.assertIn("unreadable", self.hprof("table", "a=b<c").stdout)
        for faulty in ("calls(leaf)=1", "threads = 1", "cpu<0.5"):
            self.assertIn("--expect:2:", self.hprof("table", "gmon.out", "-e", "threads == 1", faulty, status=2).stderr)
        self.assertIn("lab.txt: No such file", self.hprof("table", "gmon.out", "-e", "lab.txt", status=1).stderr)

    def test_a_speedup_on_unequal_terms_is_flagged(self):
        program = self.subject()
        self.record(program, 1, output="slow.out")
        self.record(program, 0, output="less.out")
        (self.dir / "a folder").mkdir()
        self.record(program.path.rename(self.dir / "a folder/subject"), 1, output="same.out")
        words = ["table", "--baseline=slow.out", "same.out", "less.out"]
        self.assertIn("\nNote: less.out: The baseline was run with other arguments", self.hprof(*words).stdout)
        result = self.hprof(*words, "--format=csv")
        self.assertRegex(result.stderr, "^hprof: note: less.out: .*other arguments.*\n$")
        self.record(self.subject(opt="-O2"), 1)
        self.assertIn("optimisation level", self.hprof("table", "--baseline=slow.out", "gmon.out").stdout)

    def test_every_file_gets_a_row(self):
        program = self.subject()
        self.record(program, 300, output="slow.out")
        self.record(program, 15, output="=1+1.out", options=["--repeat", 5])
        self.record(program, 0, "crash", output="crash.out", status=-11)
        self.write("cut.out", (self.dir / "slow.out").read_bytes()[:-30])
        self.write("stump.out", (self.dir / "slow.out").read_bytes()[:200])
        names = ["cut.out", "stump.out", "absent.out", "crash.out", "=1+1.out", "slow.out"]
        words = ["table", "--baseline=slow.out", "--column=calls(leaf)", "-e", "[3] speedup > 2.5", *names]

        rows = list(csv.DictReader(io.StringIO(self.hprof(*words, "--format=csv").stdout)))
        self.assertEqual([(row["profile"], row["status"], row["calls(leaf)"], row["score"]) for row in rows], [
            ("cut.out", "damaged", "", "0"), ("stump.out", "damaged", "", "0"), ("absent.out", "unreadable", "", "0"),
            ("crash.out", "unfinished", "", "0"), ("'=1+1.out", "ok", "1201", "3"), ("slow.out", "ok", "1201", "0")])
        self.assertEqual([row["speedup"] for row in rows[:4]], [""] * 4)
        fast, slow = rows[4:]
        self.assertEqual((slow["speedup"], slow["top_function"], slow["calls"]), ("1", "busy", fast["calls"]))
        self.assertAlmostEqual(float(fast["speedup"]), float(slow["cpu_seconds"]) / float(fast["cpu_seconds"]), 3)

        submissions = json.loads(self.hprof(*words, "--format=json").stdout)["submissions"]
        self.assertEqual([(row["profile"], row["runs"]) for row in submissions], list(zip(names, [None] * 4 + [5, 1])))
        lines = self.hprof(*words).stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines], ["profile", *names, "Note:"])
        self.assertIn("SIGSEGV", lines[4])
        self.assertIn("cut.out", self.hprof("table", "--baseline=cut.out", "slow.out", status=1).stderr)
