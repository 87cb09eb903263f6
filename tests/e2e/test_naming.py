"""What a report calls its rows and threads, where it finds their source, and which totals it doubts."""
import csv
import io
import os
import platform
import re
import shutil
import unittest
from pathlib import Path

import harness

SPIN = "for (volatile long i = 0; i < 15000000; i = i + 1);"


class Labels(harness.Case):
    def test_every_format_shows_what_namesakes_differ_in(self):
        self.write("prog.cc", f"""
            #include <list>
            #include <vector>
            template <class Container> void walk(const Container &) {{ {SPIN} }}
            int main() {{ walk(std::vector<int>()); walk(std::list<int>()); }}""")
        self.execute(self.build("prog.cc", opt="-O0", way="run"))
        labels = {"walk<std::vector<>>", "walk<std::list<>>"}
        formats = [[f"--format={name}"] for name in ("text", "json", "csv", "folded", "dot", "callgrind", "speedscope")]
        for command in [*formats, ["--top-down"], ["annotate", "walk<>"], ["diff", "gmon.out"]]:
            with self.subTest(command):
                text = self.hprof(*command, "gmon.out").stdout
                self.assertEqual({label for label in labels if label in text}, labels)
        rows = csv.DictReader(io.StringIO(self.hprof("diff", "--format=csv", "gmon.out", "gmon.out").stdout))
        self.assertEqual({row["label"] for row in rows if row["name"] == "walk<>"}, labels)
        self.hprof("check", "--expect", "calls(walk<std::list<>>) == 1")
        self.assertEqual(len(self.profile("--focus=walk<std::list<>>").rows("walk<>")), 1)

    def test_shortening_keeps_the_part_that_differs(self):
        space, method = "n" + "_long" * 8, "advance" + "_further" * 12
        classes = "".join(f"struct {name} {{ static void {method}() {{ {SPIN} }} }};" for name in ("Ocean", "Forest"))
        self.write("prog.cc", f"""
            namespace {space} {{ {classes} }}
            int main() {{ {space}::Ocean::{method}(); {space}::Forest::{method}(); }}""")
        self.execute(self.build("prog.cc", opt="-O0", way="run"))
        for command in [], ["--top-down"], ["--format=dot"], ["diff", "gmon.out"]:
            with self.subTest(command):
                lines = [line for line in self.hprof(*command, "gmon.out").stdout.splitlines() if "further" in line]
                rows = [line for line in lines if "..." in line and "Amdahl" not in line and "speedup" not in line]
                self.assertEqual({("Ocean" in line, "Forest" in line) for line in rows}, {(True, False), (False, True)})


class Threads(harness.Case):
    @harness.full_only
    def test_a_thread_is_named_by_the_users_function(self):
        self.write("prog.cc", f"""
            #include <future>
            #include <thread>
            #define KEEP __attribute__((noinline))
            KEEP void crunch(long) {{ {SPIN} }}
            KEEP void forwards(long n) {{ crunch(n + 1); }}
            KEEP void quick() {{ asm(""); }}
            KEEP int promised() {{ {SPIN} return 1; }}
            int main() {{
                std::thread a(forwards, 1), b(quick), c([] {{ {SPIN} }});
                std::async(std::launch::async, promised).get();
                a.join(), b.join(), c.join();
            }}""")
        for opt in "-O0", "-O2":
            with self.subTest(opt):
                self.execute(self.build("prog.cc", opt=opt, way="run"))
                routines = {thread["start_routine"] for thread in self.profile()["threads"]}
                self.assertEqual(routines, {"main", "forwards", "quick", "promised", "main::{lambda}"})
                self.assertEqual(self.profile("--thread=forwards").calls("crunch"), 1)


@unittest.skipUnless(platform.machine() == "x86_64", "generates x86-64 code")
class GeneratedCode(harness.Case):
    def setUp(self):
        self.program = self.build("symbols/generates.c")

    def run_it(self, *launcher):
        maps = [Path(line) for line in self.command(*launcher, self.program).stdout.split()]
        for path in maps:
            self.addCleanup(path.unlink, missing_ok=True)
        return maps

    def generated(self):
        profile = self.profile()
        self.assertEqual([text for text in profile["warnings"] if "generated" in text], [])
        return sorted(row["name"] for row in profile["functions"] if row["module"] == "[generated]")

    def test_the_profile_keeps_the_names_and_runs_share_them(self):
        for path in self.run_it(harness.HPROF, "run", "-r", "2"):
            path.unlink()
        self.assertEqual(self.generated(), ["JS:*inner loop.js:3", "script.outer"])
        self.assertGreater(self.profile().arc("enter", "script.outer")["seconds"], 0)

    def test_after_a_plain_run_the_map_is_read_unless_it_is_a_later_processs(self):
        (path,) = self.run_it()
        self.assertEqual(self.generated(), ["JS:*inner loop.js:3", "script.outer"])
        os.utime(path, (0, path.stat().st_mtime + 3600))
        self.assertEqual(self.generated(), [])


class Sources(harness.Case):
    def shown(self, *options, folder="."):
        text = self.hprof("annotate", *options, "read_net", "read_disk", self.dir / "gmon.out", cwd=self.dir / folder).stdout
        return [name for name in ("net", "disk") if f"the {name} one" in text]

    def test_sources_are_found_after_a_move_or_a_prefix_map(self):
        for name in "net", "disk":
            self.write(f"tree/{name}/util.c", f"void read_{name}(void) {{ /* the {name} one */\n{SPIN} }}")
        self.write("tree/util.c", "void read_net(void), read_disk(void); int main(void) { read_net(); read_disk(); }")
        (self.dir / "tree/build").mkdir()
        (self.dir / "elsewhere").mkdir()
        for flags in [], [f"-ffile-prefix-map={self.dir}/tree=/no/such/place"], [f"-ffile-prefix-map={self.dir}/tree=."]:
            with self.subTest(flags):
                self.command("cc", "-g", "-pg", *flags, "../util.c", "../net/util.c", "../disk/util.c", "-o", "prog",
                             cwd=self.dir / "tree/build")
                shutil.move(self.dir / "tree", self.dir / "moved")
                self.hprof("run", "moved/build/prog")
                self.assertEqual(self.shown(folder="elsewhere"), ["net", "disk"])
                shutil.move(self.dir / "moved/build/prog", self.dir / "prog")
                self.assertEqual(self.shown(), [])
                self.assertEqual(self.shown(folder="moved"), ["net", "disk"])
                self.assertEqual(self.shown("--source-dir=moved"), ["net", "disk"])
                shutil.move(self.dir / "moved", self.dir / "tree")
        self.assertIn("absent: no such folder", self.hprof("--source-dir=absent", status=1).stderr)


class TailCalls(harness.Case):
    CUT = {"by_pointer", "to_pointer", "to_library", "left", "right"}

    def test_a_total_that_may_be_cut_short_is_marked_and_does_not_pass(self):
        for hooks in ["-pg"], []:
            with self.subTest(hooks):
                self.execute(self.build("symbols/tails.c", opt="-O2", way="run", hooks=hooks))
                for name in sorted(self.CUT):
                    result = self.hprof("check", "--expect", f"total({name}) < 90%", status=None)
                    self.assertIn("tail call", result.stdout + result.stderr, name)
                    self.assertNotEqual(result.returncode, 0)
                if hooks:  # Only counts and stack frames rule the others out.
                    self.hprof("check", "--expect", "total(directly) < 90%", "--expect", "total(chooses) < 90%")
                    self.assertEqual({row["name"] for row in self.profile()["functions"] if row["total_cut_short"]}, self.CUT)
                    self.assertRegex(self.hprof("--all").stdout, r">0 .* by_pointer (.*\n)+ *>: at least")
                else:
                    self.assertRegex(self.hprof("--top-down").stdout, r"Top-down(.*\n)+.* >\d.* either\n(.*\n)* *>: at least")
                    graph = self.hprof("--all").stdout
                    entries = re.search(r"A tail call may hide some children of([^;]*);", graph)[1].split()
                    self.assertIn(re.search(r"either (\[\d+\])", graph)[1], entries)
                    self.assertNotIn("[1]", entries)

    def test_nothing_is_marked_without_tail_calls(self):
        self.execute(self.build("symbols/tails.c", opt="-O2", way="run", flags=["-fno-optimize-sibling-calls"]))
        self.assertEqual([row["name"] for row in self.profile()["functions"] if row["total_cut_short"]], [])
