"""The HTML pages: their data here, and their behaviour in headless browsers, by the scripts in web/tests."""
import html.parser
import os
import platform
import shutil
import unicodedata
import unittest
from pathlib import Path

import harness
import html_case
from html_case import require_browser
from made_up_run import evenly, team

SOURCES = harness.PROGRAMS / "html"
MARKUP = "</script><img src=x onerror=alert(1)><!--<script>"
# Quotes, a separator, a formula, an escape code, a line break and bytes that are not UTF-8.
AWKWARD = b"='\";&amp;\x1b[31m\n\xff\xc0" + MARKUP.encode()


def tags_of(path):
    class Tags(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            found.append(tag)

    found = []
    Tags().feed(path.read_text("utf-8"))
    return found


class Pages(html_case.Case):
    def record_shop(self, *arguments, output="gmon.out", options=()):
        if not (self.dir / "shop").exists():
            for name in ("shop.c", "burn.h"):
                shutil.copy(SOURCES / name, self.dir)
            self.build("shop.c", way="run")
        self.hprof("run", "-o", output, *options, "./shop", *arguments)

    def test_figures_are_those_of_the_json_report(self):
        self.record_shop()
        data, profile = self.page("report.html", "report", "--expand")["views"][0], self.profile()
        functions = data["functions"]
        self.assertEqual(len(functions["name"]), len(profile["functions"]))
        for name in ("main", "checkout", "price", "weigh", "sweep"):
            index, row = functions["name"].index(name), profile.function(name)
            self.assertEqual(functions["calls"][index], row["calls"])
            self.assertAlmostEqual(functions["self"][index], row["self_seconds"] * 1e9, delta=1)
            self.assertAlmostEqual(functions["total"][index], row["total_seconds"] * 1e9, delta=1)
        whole = (profile["cpu_seconds"] - profile["overhead_seconds"]) * 1e9
        self.assertAlmostEqual(sum(data["tree"]["self"]), whole, delta=len(data["tree"]["self"]) + 1)
        self.assertLess((self.dir / "report.html").stat().st_size, 200_000)

    def test_source_is_left_out_on_request_and_missed_aloud(self):
        self.record_shop(2, 20)
        self.page("with.html", "report")
        self.assertIn("// The costliest line.", (self.dir / "with.html").read_text())
        data = self.page("without.html", "report", "--no-source")
        self.assertNotIn("BURN", (self.dir / "without.html").read_text())
        self.assertTrue(data["views"][0]["lines"]["own"])

        def shop_file(field):
            files = self.page("report.html", "report")["files"]
            return files[field][files["path"].index(str(self.dir / "shop.c"))]

        self.assertFalse(shop_file("stale"))
        excerpts = shop_file("excerpts")
        source = self.dir / "shop.c"
        source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
        os.utime(source, (0, source.stat().st_mtime + 10))
        self.assertEqual((shop_file("excerpts"), shop_file("stale")), (excerpts, True))
        source.unlink()
        self.assertIn("shop.c: No such file", shop_file("absence"))

    def test_a_long_source_file_is_cut_to_the_lines_that_matter(self):
        padding = "".join(f"// Padding, line {i}, of which the page has no need.\n" for i in range(30_000))
        self.write("long.c", padding + (SOURCES / "shop.c").read_text() + padding)
        self.execute(self.build("long.c", way="run", flags=[f"-I{SOURCES}"]), 2, 20)
        self.page("report.html", "report")
        self.assertIn("// The costliest line.", (self.dir / "report.html").read_text())
        self.assertLess((self.dir / "report.html").stat().st_size, 200_000)

    def test_report_in_a_browser(self):
        require_browser()
        self.record_shop()
        self.page("report.html", "report")
        self.browse("report.js")

    @harness.full_only
    def test_other_kinds_of_profile_in_a_browser(self):
        require_browser()
        self.hprof("run", "--wall", "-e", "page-faults", self.build("html/workers.c", way="run"))
        self.page("workers.html", "report")
        self.page("by-waiting.html", "report", "--event=waiting")
        self.write("sleep.c", "#include <unistd.h>\nint main(void) { usleep(200000); }\n")
        self.hprof("run", "--wall", self.build("sleep.c", way="run", hooks=()))
        self.page("sleep.html", "report")
        self.execute(self.build("html/shop.c", way="run", hooks=(), output="uncounted"), 2, 40)
        self.page("uncounted.html", "report", "--bottom-up")
        self.page("thread.html", "report", "--thread=sweep")
        self.record_shop(2, 20)
        self.page("focus.html", "report", "--focus=restock")
        self.page("by-file.html", "report", "--group-by=file")
        for rank in range(2):
            self.hprof("run", "--raw", "./shop", 2, 40 + 120 * rank, env={"PMI_RANK": rank, "PMI_SIZE": 2})
        self.page("ranks.html", "report", *self.dir.glob("gmon.out.*"))
        self.execute(self.build("shop.c", way="glibc", output="classic"))
        self.page("classic.html", "report", "classic")
        self.write("empty.c", "int main(void) { __builtin_abort(); }\n")
        self.execute(self.build("empty.c", way="run"), status=None)
        self.page("crash.html", "report")
        self.write("idle.c", "int main(void) {}\n")
        self.execute(self.build("idle.c", way="glibc"))
        self.page("empty.html", "report", "idle")
        self.execute(self.build("html/registry.cc", way="run"))
        self.page("registry.html", "report")
        self.write_thread_pages()
        long_name = "reconcile_all_the_ledgers_of_the_quarter"
        self.hprof("run", "-e", "page-faults", self.build("html/touch.c", way="run", flags=[f"-Dtouch={long_name}"]), 4000)
        self.page("long-name.html", "report", "--event=page-faults")
        self.hprof("run", "--heap", self.build("heap/lives.c", flags=["-ldl"]), "phases")
        self.page("heap.html", "report")
        self.browse("kinds.js")

    @harness.full_only
    @unittest.skipUnless(platform.machine() == "x86_64", "instrumenting needs x86-64")
    def test_counts_beside_the_source_in_a_browser(self):
        require_browser()
        harness.require("valgrind")
        self.hprof("instrument", "gcc", "-g", SOURCES / "stride.c", "-o", "counted")
        self.hprof("run", "./counted")
        self.page("counted.html", "report")
        self.hprof("run", "--simulate", "--D1=32768,8,64", self.build("html/stride.c", way="run", hooks=()))
        self.page("simulated.html", "report")
        self.browse("counts.js")

    def write_thread_pages(self):
        for threads in (1, 2, 64):
            self.write(f"run{threads}.out", team(threads, evenly, serial_ms=640).encode())
        self.page("speedup.html", "scale", "--threads=1,2,64", "--profiles=run{p}.out")
        self.page("timeline.html", "report", "run2.out")

    def write_diff_pages(self):
        self.record_shop(40, 200, output="slow.out", options=["--repeat=3"])
        self.record_shop(10, 16, output="fast.out", options=["--repeat=3"])
        self.page("diff.html", "diff", "slow.out", "fast.out")

        def record_edits(output, *arguments, opt="-O0", runs=1):
            program = self.build("html/edits.c", way="run", opt=opt)
            self.hprof("run", "-o", output, f"--repeat={runs}", program, *arguments)

        record_edits("O0.out", 150, 0)
        record_edits("single.out", 20, 0)
        record_edits("sleeping.out", 20, 1200, runs=3)
        record_edits("awake.out", 20, 0, runs=3)
        record_edits("O2.out", 150, 0, opt="-O2")  # The program of the others is gone.
        self.page("single.html", "diff", "O0.out", "single.out")
        self.page("awake.html", "diff", "sleeping.out", "awake.out")
        self.page("optimised.html", "diff", "O0.out", "O2.out")
        self.page("unoptimised.html", "diff", "O2.out", "O0.out")

        parts = [f"part{i}" for i in range(30)]
        calls = "".join(f"{part}();" for part in parts)
        main = f"int main(int argc, char **argv) {{ while (argc--) {{ {calls} }} }}\n"
        program = self.build(self.write("parts.c", "".join(f"void {part}(void) {{}}\n" for part in parts) + main), way="run")
        self.hprof("run", "-o", "once.out", program)
        self.hprof("run", "-o", "twice.out", program, "again")
        self.page("parts.html", "diff", "once.out", "twice.out")

    def write_table_page(self):
        """Needs the profiles of write_diff_pages."""
        self.write("cut.out", (self.dir / "fast.out").read_bytes()[:700])
        self.execute(self.build("shop.c", way="glibc", output="classic"), 2, 4)
        (self.dir / "gmon.out").rename(self.dir / "classic.out")
        # As an archive from a Mac has it, with accents apart from their letters.
        folder = self.dir / unicodedata.normalize("NFD", "Zoë-Núñez")
        folder.mkdir()
        self.hprof("run", "-o", folder / "gmon.out", self.build("shop.c", way="run", opt="-O1", output="other"), 40, 200)
        expectations = ["calls(weigh) < 1000", "calls(price) == 4", "speedup > 1"]
        expectations += [f"calls(main) < {limit}" for limit in range(2, 8)]
        profiles = ["slow.out", "fast.out", "cut.out", "classic.out", f"{folder.name}/gmon.out"]
        options = ["--baseline=slow.out", "--column=calls(weigh)", *(f"--expect={each}" for each in expectations)]
        self.page("table.html", "table", *options, *profiles)
        self.page("wide.html", "table", *(f"--column=calls(main)+{i}" for i in range(13)), "slow.out")

    def write_pages_by_page_faults(self):
        program, by_faults = self.build("html/touch.c", way="run"), "--event=page-faults"
        for pages in (2000, 8000):
            self.hprof("run", "-e", "page-faults", "-o", f"{pages}.out", program, pages)
        self.page("faults-diff.html", "diff", by_faults, "2000.out", "8000.out")
        self.page("faults-table.html", "table", by_faults, "2000.out", "8000.out")
        sizes = "--sizes=2000,4000,8000"
        self.page("faults-scale.html", "scale", "-e", "page-faults", by_faults, sizes, "-r2", "--", program, "{n}")

    @harness.full_only
    def test_diff_scale_and_table_in_a_browser(self):
        require_browser()
        self.write_diff_pages()
        self.write_table_page()
        self.write_pages_by_page_faults()
        self.page("scale.html", "scale", "--sizes=100,200,400,800", "--predict=1e6", "-r2", "--", "./shop", "{n}", 4)
        program = self.build("html/growth.c", way="run", flags=["-lm"])
        sizes = "--sizes=100,400,1600,6400,7000,7500,8000,25600"
        self.page("growth.html", "scale", sizes, "--predict=1e9", "-r2", "--", program, "{n}")
        self.browse("commands.js")

    def test_outside_text_stays_text(self):
        folder = self.dir / os.fsdecode(AWKWARD.replace(b"\n", b" "))
        folder.mkdir(parents=True)
        source = folder / "<b>&'.c"
        body = b"for (volatile long i = 0; i < n; i++) {} /* " + AWKWARD.replace(b"\n", b"\v") + b" */"
        # Long enough to be sampled, except in scale's many runs.
        start = b"void plain(long);\nint main(int argc, char **argv) { long n = argc == 2 ? 1e8 : 1; plain(n); "
        source.write_bytes(start + body + b" }\n")
        self.write("plain.c", "void plain(long n) { for (volatile long i = 0; i < n; i++) {} }\n")
        self.command("gcc", "-pg", "-c", "plain.c")
        program = self.build(source, "plain.o", way="run", output="<i>&'")
        self.command("objcopy", "--redefine-sym", "plain=" + os.fsdecode(AWKWARD[1:]), program)
        profile = folder / "gmon.out"
        self.hprof("run", "-o", profile, program, os.fsdecode(AWKWARD))

        self.page("report.html", "report", profile)
        self.page("diff.html", "diff", profile, profile)
        self.page("table.html", "table", profile, self.write(folder / "cut.out", profile.read_bytes()[:100]))
        self.page("scale.html", "scale", "--sizes=1,2,3", "--", program, "{n}", os.fsdecode(AWKWARD))
        expected = ["html", "head", "meta", "meta", "meta", "link", "title", "style", "body", "script", "script", "pre"]
        for name in ("report", "diff", "table", "scale"):
            self.assertEqual(tags_of(self.dir / f"{name}.html"), expected)
            self.assertNotRegex((self.dir / f"{name}.html").read_text("utf-8"), r"[\x00-\x08\x0b-\x1f]|\\u001b")
        if harness.FULL:
            require_browser()
            self.browse("text.js")

    @harness.full_only
    def test_twenty_thousand_functions(self):
        unit = Path(self.build("html/many.c", way="run", flags=["-c"])).read_bytes()
        copies = [self.write(f"u{i}.o", unit.replace(b"u00_", b"u%02d_" % i)) for i in range(40)]
        program = self.build(self.write("many.c", "int main(void) {}\n"), *copies, way="run", output="linked")
        self.hprof("run", "-F", 10_000, program)
        data = self.page("many.html", "report")["views"][0]
        self.assertGreater(len(data["functions"]["name"]), 20_000)
        # Frames without room are merged, and their time is kept.
        self.assertLessEqual(sum(row >= 0 for row in data["tree"]["row"]), 50_000)
        self.assertAlmostEqual(sum(data["tree"]["self"]), data["metric"]["whole"], delta=len(data["tree"]["self"]))
        require_browser()
        self.browse("many.js")

    @harness.full_only
    def test_duktape_fits_in_two_megabytes(self):
        source = Path("/usr/share/duktape/duktape.c")
        if not source.exists():
            raise unittest.SkipTest("duktape-dev is not installed")
        # Its #line directives name files that are not installed, which would leave the page without source.
        lines = source.read_bytes().splitlines(keepends=True)
        self.write("duktape.c", b"".join(line for line in lines if not line.startswith(b"#line")))
        program = self.build("runtime/javascript.c", "duktape.c", flags=[f"-I{source.parent}", "-lm"], way="run")
        self.execute(program, 20)
        data = self.page("report.html", "report")
        self.assertGreater(sum(len(text) for file in data["files"]["excerpts"] for text in file.get("text", [])), 100_000)
        self.assertLess((self.dir / "report.html").stat().st_size, 2_000_000)
