"""hprof top: as text for scripts, and in a real terminal."""
import re
import shlex

import harness
from watch_case import WatchCase


def rows_of(table):
    """Each function's self share and calls per second, by name."""
    rows = [(line[:7], line[16:29], line[31:].split()[0]) for line in table.splitlines()[3:]]
    number = lambda text: float(re.sub("[%,]", "", text)) if text.strip() else None
    return {name: (number(share), number(rate)) for share, rate, name in rows}


class Stdio(WatchCase):
    def tables(self, *arguments, before=(), **options):
        text = self.command(*before, harness.HPROF, "top", "--stdio", "-d", 0.2, *arguments, **options).stdout
        return text.replace("ready\n", "").strip().split("\n\n")

    def assert_rates(self, table):
        """Each round calls descend four times and the others once. A refresh may cut one round."""
        rows = rows_of(table)
        self.assertGreater(rows["both"][1], 0)
        self.assertAlmostEqual(rows["descend"][1] / rows["both"][1], 4, delta=0.5)

    def test_refreshes_of_a_command_have_calls_per_second_without_perf_event(self):
        (self.dir / "tmp").mkdir()
        work = self.work(hooks=["-pg"], opt="-O0")
        tables = self.tables("-n", 3, "--sort=calls", work, "deep", 3, before=[self.without_perf()], env={"TMPDIR": self.dir / "tmp"})
        self.assertEqual(len(tables), 3)
        self.assert_rates(tables[-1])
        self.assertEqual(next(iter(rows_of(tables[-1]))), "descend")
        self.assertEqual(rows_of(tables[-1])["main"][1], 0)  # It was called before this interval.
        self.assertEqual(list(self.dir.glob("tmp/*")) + list(self.dir.glob("gmon.*")), [])

    def test_a_running_process_is_sampled_and_left_alone(self):
        self.require_event()
        process = self.running(self.work(), "deep", 3)
        tables = self.tables("-n", 2, "-E", 3, "-p", process.pid, "-o", "kept.out")
        self.assertEqual([len(rows_of(table)) for table in tables], [3, 3])
        self.assertEqual(next(iter(rows_of(tables[1]).items())), ("spin", (rows_of(tables[1])["spin"][0], None)))
        self.assertGreater(self.profile("kept.out").function("both")["total_percent"], 90)
        self.assertIsNone(process.poll())

    def test_a_process_with_the_runtime_is_asked_for_its_calls(self):
        process = self.running(harness.HPROF, "run", self.work(hooks=["-pg"], opt="-O0"), "deep", 3)
        self.assert_rates(self.tables("-n", 2, "-p", process.pid, before=[self.without_perf()])[1])

    def test_a_short_program_gets_one_table_and_keeps_its_status(self):
        (table,) = self.tables("-d", 60, "sh", "-c", f"'{self.work()}' pages 1 50 >/dev/null; exit 3", status=3)
        self.assertIn("compute", rows_of(table))

    def test_an_idle_program_is_called_idle(self):
        self.assertIn("\nidle\n", self.tables("-n", 3, "-d", 0.1, "sleep", 60)[-1])


class Terminal(WatchCase):
    def tmux(self, *arguments, **options):
        return self.command("tmux", "-S", self.dir / "tmux", "-f", "/dev/null", *arguments, **options).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern, *keys):
        if keys:
            self.tmux("send-keys", *keys)
        return self.wait_until(lambda: re.search(pattern, self.screen(), re.M), lambda: f"{pattern} in\n{self.screen()}")

    def open_top(self, *arguments):
        harness.require("tmux")
        top = shlex.join(map(str, [harness.HPROF, "top", "-d", 0.1, *arguments]))
        script = f'trap : INT; stty -g >before; echo earlier; {top}; status=$?; stty -g >after; echo "status $status"; read _'
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, "sh", "-c", script)
        self.addCleanup(self.tmux, "kill-server", status=None)
        self.expect(r"self +total +calls/s +function\n.* spin")

    def assert_restored(self, status, *keys):
        self.expect(f"^status {status}$", *keys)
        self.assertRegex(self.tmux("capture-pane", "-p", "-S", "-"), r"(?m)^earlier$")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"), "0 1 0\n")
        self.assertEqual((self.dir / "after").read_text(), (self.dir / "before").read_text())

    def test_sorting_pausing_drilling_resizing_and_quitting(self):
        self.open_top(self.work(hooks=["-pg"], opt="-O0"), "deep", 3)
        self.assertNotIn("ready", self.screen())
        self.expect(r"sorted by calls\n.*\n.*\d +descend", "s", "s")
        self.expect(r"^PAUSED", "c", "p")
        paused = self.screen()
        self.expect(r"\Adescend .*\n.*\n.*callers\n(.*\n)*.* main .*\n(.*\n)*.*callees\n(.*\n)*.* both ", "Enter")
        self.expect(r"line +work.c\n(.*\n)*.*% +[\d,]+ +\d+ +both\(\);", "a")
        self.expect("callers$", "Left")
        self.expect("sorted by calls", "Left")
        self.assertEqual(self.screen(), paused)
        self.expect(r"^q quit", "p")
        for columns, lines in ((40, 8), (5, 2), (150, 50)):
            self.tmux("resize-window", "-x", columns, "-y", lines)
            self.expect(rf"\A(.*\n){{{lines - 1}}}q qui")
        self.expect(r"descend +work.c")
        self.assert_restored(0, "q")
        self.assertRegex(self.screen(), r"earlier\nready\n(.*\n)+all .* CPUs")

    def test_control_c_ends_the_command(self):
        self.open_top(self.work(), "deep", 3)
        self.assert_restored(130, "C-c")

    def test_control_c_leaves_a_process_that_was_running(self):
        self.require_event()
        process = self.running(self.work(), "deep", 3)
        self.open_top("-p", process.pid)
        self.tmux("resize-window", "-x", 60, "-y", 12)
        self.expect(r"\A(.*\n){11}q quit")
        self.assert_restored(0, "C-c")
        self.assertIsNone(process.poll())
