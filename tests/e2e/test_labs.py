"""Each lab's solution gets full marks from examples/grade, and its unsolved program does not."""
import json
import platform
import shutil
import unittest

import harness

EXAMPLES = harness.ROOT / "examples"
LABS = sorted(path.parent for path in EXAMPLES.glob("*/lab.c"))


class Labs(harness.Case):
    def grade(self, lab, solution, status):
        self.command(EXAMPLES / "grade", lab, solution, "results.json", status=status, timeout=600,
                     env={"HPROF": harness.HPROF, "CC": "cc -Wall -Wextra -Werror"})
        return json.loads((self.dir / "results.json").read_text())

    def solve(self, lab):
        harness.require("patch")
        self.command("patch", "--fuzz=0", "-o", "solved.c", lab / "lab.c", lab / "solution.patch")
        return self.dir / "solved.c"

    def try_lab(self, number):
        lab = LABS[number - 1]
        if (lab / "simulate").exists():
            harness.require("valgrind")
        results = self.grade(lab, self.solve(lab), status=0)
        full_marks = sum(test["max_score"] for test in results["tests"])
        self.assertEqual(results["score"], full_marks)
        self.assertLess(self.grade(lab, lab / "lab.c", status=3)["score"], full_marks / 2)

    @harness.full_only
    def test_call_graph(self):
        self.try_lab(1)

    @harness.full_only
    def test_library_time(self):
        self.try_lab(2)

    @harness.full_only
    def test_complexity(self):
        self.try_lab(3)

    @harness.full_only
    def test_memory_and_threads(self):
        self.try_lab(4)

    @harness.full_only
    def test_misleading_profiles(self):
        self.try_lab(5)

    @harness.full_only
    def test_branch_prediction(self):
        self.try_lab(7)

    def for_show(self, number, *edits, solved=True):
        """Grades a program that has the right counts and output, and still the fault."""
        lab = LABS[number - 1]
        source = (self.solve(lab) if solved else lab / "lab.c").read_text()
        for old, new in edits:
            self.assertIn(old, source)
            source = source.replace(old, new)
        if (lab / "growth").exists():  # Quadratic code takes many seconds at the lab's own sizes.
            lab = shutil.copytree(lab, self.dir / "lab", dirs_exist_ok=True)
            self.write("lab/growth", "10000 120000 20")
        results = self.grade(lab, self.write("show.c", source), status=3)
        return {test["name"] for test in results.get("tests", ()) if not test["score"]} or results["output"]

    @harness.full_only
    def test_calls_for_show_do_not_earn_full_marks(self):
        harness.require("valgrind")
        scan = "for (int i = 0; i < %d; i++) { compare(tickets, tickets); }\nreturn !!wmemchr(tickets, tickets[index], index);\n"
        for show, complaint in (1, "The tickets go through compare"), (13, "grows too fast|no quadratic work"):
            edits = [("#include <stdio.h>", "#include <stdio.h>\n#include <wchar.h>"),
                     ("    for (int earlier = 0;", scan % show + "for (int earlier = 0;")]
            self.assertRegex(str(self.for_show(3, *edits, solved=False)), complaint)
        one_band = "(struct band){i * SIZE / BANDS, (i + 1) * SIZE / BANDS}", "(struct band){0, i ? 0 : SIZE}"
        self.assertIn("share the work", str(self.for_show(4, one_band)))
        sleeps = "    flush();", "for (int i = 0; i < BLOCKS; i++) { nanosleep(&(struct timespec){0, 2000000}, NULL); }\nflush();"
        self.assertIn("some other way", str(self.for_show(5, sleeps)))

    @harness.full_only
    @unittest.skipUnless(platform.machine() == "x86_64", "instrumenting needs x86-64")
    def test_vectorisation(self):
        self.try_lab(6)

    @harness.full_only
    def test_space_complexity(self):
        self.try_lab(8)

    @harness.full_only
    def test_speed_up(self):
        self.try_lab(9)

    @harness.full_only
    def test_a_fast_but_wrong_solution_gets_nothing(self):
        for source in ("int main(void) { return 0; }", "int main(void) { return 1; }", "not C"):
            self.assertEqual(self.grade(LABS[2], self.write("wrong.c", source), status=3)["score"], 0)

    def test_handouts_fit_a_page_and_solutions_apply(self):
        self.assertEqual(len(LABS), 9)
        for lab in LABS:
            self.assertLessEqual(len((lab / "README.md").read_text().splitlines()), 55, lab)
            self.solve(lab)
