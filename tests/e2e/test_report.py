"""hprof's own report, on real programs: what a row is, what the text says, and how mistakes are answered."""
import os
import re
import shutil
import struct

import harness

SHAPES = ("report/shapes.c", "report/namesake.c")
IDLE = "int main(void) { return 0; }\n"


def flowing(text):
    """The text without the line breaks of wrapped paragraphs."""
    return " ".join(text.split())


class Rows(harness.Case):
    def shapes(self, *arguments, **options):
        program = self.build(*SHAPES, **options)
        self.execute(program, *arguments)
        return program

    def check_counts(self, profile):
        self.assertEqual(profile.callers("cloned"), {"main": 12})
        self.assertEqual(profile.callers("split"), {"main": 14})
        helpers = {os.path.basename(row["file"]): row["calls"] for row in profile.rows("helper")}
        self.assertEqual(helpers, {"shapes.c": 3, "namesake.c": 5})
        self.assertEqual(profile.callers("first_stop"), {"main": 2})
        self.assertEqual(profile.callers("second_stop"), {"first_stop": 2})
        self.assertEqual(profile.callers("last_stop"), {"second_stop": 2})
        self.assertEqual(profile.callers("is_even"), {"main": 1, "is_odd": 5})
        self.assertEqual([row["name"] for row in profile["functions"] if re.search(r"\.(part|isra|con)", row["name"])], [])

    def test_gcc_still_makes_the_shapes_under_test(self):
        symbols = self.command("nm", self.build(*SHAPES, way="glibc")).stdout
        self.assertIn("split.part.", symbols)
        self.assertRegex(symbols, r"cloned\.(isra|constprop)\.")

    def test_a_row_is_one_source_function_whatever_counts_it(self):
        both = ("-pg", "-finstrument-functions")
        ways = [("env", ("-pg",)), ("glibc", ("-pg",)), ("env", both), ("run", both[1:])]
        for cc, opt in harness.CELLS if harness.FULL else harness.CELLS[:1]:
            for way, hooks in ways:
                with self.subTest(cc=cc, opt=opt, way=way, hooks=hooks):
                    profile = self.profile(self.shapes(way=way, hooks=hooks, cc=cc, opt=opt))
                    self.check_counts(profile)
                    if both[1] in hooks:
                        self.assertEqual(profile.callers("inlined"), {"container": 2})
                        self.assertEqual(profile.callers("under_inlined"), {"inlined": 2})
                        self.assertTrue(profile.function("inlined")["calls_exact"])

    def test_inlined_code_and_jumps_keep_their_place_in_stacks(self):
        program = self.shapes(40)
        profile = self.profile(program)
        seconds = lambda name, kind="total": profile.function(name)[f"{kind}_seconds"]
        self.assert_share(profile.function("inlined")["total_percent"] / 100, 0.5, profile["samples"])
        self.assertIsNone(profile.calls("inlined"))
        self.assertAlmostEqual(profile.arc("container", "inlined")["seconds"], seconds("inlined"))
        self.assertAlmostEqual(profile.arc("second_stop", "last_stop")["seconds"], seconds("last_stop"))
        self.assertGreaterEqual(seconds("first_stop"), seconds("last_stop"))
        self.assertIsNone(profile.arc("main", "last_stop"))
        self.assertAlmostEqual(
            sum(row["self_seconds"] for row in profile["functions"]),
            profile["cpu_seconds"] - profile["overhead_seconds"],
        )

        merged = self.profile("--no-inlines", program)
        self.assertEqual(merged.rows("inlined"), [])
        self.assertEqual(merged.callers("under_inlined"), {"container": 2})
        self.assertAlmostEqual(
            merged.function("container")["self_seconds"], seconds("container", "self") + seconds("inlined", "self")
        )

    def test_a_count_that_misses_inlined_calls_says_so(self):
        self.write(
            "both.c",
            """volatile int sink;
            int small(int n) { return sink += n; }
            int (*volatile pointer)(int) = small;
            int main(void) { small(1); pointer(2); return 0; }""",
        )
        program = self.build("both.c")
        self.execute(program)
        row = self.profile(program).function("small")
        self.assertEqual((row["calls"], row["calls_exact"]), (1, False))
        self.assertRegex(self.hprof("--all", program).stdout, r" 1\+ +small")

    def test_several_files_add_up(self):
        program = self.shapes(5)
        shutil.copy(self.dir / "gmon.out", self.dir / "first")
        self.execute(program, 5)
        first, second, both = (self.profile(program, *names) for names in (["first"], [], ["first", "gmon.out"]))
        self.assertEqual(both.calls("cloned"), 24)
        for key in ("cpu_seconds", "samples", "elapsed_seconds"):
            self.assertAlmostEqual(both[key], first[key] + second[key])
        self.assertNotIn("counts twice", " ".join(both["warnings"]))
        self.assertIn("counts twice", " ".join(self.profile("first", "first")["warnings"]))


class Text(harness.Case):
    def test_library_time_is_charged_to_the_users_line(self):
        source = (harness.PROGRAMS / "report/copies.cc").read_text().splitlines()
        number = next(i for i, line in enumerate(source, 1) if "The costly line" in line)
        program = self.build("report/copies.cc", opt="-O0")
        self.execute(program)
        # Which warnings there are depends on the machine's load and speed.
        lines = re.sub(r"(?m)^Warning: .*\n( {9}.*\n)*", "", self.hprof(program).stdout).split("\n")
        self.assertLess(len(lines), 80)
        self.assertLessEqual(max(map(len, lines)), 100)
        self.assertRegex(lines[0], r"^copies: .* CPU, .* elapsed, 1 thread, exit 0; built with g\+\+ .* -O0$")
        flat = next(i for i, line in enumerate(lines) if line.startswith("Flat profile"))
        self.assertRegex(lines[flat + 2], r"% ±.* audit  copies.cc:")
        costliest = lines.index("Costliest lines") + 1
        self.assertIn(f"copies.cc:{number} ", "\n".join(lines[:24]))
        self.assertIn(f"copies.cc:{number}  sum += shelf_size(stock,", lines[costliest])
        self.assertEqual([line for line in lines[flat : lines.index("", flat)] if "std::" in line], [])
        self.assertRegex("\n".join(lines), r"\d+/\d+ +descending \[")

        self.assertIn("std::_Rb_tree<>::", self.hprof("--expand", program).stdout)
        self.assertEqual(sorted(row["calls"] for row in self.profile(program).rows("scaled")), [1, 200])

    def test_a_templates_instances_for_two_lambdas_stay_apart(self):
        self.write("two.cc", "template <class F> __attribute__((noipa)) int apply(F f) { return f(); }\n"
                             "int main() { auto a = [] { return 0; }; auto b = [] { return 1; };\n"
                             "             return apply(a) + apply(b) - apply(b); }\n")
        program = self.build("two.cc")
        self.execute(program)
        rows = [row for row in self.profile(program)["functions"] if row["name"].startswith("apply")]
        self.assertEqual(sorted(row["calls"] for row in rows), [1, 2])

    def test_gprof2dot_draws_the_graph_with_its_cycles(self):
        harness.require("gprof2dot")
        for way in ("env", "glibc"):
            program = self.build(*SHAPES, way=way)
            self.execute(program, 25)
            drawn = self.command("gprof2dot", "-n0", "-e0", input=self.hprof("--all", program).stdout)
            self.assertEqual(drawn.stderr, "")
            number = {name: id for id, name in re.findall(r'^\t"?(\d+)"? \[.*label="(\w+)\\n', drawn.stdout, re.M)}
            for caller, callee in (("second_stop", "last_stop"), ("is_odd", "is_even"), ("is_even", "is_odd")):
                self.assertRegex(drawn.stdout, rf'\t"?{number[caller]}"? -> "?{number[callee]}"? ')

    def test_source_text_and_names_stay_text(self):
        self.write(
            "odd \x1b name.c",
            b"\xef\xbb\xbf#include <time.h>\r\nvolatile long n;\r\nint main(void) {\r\n"
            b"\twhile (n++ % 99999 || clock() < 30000) /* \x1b[2J caf\xe9 */;\r\n}",
        )
        program = self.build("odd \x1b name.c", opt="-O0")
        self.execute(program)
        for arguments in ([], ["--format=json"]):
            report = self.hprof(*arguments, program, text=False).stdout.decode()
            self.assertNotRegex(report, r"[\x1b\r\t]|\\u001b")
        self.assertIn("name.c:4  while (n++ % 99999 || clock() < 30000) /*", self.hprof(program).stdout)

    def test_a_launcher_is_not_taken_for_the_program(self):
        program = self.build(*SHAPES, way="run")
        self.hprof("run", "/bin/sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; ./shapes; true")
        report = self.hprof("--processes").stdout
        self.assertRegex(report, r"^shapes: .* 2 processes, ")
        self.assertRegex(report, r"(?m) \[\w*sh\]$")
        self.assertNotIn("stripped", report)
        self.assertRegex(report, r"(?m)^ +\d+ .*% +1  exit 0 +shapes$")
        alone = self.profile("--process=shapes", program)
        self.assertEqual([process["command"] for process in alone["processes"]], ["./shapes"])
        self.assertEqual([row for row in alone["functions"] if (row["module"] or "").endswith("sh")], [])

    def test_ranks_show_their_spread(self):
        program = self.build(*SHAPES)
        for rank, ms in enumerate((0, 30, 10)):
            self.execute(program, ms, env={"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 3})
        files = [f"gmon.out.{rank}" for rank in range(3)]
        alone = [self.profile(program, name).function("container")["total_seconds"] for name in files]
        spread = self.profile(program, *files).function("container")["rank_total_seconds"]
        for key, value in {"min": min(alone), "mean": sum(alone) / 3, "max": max(alone), "max_rank": 1}.items():
            self.assertAlmostEqual(spread[key], value)
        self.assertRegex(self.hprof(program, *files).stdout, r"(?s)over 3 ranks.* ms +1  container")

    def test_edited_source_is_flagged(self):
        source = self.write("spin.c", "#include <time.h>\nint main(void) { while (clock() < 20000); }\n")
        program = self.build("spin.c")
        self.execute(program)
        self.assertNotIn("newer than", self.hprof(program).stdout)
        os.utime(source, (0, program.path.stat().st_mtime + 60))
        self.assertIn("the source is newer than the program", self.hprof(program).stdout)


class Classic(harness.Case):
    def test_totals_are_estimates_and_say_how_to_measure_them(self):
        program = self.build(*SHAPES, way="glibc", output="a.out")
        self.execute(program, 40)
        profile = self.profile()
        self.assertEqual((profile["clock"], profile["estimated"], profile["warnings"][1:]), ("gmon", True, []))
        last = profile.function("last_stop")
        self.assertGreater(last["self_seconds"], 0)
        self.assertAlmostEqual(profile.arc("first_stop", "second_stop")["seconds"], last["total_seconds"])
        report = self.hprof(program).stdout
        self.assertIn("estimated from call counts", report)
        self.assertIn("hprof run", report)
        self.assertIn("records no threads", self.hprof("--threads", program, status=1).stderr)

    def test_a_file_of_another_program_is_noticed(self):
        self.execute(self.build(*SHAPES, way="glibc"))
        other = self.build(*SHAPES, way="glibc", opt="-O0", output="other")
        self.assertIn("seems to be from another program", flowing(self.hprof(other).stdout))

    def test_files_of_other_targets(self):
        targets = [("i686-linux-gnu", "<I"), ("arm-linux-gnueabihf", "<I"), ("powerpc-linux-gnu", ">I")]
        targets += [("aarch64-linux-gnu", "<Q"), ("x86_64-w64-mingw32", "<Q")]
        source = self.write("two.c", "int leaf(int n) { return n * n; }\nint main(void) { return leaf(0); }\n")
        for target, pointer in targets:
            with self.subTest(target):
                harness.require(f"{target}-gcc", f"{target}-nm")
                self.command(f"{target}-gcc", "-g", source, "-o", "two.exe")
                listing = re.findall(r"^(\w+) T (\w+)$", self.command(f"{target}-nm", "two.exe").stdout, re.M)
                address = {name: int(value, 16) & ~("arm" in target) for value, name in listing}
                order, word = pointer
                leaf = address["leaf"]
                histogram = struct.pack(f"{order}B2{word}II15scH", 0, leaf, leaf + 4, 1, 100, b"seconds", b"s", 150)
                arc = struct.pack(f"{order}B2{word}I", 1, address["main"] + 6, leaf, 9)
                self.write("gmon.out", struct.pack(f"{order}4sI12x", b"gmon", 1) + histogram + arc)
                profile = self.profile("two.exe")
                self.assertEqual(profile.callers("leaf"), {"main": 9})
                self.assertEqual(profile.function("main")["total_seconds"], 1.5)


class Mistakes(harness.Case):
    def idle(self, name="prog", source=IDLE, **options):
        self.write(f"{name}.c", source)
        return self.build(f"{name}.c", **options)

    def assert_error(self, arguments, status, *phrases):
        done = self.hprof(*arguments, status=status)
        self.assertEqual(done.stdout, "")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def test_no_profile(self):
        self.assert_error([], 1, "gmon.out: no such file", "-pg")
        self.assert_error([self.idle(hooks=())], 1, "was not built with -pg", "hprof run")
        self.assert_error([self.idle(way="glibc")], 1, "prog first")
        self.command("gcc", "-pg", "-c", "prog.c")
        self.command("gcc", "prog.o", "-o", "prog")
        self.assert_error(["prog"], 1, "compiled with -pg but linked without it")
        self.assert_error(["prog", "input.txt"], 1, "input.txt: no such file", "hprof run")
        self.write("gmon.out.0", "")
        self.assert_error(["prog"], 1, "gmon.out.*")

    def test_missing_counts_are_explained(self):
        for hooks in ((), ("-pg",)):
            self.hprof("run", "--raw", self.idle(way="run", hooks=hooks))
            self.assertEqual("compile with -pg" in self.hprof("prog").stdout, not hooks)

    def test_wrong_usage(self):
        self.execute(self.idle(way="glibc"))
        self.assert_error(["gmon.out", "prog"], 2, "wrong order", "hprof prog gmon.out")
        for mistyped in (["rnu", "./prog"], ["dif", "gmon.out", "gmon.out"]):
            self.assert_error(mistyped, 1, f"{mistyped[0]}: No such file", "hprof --help")
        self.assertEqual(self.hprof("help").stdout, self.hprof("--help").stdout)
        self.assert_error(["prog", "prog"], 2, "is a program, not a profile")
        self.assert_error(["--format=yaml", "prog"], 2, "choose one of: text gprof")
        self.assert_error(["prog", "--thread"], 2, "--thread needs a value")
        self.assert_error(["gmon.out"], 1, "hprof PROGRAM gmon.out")

    def test_output_never_replaces_a_program_a_source_or_a_profile(self):
        self.execute(self.idle(way="glibc"))
        shutil.copy(self.dir / "gmon.out", self.dir / "older")
        (self.dir / "link").symlink_to("prog")
        sources = ("main.c", "grid.hpp", "solve.F90", "Makefile", "CMakeLists.txt")
        for name in sources:
            self.write(name, "a week's work")
        (self.dir / "shortcut").symlink_to("main.c")
        for name in ("prog", "gmon.out", "older", "link", "shortcut", *sources):
            before = (self.dir / name).read_bytes()
            self.assert_error(["-o", name, "prog"], 2, "would overwrite")
            self.assertEqual((self.dir / name).read_bytes(), before)
        self.write("report", "an older report")
        self.hprof("-o", "report", "prog")
        self.assertEqual((self.dir / "report").read_text(), self.hprof("prog").stdout)

    def test_another_program_or_kind_of_file(self):
        classic = self.idle("classic", way="glibc")
        self.execute(classic)
        (self.dir / "gmon.out").rename(self.dir / "classic.out")
        self.execute(self.idle())
        self.assert_error([classic], 1, "written by another program", "/prog", "hprof gmon.out")
        self.assert_error(["prog", "gmon.out", "classic.out"], 1, "do not add up")
        self.assert_error(["--thread=nobody"], 1, 'no thread "nobody"', "--threads")
        self.assert_error(["--process=1"], 1, 'no process "1"', "--processes")

    def test_an_older_or_missing_build_keeps_its_own_names(self):
        source = "__attribute__((noinline)) void {0}(void) {{ __asm__(\"{1}\"); }}\nint main(void) {{ {0}(); }}\n"
        program = self.idle(source=source.format("before", "nop"))
        self.execute(program)
        self.assertEqual(self.profile("gmon.out").calls("before"), 1)
        self.idle(source=source.format("after", "nop; nop"))
        for arguments, phrase in ((["prog"], "another build of prog"), ([], "has changed since the run")):
            profile = self.profile(*arguments)
            self.assertEqual((profile.calls("before"), profile.rows("after")), (1, []))
            self.assertIn(phrase, flowing(self.hprof(*arguments).stdout))
        program.path.unlink()
        self.assertEqual(self.profile().calls("before"), 1)
        self.assertIn("cannot be read", flowing(self.hprof().stdout))

    def test_a_moved_folder_still_has_its_lines(self):
        self.execute(self.idle())
        (self.dir / "moved").mkdir()
        for name in ("prog", "gmon.out"):
            (self.dir / name).rename(self.dir / "moved" / name)
        self.assertEqual(self.profile("moved/gmon.out").function("main")["line"], 1)

    def test_what_limits_a_report_is_named(self):
        waits = "#include <unistd.h>\nint main(void) { usleep(300000); }\n"
        cases = [(IDLE, ["-s"], "is stripped"), (IDLE, ["-g0"], "without -g"), (waits, [], "mostly waited")]
        for source, flags, phrase in cases:
            self.execute(self.idle(source=source, flags=flags))
            report = flowing(self.hprof("prog").stdout)
            self.assertIn(phrase, report)
            self.assertRegex(report, "Too few samples|No samples")
