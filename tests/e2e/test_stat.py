"""hprof list and hprof stat."""
import json
import signal
import statistics
import subprocess

import harness
from watch_case import WatchCase, cpu_seconds, paranoia


def by_name(part):
    return {event["name"]: event for event in part["events"]}


class List(WatchCase):
    def test_every_event_works_or_says_why_not_and_stat_agrees(self):
        listed = by_name(json.loads(self.hprof("list", "--format=json").stdout))
        wanted = """cycles instructions cache-references cache-misses branches branch-misses bus-cycles ref-cycles
            stalled-cycles-frontend stalled-cycles-backend L1-dcache-load-misses LLC-loads dTLB-load-misses cpu-clock
            task-clock page-faults minor-faults major-faults context-switches cpu-migrations alignment-faults
            emulation-faults"""
        self.assertLessEqual(set(wanted.split()), set(listed))
        counted = by_name(json.loads(self.hprof("stat", "--format=json", "-e", ",".join(listed), "true").stderr))
        for name, event in listed.items():
            self.assertEqual(event["works"], event["reason"] is None, name)
            self.assertEqual(counted[name]["count"] is None, counted[name]["reason"] is not None, name)
            if not event["works"]:
                self.assertNotEqual(counted[name]["source"], "perf_event", name)

    def test_operands_select_and_a_denial_is_explained(self):
        text = self.command(self.without_perf(), harness.HPROF, "list", "sw", "r1c2:u").stdout
        self.assertRegex(text, r"page-faults +stat only \(1\) .*\(or faults\)")
        self.assertRegex(text, r"r1c2:u +no \(1\)")
        self.assertIn("(1) perf_event is blocked", text)
        self.assertNotIn("cycles", text)
        self.assertIn('no event matches "nonesuch"', self.hprof("list", "nonesuch", status=2).stderr)


class Stat(WatchCase):
    def stat(self, *arguments, before=(), hprof=harness.HPROF, **options):
        self.result = self.command(*before, hprof, "stat", "--format=json", "-o", "stat.json", *arguments, **options)
        return json.loads((self.dir / "stat.json").read_text())

    def assert_pages_and_time(self, events, pages):
        """Starting a program takes some more faults, and ending it a little more time than it can report."""
        self.assertGreaterEqual(events["page-faults"]["count"], pages)
        self.assertLess(events["page-faults"]["count"], pages + 500)
        own = float(self.result.stdout.split()[0]) / 1e3
        self.assert_task_clock(events["task-clock"]["count"] / 1e9, own, delta=0.05 * own + 0.002)

    def test_counts_are_the_programs_own_and_agree_with_perf(self):
        self.require_event()
        work = self.work()
        events = by_name(self.stat(work, "pages", 50000, 100))
        self.assert_pages_and_time(events, 50000)
        harness.require("perf")
        # One run under both, since two runs differ by more than the tools do. hprof also counts perf itself.
        perf = ["perf", "stat", "-x,", "-o", "perf.csv", "-e", "task-clock,page-faults"]
        threads = self.stat("--per-thread", *perf, work, "pages", 50000, 100)["threads"]
        (ours,) = [by_name(thread) for thread in threads if thread["name"] == "work"]
        rows = [line.split(",") for line in (self.dir / "perf.csv").read_text().splitlines() if line[:1].isdigit()]
        theirs = {row[2].split(":")[0]: float(row[0]) * (1e6 if row[1] == "msec" else 1) for row in rows}
        self.assertAlmostEqual(ours["page-faults"]["count"] / theirs["page-faults"], 1, delta=0.02)
        # hprof's count begins before the exec, and perf's after it.
        self.assert_task_clock(ours["task-clock"]["count"] / 1e9, theirs["task-clock"] / 1e9, delta=0.05 * theirs["task-clock"] / 1e9)

    def test_getrusage_stands_in_when_perf_event_is_denied(self):
        denied, work = [self.without_perf()], self.work()
        events = by_name(self.stat(work, "pages", 5000, 50, before=denied))
        self.assert_pages_and_time(events, 5000)
        self.assertEqual({events[name]["source"] for name in ("task-clock", "context-switches")}, {"getrusage"})
        for name in ("cycles", "cpu-migrations"):
            self.assertIsNone(events[name]["count"])
            self.assertIn("perf_event is blocked", events[name]["reason"])
        text = self.command(*denied, harness.HPROF, "stat", "true").stderr
        self.assertRegex(text, r"not counted +cycles")
        self.assertIn("taken from getrusage", text)

    def test_a_user_never_gets_a_false_zero_for_kernel_events(self):
        user = self.unprivileged()
        events = by_name(self.stat("-e", "cs,cs:u,faults", "sleep", 0.01, hprof=self.copy_tree("tree"), **user))
        self.assertGreaterEqual(events["cs"]["count"], 1)
        self.assertIsNone(events["cs:u"]["count"])
        if events["faults"]["source"] == "perf_event":
            self.assertEqual(events["faults"]["user_only"], paranoia() > 1)

    def test_repeats_give_mean_and_deviation(self):
        work = self.work()
        script = f"echo >>runs; exec '{work}' pages $(wc -l <runs)000 0"
        result = self.stat("-r", 3, "-e", "faults", "sh", "-c", script)
        counts = [run["events"][0]["count"] for run in result["runs"]]
        for earlier, later in zip(counts, counts[1:]):
            self.assertAlmostEqual(later - earlier, 1000, delta=50)
        self.assertEqual(result["events"][0]["count"], round(statistics.mean(counts)))
        self.assertAlmostEqual(result["events"][0]["deviation"], statistics.stdev(counts), places=3)
        self.assertRegex(self.hprof("stat", "-r2", "true").stderr, r"deviation of 2 runs\n\n.* ms ± .* task-clock")

    def test_threads_of_a_command_have_their_own_counts(self):
        self.require_event()
        result = self.stat("--per-thread", "-e", "faults", self.work(), "threads")
        faults = {thread["name"]: thread["events"][0]["count"] for thread in result["threads"]}
        self.assertEqual(list(faults), ["work", "touch-1000", "touch-3000"])
        self.assertAlmostEqual(faults["touch-1000"], 1025, delta=25)
        self.assertAlmostEqual(faults["touch-3000"], 3025, delta=25)
        self.assertEqual(sum(faults.values()), result["events"][0]["count"])

    def test_a_running_process_and_its_new_threads_in_intervals(self):
        work = self.work()
        for before in ([], [self.without_perf()]):
            with self.subTest(denied=bool(before)):
                process = self.running(work, "await", 2000, stdin=subprocess.PIPE)
                stat = self.start([*before, harness.HPROF, "stat", "-p", process.pid, "-I", 20, "-o", "stat.json"])
                self.assertIn("seconds", stat.stderr.readline())
                process.stdin.write("\n")
                process.stdin.flush()
                self.assertEqual(process.stdout.readline(), "done\n")
                stat.send_signal(signal.SIGINT)
                self.finish(stat)
                result = json.loads((self.dir / "stat.json").read_text())
                events = by_name(result)
                self.assertAlmostEqual(events["page-faults"]["count"], 4050, delta=50)
                self.assertEqual(
                    sum(by_name(interval)["page-faults"]["count"] for interval in result["intervals"]),
                    events["page-faults"]["count"],
                )
                self.assertIsNone(process.poll())

    def test_threads_that_end_while_proc_is_read_are_counted_once(self):
        denied = self.without_perf()
        process = self.running(self.work(), "churn", 500, stdin=subprocess.PIPE)
        stat = self.start([denied, harness.HPROF, "stat", "-p", process.pid, "-I", 10, "-o", "stat.json"])
        self.assertIn("seconds", stat.stderr.readline())
        print(file=process.stdin, flush=True)
        faults = int(process.stdout.readline())
        stat.send_signal(signal.SIGINT)
        self.finish(stat)
        counted = by_name(json.loads((self.dir / "stat.json").read_text()))["page-faults"]["count"]
        self.assertAlmostEqual(counted, faults, delta=20)  # Printing takes a few more.

    def test_a_process_that_is_busy_a_fifth_of_the_time(self):
        process = self.running(self.work(), "pulse")
        result = self.stat("-p", process.pid, "--duration", 3 if harness.FULL else 1)
        self.assert_a_fifth(process, result["cpus_utilized"], result["elapsed_seconds"])

    def test_threads_of_a_running_process(self):
        process = self.running(self.work(), "pair")
        spinner = int(process.stdout.readline())
        before = cpu_seconds(process.pid)
        result = self.stat("--per-thread", "-e", "task-clock", "-p", process.pid, "--", "sleep", 0.2)
        self.assertEqual([(row["tid"], row["name"]) for row in result["threads"]], [(process.pid, "work"), (spinner, "spinner")])
        self.assertEqual(sum(row["events"][0]["count"] for row in result["threads"]), result["events"][0]["count"])
        self.assertLess(0, result["events"][0]["count"] / 1e9)
        most = cpu_seconds(process.pid) - before + self.stolen_seconds()
        self.assertLess(result["events"][0]["count"] / 1e9, 1.05 * most + 0.02)

    def test_it_ends_with_the_process_and_as_the_command(self):
        process = self.start(["sleep", 0.2])
        if self.hprof("stat", "-p", process.pid, status=None).returncode:  # A slow machine may have missed it.
            self.assertEqual(process.poll(), 0)
        self.assertEqual(self.stat("sh", "-c", "exit 7", status=7)["exit_status"], 7)
        killed = self.stat("-r", 5, "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
        self.assertEqual((killed["signal"], len(killed["runs"])), (signal.SIGTERM, 1))
        self.assertEqual(self.hprof("stat", "cat", input="text").stdout, "text")
        limit = self.command("sh", "-c", 'ulimit -Sn 200; "$0" stat sh -c "ulimit -Sn"', harness.HPROF)
        self.assertEqual(limit.stdout, "200\n")

    def test_mistakes_are_named(self):
        for arguments, status, message in [
            ([], 2, "needs a program or a process"),
            (["-e", "cycle", "true"], 2, 'no event "cycle"; hprof list'),
            (["-e", "cycles:pp", "true"], 2, "the modifiers are"),
            (["-p", "12x"], 2, "--pid needs numbers"),
            (["-p", 2**31 - 2], 1, "is not running"),
            (["-d", 5], 2, "use --duration 5"),
            (["-r", 2, "-I", 100, "true"], 2, "goes with neither"),
            (["./absent"], 127, "not found"),
            (["-o", "absent/file", "true"], 1, "Counts for true"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.hprof("stat", *arguments, status=status).stderr)

    def test_hardware_counters(self):
        self.require_event("cycles")
        self.require_event("instructions")
        result = self.stat("-e", "task-clock,cycles,instructions", self.work(), "pages", 1, 200)
        events = by_name(result)
        ratio = events["instructions"]["count"] / events["cycles"]["count"]
        self.assertAlmostEqual(result["instructions_per_cycle"], ratio, places=3)
        self.assertTrue(0.1 < ratio < 10 and 0.2 < result["ghz"] < 8, result)
