"""--focus, --ignore, --sort, --group-by, the call trees, and reports on a terminal."""
import collections
import fcntl
import os
import pty
import re
import signal
import struct
import termios

import harness
from tour_case import SOURCE, TourCase, line_of, whole

ESCAPE = r"\x1b\[\d+m"


def total(profile, name):
    return profile.function(name)["total_seconds"]


class Selection(TourCase):
    def test_focus_keeps_whole_stacks_and_rescales(self):
        focused = self.narrowed("--focus=left")
        self.assert_same(whole(focused), total(self.truth, "left"))
        self.assert_same(total(focused, "main"), total(self.truth, "left"))
        self.assert_same(total(focused, "shared"), self.truth.arc("left", "shared")["seconds"])
        self.assert_same(focused.function("left")["total_percent"], 100, within=1e-6)
        self.assert_same(focused["selected_percent"], self.truth.function("left")["total_percent"], within=1e-6)
        self.assertEqual(focused.rows("right"), [])
        self.assertRegex(self.report("--focus=left"), r"Only stacks with left: \d+% of the run")

    def test_counts_are_those_of_the_selection_or_absent(self):
        focused, rest = self.narrowed("--focus=left"), self.narrowed("--ignore=left")
        self.assertEqual([focused.calls(name) for name in ("left", "shared", "leaf", "main")], [1, 3, 1001, None])
        self.assertEqual([rest.calls(name) for name in ("main", "shared")], [1, 1])
        self.assertEqual(rest.rows("leaf"), [])
        # even is first called from outside odd, and its calls of odd are all inside.
        cycle = self.narrowed("--focus=odd")
        self.assertEqual([cycle.calls("odd"), cycle.calls("even")], [3, 3])

    def test_ignore_is_the_rest_of_focus(self):
        for patterns in (["shared"], ["left", "even"], ["qsort"], ["^(left|right)$"], ["libc.so.6"], ["tour.c"]):
            parts = [whole(self.narrowed(*(f"--{how}={pattern}" for pattern in patterns))) for how in ("focus", "ignore")]
            self.assert_same(sum(parts), whole(self.truth), patterns)
            self.assertGreater(parts[0], 0)

    def test_a_whole_name_is_not_a_pattern(self):
        self.assert_same(whole(self.narrowed("--focus=sort")), total(self.truth, "sort"))
        self.assert_same(whole(self.narrowed("--focus=^le")), total(self.truth, "left"))

    def test_mistakes(self):
        for options, status, phrase in (
            (["--focus=absent"], 1, 'matches "absent"'),
            (["--ignore=absent"], 0, "nothing in the profile matches"),
            (["--focus=a("], 2, "regular expression"),
            (["--ignore=a("], 2, "regular expression"),
            (["--sort=size"], 2, "choose from: self"),
            (["--group-by=calls"], 2, "choose from: module"),
            (["--group-by=file,"], 2, "no key"),
            (["--sort=calls,module"], 2, "cannot be sorted"),
            (["--group-by=cpu"], 1, "--timeline"),
            (["--fold", "--expand"], 2, "opposites"),
        ):
            self.assertIn(phrase, self.hprof(*options, *self.inputs, status=status).stderr)

    def test_an_empty_selection_is_an_empty_report(self):
        for format in ("text", "html", "json", "csv", "svg", "dot", "folded", "callgrind", "pprof", "speedscope"):
            content = self.report(f"--format={format}", "--focus=left", "--ignore=left", "--top-down", text=False)
            self.assertNotRegex(content if format != "html" else b"", rb"\bnan\b|\bshared\b(?!\")", format)

    def test_classic_files_are_narrowed_by_their_estimates(self):
        program = self.build(SOURCE, way="glibc")
        self.execute(program)
        truth, focused = self.profile(program), self.profile("--focus=left", program)
        self.assert_same(whole(focused), total(truth, "left"))
        self.assert_same(total(focused, "shared"), total(truth, "shared") * 3 / 4)
        self.assertEqual((focused["estimated"], focused.calls("shared")), (True, 3))
        self.assert_same(whole(self.profile("--group-by=line", program)), whole(truth))
        self.assertIn("no threads", self.hprof("--group-by=thread", program, status=1).stderr)


class Arrangement(TourCase):
    def test_sort(self):
        for key, figure in (
            ("total", lambda row: -row["total_seconds"]),
            ("calls", lambda row: -(row["calls"] or 0)),
            ("per-call", lambda row: -row["total_seconds"] / row["calls"] if row["calls_exact"] and row["calls"] else 1),
            ("name", lambda row: row["name"].encode()),
        ):
            figures = [figure(row) for row in self.narrowed(f"--sort={key}")["functions"]]
            self.assertEqual(figures, sorted(figures), key)
        self.assertRegex(self.report("--sort=calls"), r"by calls\n.*\n.* 1,001 .* leaf ")

    def test_groups_hold_their_functions(self):
        for key, perf_key in (("module", "dso"), ("file", "srcfile")):
            expected = collections.Counter()
            for row in self.truth["functions"]:
                expected[os.path.basename(row[key] or row["module"] or row["name"])] += row["self_seconds"]
            grouped = self.narrowed(f"--group-by={key}")
            self.assertEqual(grouped, self.narrowed(f"--sort={perf_key}"))
            for row in grouped["functions"]:
                self.assert_same(row["self_seconds"], expected[row["name"]], row["name"])
                self.assertIsNone(row["calls"])
            self.assert_same(whole(grouped), whole(self.truth))

    def test_lines_have_their_own_and_their_callees_time(self):
        grouped = self.narrowed("--group-by=line")
        self.assert_same(total(grouped, f"tour.c:{line_of('main calls left')} (main)"), total(self.truth, "left"))
        work = line_of("shared's work")
        own = sum(line["self_seconds"] for line in self.truth["lines"] if line["line"] == work)
        self.assert_same(grouped.function(f"tour.c:{work} (shared)")["self_seconds"], own)

    def test_threads_have_the_time_that_selecting_them_gives(self):
        rows = {re.sub(r".*\((.*)\)", r"\1", row["name"]): row for row in self.narrowed("--group-by=thread")["functions"]}
        alone = self.narrowed("--thread=worker")
        self.assert_same(rows["worker"]["self_seconds"], whole(alone) - sum(row["self_seconds"] for row in alone.rows("[unsampled]")))
        split = self.narrowed("--group-by=thread,function")
        workers = [row for row in split["functions"] if row["name"].startswith("worker, ")]
        self.assertEqual(len(workers), 2)
        self.assert_same(sum(row["total_seconds"] for row in workers), total(self.truth, "worker"))
        self.assert_same(whole(split), whole(self.truth))

    def test_trees(self):
        report = self.narrowed("--top-down", "--bottom-up", "--fold")

        def node(tree, *path):
            parent = None
            for name in path:
                parent = next(i for i, node in enumerate(report[tree]) if (node["parent"], node["name"]) == (parent, name))
            return report[tree][parent]

        down, up = node("top_down", "main", "left", "shared"), node("bottom_up", "shared", "left", "main")
        self.assertEqual((down["calls"], up["calls"]), (3, 3))
        self.assert_same(down["total_seconds"], self.truth.arc("left", "shared")["seconds"])
        self.assert_same(up["total_seconds"], down["self_seconds"])
        self.assertEqual([node("top_down", "main", "even", *path)["calls"] for path in ([], ["odd"])], [1, None])
        self.assertRegex(self.report("--top-down"), r" 1  [├└] left\n.* 3  [│ ] └ shared\n")
        self.assertRegex(self.report("--bottom-up"), r" 4  shared\n.* [13]  ├ (left|right)\n")

    def test_every_level_of_a_tree_deeper_than_the_page_can_be_read(self):
        depth = 80
        links = "".join(f"void f{i}(void) {{ f{i + 1}(); }}\n" for i in reversed(range(1, depth)))
        self.write("chain.c", f"void f{depth}(void) {{ for (volatile int i = 0; i < 50000000; i++); }}\n"
                              f"{links}int main(void) {{ f1(); }}\n")
        program = self.build("chain.c", opt="-O0")
        self.execute(program)
        tree = self.hprof("--top-down", program).stdout
        rows = re.findall(r" 1  (?:\[\+(\d+)\] )?([│ ]*[├└] )f(\d+)\n", tree)
        self.assertEqual([(int(left_out or 0) + len(branches) // 2, int(name)) for left_out, branches, name in rows],
                         [(level, level) for level in range(1, depth + 1)])
        self.assertLessEqual(max(map(len, tree.splitlines())), 100)


class Terminal(TourCase):
    def on_terminal(self, *arguments, columns=80, status=0, env=None):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        process = self.start([harness.HPROF, *arguments], {"TERM": "xterm", "NO_COLOR": "", **(env or {})}, stdout=theirs)
        os.close(theirs)
        shown = b""
        with open(ours, "rb", 0) as terminal:
            # A read that is under way as the other end closes can fail before the last output has passed through.
            for _ in range(2):
                with self.assertRaises(OSError):
                    while True:
                        shown += terminal.read(65536)
        self.finish(process, status)
        return shown.decode().replace("\r\n", "\n")

    def test_colour_and_bars_only_on_a_terminal(self):
        for command in ([], ["--top-down"], ["annotate"]):
            coloured = self.on_terminal(*command, *self.inputs)
            self.assertRegex(coloured, ESCAPE)
            self.assertRegex(coloured, "[█-▏]")
            for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
                self.assertEqual(self.on_terminal(*command, *self.inputs, env=env), re.sub(ESCAPE, "", coloured))
            self.assertNotRegex(self.report(*command, env={"COLUMNS": 40}), "[\x1b█-▏]")
        self.on_terminal("-o", "report.txt", *self.inputs)
        self.assertEqual((self.dir / "report.txt").read_text(), self.report())

    def test_long_names_are_shortened_to_the_width(self):
        name = "a_very_long_name_" * 7 + "end"
        program = self.build(SOURCE, flags=[f"-Dshared={name}"])
        self.execute(program)
        for columns in (80, 100, 200):
            for command in ([], ["--top-down", "--bottom-up"], ["annotate", "left"]):
                shown = re.sub(ESCAPE, "", self.on_terminal(*command, program, columns=columns))
                self.assertEqual([line for line in shown.splitlines() if len(line) > columns], [])
                self.assertIn("_name_end" if columns < 200 else name, shown)
        self.assertRegex(re.sub(ESCAPE, "", self.on_terminal(program)), r"% ±.* 4 .*\.\.\.\w*long_name_end\n")
        self.assertIn(name, self.on_terminal("--all", program))

    def test_binary_output_is_kept_off_a_terminal(self):
        self.assertEqual(self.on_terminal("--format=pprof", *self.inputs, status=2), "")

    def test_a_closed_pipe_ends_quietly(self):
        for arguments in ([], ["--format=folded"], ["--format=pprof"], ["annotate", "--asm"]):
            for is_ignored in (False, True):
                reader, writer = os.pipe()
                os.close(reader)
                done = self.hprof(*arguments, *self.inputs, stdout=writer, restore_signals=not is_ignored, status=None)
                os.close(writer)
                self.assertIn(done.returncode, (0, -signal.SIGPIPE))
                self.assertNotRegex(done.stderr, "(?i)pipe|cannot")
