"""The benchmark still runs and fills its page in. Its figures are not judged here."""
import re

import harness

BENCH = harness.ROOT / "bench" / "run.py"


class Benchmark(harness.Case):
    def test_every_part_has_a_place_on_the_page(self):
        parts = re.search(r"choose from (.*)", self.command(BENCH, "none", status=2).stderr)[1].split(", ")
        page = (harness.ROOT / "docs" / "benchmark.md").read_text()
        self.assertEqual(sorted(set(re.findall(r"^<!-- (\S+) -->$", page, re.M)) - {"end"}), sorted(parts))

    @harness.full_only
    def test_a_workload_fills_in_its_table(self):
        page = self.write("page.md", "before\n<!-- threads -->\nold\n<!-- end -->\nafter\n")
        self.command(BENCH, "threads", "--hprof", harness.HPROF, "--folder", self.dir / "bench", "--rounds", 1,
                     "--tools", "hprof env", "--update", page)
        self.assertRegex(page.read_text(), r"(?s)^before\n<!-- threads -->\n\nThe plain build .* for 40,000,00\d calls"
                                           r".*\| hprof env \| +\d+\.\d\d \|.*\n\n<!-- end -->\nafter\n$")
