"""hprof run --repeat, --until and --timeout, and separate files as runs."""
import os
import pty
import signal
import subprocess
from pathlib import Path

import harness
from harness import HPROF


def checksum(data):
    return f"{len(data)} {sum(byte * (i % 7 + 1) for i, byte in enumerate(data))}"


def has_ended(pid):
    stat = Path(f"/proc/{pid}/stat")
    return not stat.exists() or ") Z " in stat.read_text()


class Series(harness.Case):
    def setUp(self):
        self.program = self.build("compare/series.c", way="run")
        (self.dir / "tmp").mkdir()
        self.env = {"TMPDIR": self.dir / "tmp"}

    def tearDown(self):
        self.assertEqual(list((self.dir / "tmp").iterdir()), [])

    def run_series(self, options, *arguments, **more):
        return self.hprof("run", *options.split(), self.program, *arguments, env=self.env, **more)


class Repeat(Series):
    def test_runs_add_up_and_keep_their_own_figures(self):
        summary = self.run_series("--repeat 4", "uneven").stderr
        profile = self.profile()
        self.assertEqual(profile.calls("steady"), 4)
        self.assertEqual([process["run"] for process in profile["processes"]], [0, 1, 2, 3])
        short, long, short_again, long_again = (run["cpu_seconds"] for run in profile["runs"])
        self.assertGreater(min(long, long_again), max(short, short_again))
        self.assertIn("4 runs, exit 0", summary)
        # The share is 9% or 67% by turns. Sampling alone would give about 5 points.
        self.assertGreater(profile.function("fickle")["total_margin"], 25)

    def test_separate_files_are_runs(self):
        for name in "abcd":
            self.run_series(f"--raw -o {name}.out", "uneven")
        profile = self.profile(*(f"{name}.out" for name in "abcd"))
        self.assertEqual(len(profile["runs"]), 4)
        self.assertGreater(profile.function("fickle")["total_margin"], 25)

    def test_files_of_ranks_and_of_other_programs_are_one_run(self):
        for rank in (0, 1):
            self.hprof("run", "--raw", "-r", "3", "-o", "ranks", self.program, "brief", env={"PMI_RANK": rank})
        self.assertEqual(len(self.profile("ranks.0", "ranks.1")["runs"]), 3)
        self.assertIn("3 runs, 2 ranks", self.hprof("ranks.0", "ranks.1").stdout)
        self.run_series("--raw -o a.out", "brief")
        self.hprof("run", "--raw", "-o", "b.out", "true")
        self.assertEqual(len(self.profile("a.out", "b.out")["runs"]), 1)

    def check_brief_runs(self, clock):
        self.run_series(f"--repeat 200 --clock {clock}", "brief")
        profile = self.profile()
        self.assertEqual(profile["clock"], clock)
        self.assertEqual(profile.calls("larger"), 200)
        self.assertGreater(profile.function("larger")["total_percent"],
                           max([row["total_percent"] for row in profile.rows("smaller") + profile.rows("[unsampled]")]))

    @harness.full_only
    def test_brief_runs_are_ranked_on_task_clock(self):
        self.require_event("task-clock")
        self.check_brief_runs("task-clock")

    @harness.full_only
    def test_brief_runs_are_ranked_on_the_timer(self):
        self.check_brief_runs("timer")

    def test_a_run_that_goes_wrong_ends_the_series_and_is_kept(self):
        for action, status, words in ("crashes", -signal.SIGABRT, "by a signal"), ("fails", 9, "exited with 9"):
            with self.subTest(action):
                self.write("runs", "")
                self.assertRegex(self.run_series("--repeat 9", "third", action, status=status).stderr, f"run 3 .*{words}")
                self.assertEqual(self.profile().calls("step"), 3)

    @harness.full_only
    def test_a_delay_counts_from_the_start_of_each_run(self):
        self.hprof("run", "--raw", "-r", "3", "--delay", "500", "sh", "-c", '"$0" brief; sleep 0.5', self.program)
        self.assertEqual([row["calls"] for row in self.profile().rows("larger") if row["calls"]], [])

    def test_a_steady_status_other_than_zero_is_no_fault(self):
        self.run_series("--repeat 3", "third", "fails", "first", status=9)
        self.assertEqual(self.profile().calls("step"), 3)

    def test_ctrl_c_keeps_the_finished_runs(self):
        process = self.start([HPROF, "run", "-r", "9", self.program, "third", "hangs"], env=self.env)
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        self.assertIn("run 3 was interrupted", self.finish(process, -signal.SIGINT).stderr)
        profile = self.profile()
        self.assertEqual((profile.calls("step"), profile["ending"]["status"]), (2, 0))

    def test_until_stops_when_precise_or_says_that_it_is_not(self):
        self.assertRegex(self.run_series("--until 40%", "brief").stderr, "runs the leading shares are within")
        self.assertGreaterEqual(len(self.profile()["runs"]), 5)
        self.assertRegex(self.run_series("--until 0.01 --repeat 6", "brief").stderr, "after 6 runs .* only .*--repeat")
        self.assertIn("--max-time", self.run_series("--until 0.01% --max-time 0.1", "brief").stderr)

    def test_bad_options_are_refused_before_anything_runs(self):
        for options in "--repeat 0", "--repeat 1e9", "--repeat x", "--until 0", "--until 2s", "--timeout -1", "--max-time 5":
            with self.subTest(options):
                self.assertIn(options.split()[0], self.run_series(options, "uneven", status=125).stderr)
        self.hprof("run", "-r", "2", "./absent", status=127, env=self.env)
        self.assertFalse((self.dir / "runs").exists() or (self.dir / "gmon.out").exists())

    @harness.full_only
    def test_progress_goes_only_to_a_terminal(self):
        ours, theirs = pty.openpty()
        self.hprof("run", "--raw", "-r", "3", "sleep", "0.6", stderr=theirs)
        self.assertRegex(os.read(ours, 4096).decode(), r"[12] of 3 runs done")
        self.assertEqual(self.hprof("run", "--raw", "-r", "3", "sleep", "0.6").stderr, "")
        os.close(ours)
        os.close(theirs)


class Input(Series):
    DATA = bytes(range(32, 127)) * 3000  # Several times what a pipe holds.

    def test_each_run_reads_a_pipe_from_its_start_however_far_it_goes(self):
        output = self.run_series("--raw -r 4", "reads", "100000", input=self.DATA.decode()).stdout
        self.assertEqual(output.splitlines(), [checksum(self.DATA[: 100000 * run]) for run in (1, 2, 3, 4)])

    def test_a_file_is_rewound_to_where_it_stood(self):
        with open(self.write("input", self.DATA), "rb", buffering=0) as stream:
            stream.seek(5)
            output = self.run_series("--raw -r 2", "reads", "999999", stdin=stream).stdout
        self.assertEqual(output.splitlines(), [checksum(self.DATA[5:])] * 2)

    def test_input_that_never_ends_is_not_waited_for(self):
        process = self.start([HPROF, "run", "--raw", "-r", "3", self.program, "brief"], stdin=subprocess.PIPE)
        self.assertEqual(process.wait(60), 0)

    def test_what_is_typed_once_serves_all_runs(self):
        ours, theirs = pty.openpty()
        os.write(ours, b"typed\n\x04")
        output = self.run_series("--raw -r 3", "reads", "99", stdin=theirs).stdout
        self.assertEqual(output.splitlines(), [checksum(b"typed\n")] * 3)
        os.close(ours)
        os.close(theirs)


class Mistakes(harness.Case):
    def test_an_option_that_took_the_program_for_its_value_says_so(self):
        for option in ("--repeat", "--until", "--timeout"):
            self.assertRegex(self.hprof("run", option, "true", status=125).stderr, f'{option} needs .*"true"')

    def test_a_profile_named_like_a_report_is_pointed_out(self):
        self.assertIn("--format=html", self.hprof("run", "-o", "report.html", "true").stderr)
        self.assertNotIn("--format", self.hprof("run", "-o", "report.out", "true").stderr)


class Timeout(Series):
    @harness.full_only
    def test_a_hung_child_of_a_script_is_ended_and_its_profile_kept(self):
        result = self.hprof("run", "--timeout", "1", "sh", "-c", '"$0" third hangs first; echo survived', self.program, status=124)
        self.assertTrue(has_ended(int(result.stdout)))
        profile = self.profile()
        self.assertEqual(profile.calls("step"), 1)
        self.assertIn("--timeout ended the program after 1 s", " ".join(profile["warnings"]))

    def test_a_program_that_ends_in_time_is_left_alone(self):
        self.run_series("--timeout 100", "third", "fails", "first", status=9)
        self.assertNotIn("--timeout", " ".join(self.profile()["warnings"]))

    @harness.full_only
    def test_a_program_that_ignores_sigterm_is_killed(self):
        result = self.run_series("--timeout 1 --repeat 5", "third", "resists", status=124)
        self.assertTrue(has_ended(int(result.stdout)))
        self.assertGreaterEqual(self.profile().calls("step"), 2)
