"""Each lab's solution gets full marks from examples/grade, and its unsolved program does not."""
import json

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

    def test_complexity(self):
        self.try_lab(3)

    @harness.full_only
    def test_memory_and_threads(self):
        self.try_lab(4)

    @harness.full_only
    def test_misleading_profiles(self):
        self.try_lab(5)

    @harness.full_only
    def test_a_fast_but_wrong_solution_gets_nothing(self):
        for source in ("int main(void) { return 0; }", "int main(void) { return 1; }", "not C"):
            self.assertEqual(self.grade(LABS[2], self.write("wrong.c", source), status=3)["score"], 0)

    def test_handouts_fit_a_page_and_solutions_apply(self):
        self.assertEqual(len(LABS), 5)
        for lab in LABS:
            self.assertLessEqual(len((lab / "README.md").read_text().splitlines()), 55, lab)
            self.solve(lab)
