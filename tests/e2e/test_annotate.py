"""hprof annotate: source and instructions with their times and calls."""
import json
import os
import re
import shutil

import harness
from tour_case import SOURCE, TourCase, line_of

SPIN = """#include <time.h>
volatile long n;
static inline __attribute__((always_inline)) void step(void)
{
\tfor (int i = 0; i < 99999; i++) n++;
}
int main(void)
{
\twhile (clock() < 40000)
\t\tstep();
%s\treturn 0;
}
void after(void) {}
"""


def calls_of(entry):
    return {call["callee"]: call["calls"] for call in entry["calls"]}


class Annotate(TourCase):
    def functions(self, *arguments):
        return json.loads(self.hprof("annotate", "--format=json", *arguments).stdout)["functions"]

    def lines(self, name, *options):
        (function,) = self.functions(name, *options, *self.inputs)
        return function["lines"]

    def spin(self, text=SPIN % "", name="spin.c", **options):
        self.write(name, text)
        program = self.build(name, **options)
        self.execute(program)
        return program

    def test_each_line_has_the_calls_made_from_it(self):
        lines = {entry["line"]: entry for entry in self.lines("left")}
        self.assertEqual(calls_of(lines[line_of("first call of leaf")]), {"leaf": 1000})
        self.assertEqual(calls_of(lines[line_of("second call of leaf")]), {"leaf": 1})
        caller = lines[line_of("left calls shared")]
        self.assertEqual(calls_of(caller), {"shared": 3})
        self.assert_same(caller["callee_seconds"], self.truth.arc("left", "shared")["seconds"])
        texts = [entry["text"] for entry in lines.values()]
        self.assertEqual((texts[0], texts[-1]), ("DISTINCT static void left(void)", "}"))
        self.assertRegex(self.report("annotate", "left"), r"leaf\(\); // first call of leaf\n +-> leaf: 1,000 calls")

    def test_a_callback_is_counted_at_the_line_that_called_the_library(self):
        (entry,) = [entry for entry in self.lines("sort") if entry["line"] == line_of("calls qsort")]
        self.assertEqual((calls_of(entry)["qsort"], calls_of(entry)["compare"]), (None, 1))

    def test_lines_and_instructions_add_up_to_the_function(self):
        for name in ("main", "shared", "sort", "even"):
            truth = self.truth.function(name)
            for options in ([], ["--asm"]):
                lines = self.lines(name, *options)
                self.assert_same(sum(entry["self_seconds"] for entry in lines), truth["self_seconds"], name)
                self.assertEqual([entry for entry in lines if not entry["line"]], [])
                if name != "even":  # Its lines are on the stack together.
                    total = sum(entry["self_seconds"] + entry["callee_seconds"] for entry in lines)
                    self.assert_same(total, truth["total_seconds"], name)

    def test_instructions_are_objdumps(self):
        harness.require("objdump")
        listing = self.command("objdump", "--disassemble=left", "--no-show-raw-insn", self.program).stdout
        expected = [(int(address, 16), word) for address, word in re.findall(r"(?m)^ *([0-9a-f]+):\t(\S+)", listing)]
        code = [entry for entry in self.lines("left", "--asm") if entry["address"]]
        self.assertEqual([(entry["address"], entry["text"].split()[0]) for entry in code], expected)
        counted = [(entry["text"].split()[-1], calls_of(entry)) for entry in code if any(calls_of(entry).values())]
        self.assertEqual([target for target, _ in counted], [f"<{name}>" for _, calls in counted for name in calls])
        self.assertEqual([calls["leaf"] for _, calls in counted if "leaf" in calls], [1000, 1])

    def test_choosing_functions(self):
        def names(*arguments):
            return [function["name"] for function in self.functions(*arguments)]

        program, profile = self.inputs
        self.assertEqual(names(profile)[0], "shared")
        for arguments in (["left", profile], [program, profile, "left"], ["^lef", program, profile]):
            self.assertEqual(names(*arguments), ["left"])
        self.assertEqual(sorted(names("odd", "even", profile)), ["even", "odd"])
        self.assertIn("leaf", names("tour.c", profile))
        self.assertIn('matches "absent"', self.hprof("annotate", "absent", profile, status=1).stderr)
        self.assertIn("gmon.out: no such file", self.hprof("annotate", "left", status=1).stderr)
        self.assertIn("No such file", self.hprof("annotate", "./absent", profile, status=1).stderr)
        self.assertIn("stacks selected", self.hprof("annotate", "left", "--focus=right", profile, status=1).stderr)
        self.assertRegex(self.hprof("annotate", "--asm", "qsort", profile).stdout, r"qsort \(libc.so.6\).*(\n.*)+ [0-9a-f]+: ")

    def test_a_program_named_like_a_function(self):
        shutil.copy(self.program, self.dir / "left")
        shutil.copy(self.inputs[1], self.dir)
        self.assertEqual([function["name"] for function in self.functions("left")], ["left"])
        self.assertEqual(self.functions("./left")[0]["name"], "shared")

    def test_an_inlined_function_has_its_own_lines_and_instructions(self):
        self.spin()
        (step,), (main,) = self.functions("step", "--asm"), self.functions("main", "--asm")
        own = {entry["address"] for entry in step["lines"] if entry["address"]}
        self.assertLess(own, {entry["address"] for entry in main["lines"]})
        self.assertEqual({entry["line"] for entry in step["lines"] if entry["self_seconds"]}, {5})
        self.assertIn("(in step)", self.hprof("annotate", "--asm", "main").stdout)

    def test_source_as_people_save_it_and_cold_stretches(self):
        text = SPIN % ("\t// remark\n" * 50)
        self.spin(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(), "my spin.c")
        shown = self.hprof("annotate", "main").stdout
        self.assertRegex(shown, r" 10 {18}step\(\);\n(.*\n){2,8} +\.\.\.\n(.*\n){3} +62  }\n\Z")
        self.assertEqual(self.hprof("annotate", "--all", "main").stdout.count("// remark"), 50)

    def test_stale_missing_and_rebuilt_inputs_are_named(self):
        program = self.spin()
        self.assertFalse(self.functions("main")[0]["stale"])
        later = program.path.stat().st_mtime + 5
        os.utime(self.write("spin.c", "int x;\n"), (later, later))
        self.assertTrue(self.functions("main")[0]["stale"])
        self.assertIn("spin.c is newer than the build", self.hprof("annotate", "main").stdout)
        os.utime(self.dir / "spin.c", (0, 0))
        self.assertIn("spin.c has fewer lines", self.hprof("annotate", "main").stdout)
        (self.dir / "spin.c").unlink()
        self.assertRegex(self.hprof("annotate", "step").stdout, r"(?s)source cannot be shown.*% .* 5\n")
        program.path.unlink()
        self.assertIn("instructions cannot be shown", self.hprof("annotate", "--asm").stdout)

    def test_without_debug_information(self):
        self.spin(flags=["-g0"])
        self.assertIn("compile with -g", self.hprof("annotate").stdout)
        self.assertRegex(self.hprof("annotate", "--asm").stdout, r"% .* [0-9a-f]+: ")

    def test_classic_files(self):
        program = self.build(SOURCE, way="glibc")
        self.execute(program)
        for options in ([], ["--asm"]):
            (left,) = self.functions("left", program, *options)
            self.assertEqual(sum(calls_of(entry).get("leaf", 0) for entry in left["lines"]), 1001)
        self.assertIn("~callees", self.hprof("annotate", "left", program).stdout)
