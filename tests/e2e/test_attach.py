"""hprof run -p, -t, -a and -C. With -a and -C, -p keeps the samples to the test's own process."""
import collections
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import harness
from watch_case import WatchCase, cpu_seconds, paranoia

DUKTAPE = Path("/usr/share/duktape")


class AttachCase(WatchCase):
    def setUp(self):
        self.require_event()

    def attach(self, *arguments, hprof=harness.HPROF, **options):
        recorder = self.start([hprof, "run", *arguments], **options)
        self.assertIn("press Ctrl-C to stop", recorder.stderr.readline())
        return recorder

    def detach(self, recorder, *report_options):
        recorder.send_signal(signal.SIGINT)
        self.finish(recorder)
        return self.profile("--no-inlines", *report_options)

    def sample(self, process, *arguments, seconds=0.2, **options):
        """Stays attached while the process uses that much CPU time."""
        recorder = self.attach(*(arguments or ["-p", process.pid]), **options)
        self.let_compute(process, seconds)
        return self.detach(recorder)

    def assert_both(self, profile, *callers):
        """The workload's `both` spends three parts in `heavy` and one in `light`."""
        heavy, light = (profile.function(name)["total_seconds"] for name in ("heavy", "light"))
        self.assert_share(heavy / (heavy + light), 0.75, profile["samples"])
        sampled = profile["cpu_seconds"] - sum(row["self_seconds"] for row in profile.rows("[unsampled]"))
        for name in callers:
            self.assertGreater(profile.function(name)["total_seconds"], 0.98 * sampled, name)


@harness.across_compilers
class Stacks(AttachCase):
    def test_stacks_reach_main_and_the_process_runs_on(self):
        work = self.work()
        process = self.running(work, "deep", 10)
        profile = self.sample(process)
        self.assert_both(profile, "both", "descend", "main")
        self.assertIsNone(profile.calls("heavy"))
        self.assertEqual(profile["ending"]["kind"], "detached")
        self.assertIsNone(process.poll())
        if shutil.which("gprof"):
            self.assertRegex(self.command("gprof", "-b", "-p", work).stdout, r"heavy\n.*light\n")

    def test_through_a_signal_handler(self):
        profile = self.sample(self.running(self.work(), "signal"), seconds=0.1)
        self.assertGreaterEqual(profile.function("main")["total_seconds"], profile.function("handler")["total_seconds"])
        self.assertNotIn("outer callers", " ".join(profile["warnings"]))

    def test_a_static_program(self):
        self.assert_both(self.sample(self.running(self.work(flags=["-static"]), "deep", 2)), "main")

    def test_frame_pointers_where_there_are_no_tables(self):
        work = self.work(flags=["-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer", "-ldl"])
        self.assert_both(self.sample(self.running(work, "deep", 2)), "descend", "main")


class Attach(AttachCase):
    def test_new_threads_libraries_children_and_programs_are_followed(self):
        plugin = self.build_library("watch/plugin.c", hooks=(), way="run")
        process = self.running(self.work(), "change", plugin, stdin=subprocess.PIPE)
        recorder = self.attach("-p", process.pid)
        self.finish(process, input="\n")
        self.finish(recorder)
        profile = self.profile("--no-inlines")
        # Each part clocks itself to about 60 ms; the child's samples are 1 ms apart, as are the others'.
        for name, seconds in {"latecomer": 0.06, "plugin_work": 0.0625, "heavy": 0.06, "compute": 0.12}.items():
            self.assertAlmostEqual(profile.function(name)["total_seconds"], seconds, delta=0.25 * seconds, msg=name)
        self.assertEqual([row["ending"]["kind"] for row in profile["processes"]], ["exec", "ended", "ended"])
        for row in profile["processes"]:
            self.assertLess(row["cpu_seconds"], 1.1 * row["elapsed_seconds"])
        self.assertIn("latecomer", [row["name"] for row in profile["threads"]])

    @harness.full_only
    def test_many_threads_whose_main_thread_has_ended_and_too_few_descriptors(self):
        process = self.running(self.work(), "crowd", 200)
        process.stdout.readline()
        profile = self.sample(process)
        self.assertGreaterEqual(len(profile["threads"]), 201)
        self.assertGreater(profile.function("spinner")["total_percent"], 80)
        limited = ["sh", "-c", 'ulimit -n 100; exec "$@"', "sh", harness.HPROF]
        self.assertIn("ulimit -n", self.command(*limited, "run", "-p", process.pid, "-d", 0.1, status=125).stderr)
        counts = self.command(*limited, "stat", "-e", "task-clock", "-p", process.pid, "--duration", 0.3).stderr
        self.assertRegex(counts, r"(?s) [1-9][\d.]* ms +task-clock.*taken from /proc")

    def test_one_thread(self):
        process = self.running(self.work(), "pair")
        spinner = int(process.stdout.readline())
        profile = self.sample(process, "-t", spinner)
        self.assertEqual([(row["tid"], row["name"]) for row in profile["threads"]], [(spinner, "spinner")])
        self.assertEqual(profile.rows("heavy"), [])
        self.assertIn(f"use -t {spinner}", self.hprof("run", "-p", spinner, status=125).stderr)

    @harness.full_only
    def test_periods_add_up_to_the_cpu_time_of_a_process_that_mostly_sleeps(self):
        process = self.running(self.work(), "pulse")
        seconds, rate = (10, 50) if harness.FULL else (1, 500)
        before = cpu_seconds(process.pid)
        self.hprof("run", "-p", process.pid, "-d", seconds, "-F", rate, "--timeline")
        most = cpu_seconds(process.pid) - before
        profile = self.profile()
        periods = [int(period) for period in re.findall(r"(\d+) +task-clock", self.hprof("script", "-G").stdout)]
        self.assertEqual(periods, [10**9 // rate] * profile["samples"])
        # Each CPU's event may hold back most of a period. It runs on while the host has the CPU.
        allowed = os.cpu_count() / rate + 0.05 * most + self.stolen_seconds()
        self.assertAlmostEqual(sum(periods) / 1e9, profile["cpu_seconds"], delta=allowed)
        self.assertLessEqual(profile["cpu_seconds"], most + 0.02)
        self.assert_a_fifth(process, profile["cpu_seconds"] / profile["elapsed_seconds"], profile["elapsed_seconds"])

    def test_waiting_time_by_stack_even_of_a_thread_that_never_wakes(self):
        self.require_event("context-switches")
        work = self.work()
        pulse, blocked = self.running(work, "pulse"), self.running(work, "await", 1, stdin=subprocess.PIPE)
        self.let_block(blocked)
        self.hprof("run", "-p", f"{pulse.pid},{blocked.pid}", "-d", 0.5, "--wall")
        for process, function in ((pulse, "pulse"), (blocked, "main")):
            profile = self.profile("--event=wall", f"--process={process.pid}")
            queued = sum(row["self_seconds"] for row in profile.rows("[waiting for a CPU]"))
            whole = profile.function(function)["total_seconds"] + queued
            self.assertAlmostEqual(whole, profile["elapsed_seconds"], delta=0.05 + self.stolen_seconds(), msg=function)

    @harness.full_only
    def test_a_wait_that_begins_while_hprof_attaches_has_its_own_stack(self):
        self.require_event("context-switches")
        harness.require("strace")
        if os.geteuid() != 0:
            self.skipTest("reading a sibling's stack needs root")
        self.require_command("ptrace is not allowed", "strace", "-o", "/dev/null", "true")
        self.write("moves.c", """#include <stdio.h>
            #include <unistd.h>
            void first(void) { puts("ready"); fflush(stdout); getchar(); }
            void second(void) { pause(); }
            int main(void) { first(); second(); }""")
        process = self.running(self.build("moves.c", hooks=(), way="run", opt="-O0"), stdin=subprocess.PIPE)
        self.let_block(process)
        # strace holds hprof for a second after it has read the stack, and meanwhile the program moves on.
        holder = "strace", "--trace=process_vm_readv", "--inject=process_vm_readv:delay_exit=1s"
        recorder = self.start([*holder, harness.HPROF, "run", "-p", process.pid, "-d", 0.5, "--wall"])
        self.assertIn("process_vm_readv", recorder.stderr.readline())
        print(file=process.stdin, flush=True)
        self.finish(recorder)
        self.assertGreater(self.profile("--event=wall").function("second")["total_percent"], 50)

    def test_faults_and_time_go_to_their_own_functions(self):
        process = self.running(self.work(), "await", 4000, stdin=subprocess.PIPE)
        recorder = self.attach("-p", process.pid, "-e", "task-clock,page-faults,cs:u", "-c", 100000)
        self.assertRegex(" ".join(self.detach(recorder)["warnings"]), "cs:u was not recorded.*Stay attached for longer")
        recorder = self.attach("-p", process.pid, "-e", "page-faults", "-c", 100)
        process.stdin.write("\n")
        process.stdin.flush()
        self.assertEqual(process.stdout.readline(), "done\n")
        profile = self.detach(recorder)
        # Two threads, whose events on each CPU may hold back most of a period.
        self.assertAlmostEqual(profile.function("touch")["events"]["page-faults"], 8000, delta=200 * os.cpu_count())
        self.assertEqual(profile.function("compute")["events"]["page-faults"], 0)
        self.assertAlmostEqual(profile.function("compute")["total_seconds"], 0.05, delta=0.015)

    def test_whole_cpus_with_kernel_frames(self):
        self.require_whole_cpus()
        cpu = min(os.sched_getaffinity(0))
        process = self.running(self.work(), "kernel", preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
        for where in (["-a"], ["-C", cpu]):
            profile = self.sample(process, *where, "-p", process.pid, seconds=0.1)
            self.assertEqual([row["pid"] for row in profile["processes"]], [process.pid])
            self.assertGreater(profile.function("read_zeros")["total_percent"], 95)
            kernel = [row for row in profile["functions"] if row["module"] == "[kernel]"]
            self.assertGreater(sum(row["self_percent"] for row in kernel), 80)
            self.assertAlmostEqual(sum(row["self_seconds"] - row["system_seconds"] for row in kernel), 0)
            with open("/proc/kallsyms") as names:
                if int(names.readline().split()[0], 16):
                    self.assertIn("vfs_read", [row["name"] for row in kernel])

    def test_a_user_samples_user_mode_and_is_told_what_is_missing(self):
        if paranoia() != 2:
            self.skipTest("needs kernel.perf_event_paranoid=2")
        user, hprof = self.unprivileged(), self.copy_tree("tree")
        process = self.running(self.work(), "kernel", **user)
        profile = self.sample(process, hprof=hprof, **user)
        self.assertGreater(profile.function("[unsampled]")["self_percent"], 70)
        self.assertIn("kernel mode was not permitted", " ".join(profile["warnings"]))
        refused = self.command(hprof, "run", "-a", "-p", process.pid, "-d", 0.1, status=125, **user)
        self.assertIn("perf_event_paranoid=0", refused.stderr)
        if user:
            roots = self.running(self.dir / "work", "pulse")
            self.assertIn("another user's", self.command(hprof, "run", "-p", roots.pid, status=125, **user).stderr)

    @harness.full_only
    def test_a_program_that_was_replaced_keeps_its_names(self):
        work = self.work()
        process = self.running(work, "deep", 1)
        work.path.unlink()
        self.work(opt="-O0")
        profile = self.sample(process)
        self.assert_both(profile, "main")
        self.assertIn("has changed since the run", " ".join(profile["warnings"]))

    def test_a_stack_deeper_than_its_copy_is_reported(self):
        process = self.running(self.work(), "deep", 20)
        profile = self.sample(process, "-p", process.pid, "--stack-size=8")
        self.assert_both(profile, "descend")
        self.assertIn("raise --stack-size", " ".join(profile["warnings"]))

    def test_samples_that_overflow_the_buffer_are_reported(self):
        """The process then leaves that buffer's CPU, so that no later record of its own brings the news."""
        process = self.running(self.work(), "deep", 1)
        os.sched_setaffinity(process.pid, [min(os.sched_getaffinity(0))])
        recorder = self.attach("-p", process.pid, "-F", 10000, "--stack-size=63")
        recorder.send_signal(signal.SIGSTOP)
        self.let_compute(process, 0.3)
        os.sched_setaffinity(process.pid, [max(os.sched_getaffinity(0))])
        recorder.send_signal(signal.SIGCONT)
        self.let_compute(process, 0.05)
        self.assertRegex(" ".join(self.detach(recorder)["warnings"]), r"\d+ samples were lost")

    def test_refusals_and_mistakes_leave_the_older_profile(self):
        work = self.work()
        pid = self.running(work, "pulse").pid
        older = self.write("gmon.out", "older")
        for before, arguments, message in [
            ([self.without_perf()], ["-p", pid], r"cannot attach to process \d+ \(work\): perf_event is blocked"),
            ([], ["-p", 2**31 - 2], "is not running"),
            ([], ["-p", pid, "-C", 8000], "CPU 8000 is not online"),
            ([], ["-p", pid, "--repeat=2"], "--repeat is for a program that hprof starts"),
            ([], ["-d", 1, work], "use --timeout"),
            ([], ["-p", pid, "-o", work], "is a program"),
            ([], ["-p", pid, "-o", "absent/file"], "No such file"),
        ]:
            with self.subTest(arguments):
                self.assertRegex(self.command(*before, harness.HPROF, "run", *arguments, status=125).stderr, message)
        self.assertEqual(older.read_text(), "older")

    def test_hardware_events_with_unequal_periods(self):
        self.require_event("cycles")
        self.require_event("instructions")
        process = self.running(self.work(), "deep", 1)
        profile = self.sample(process, "-p", process.pid, "-e", "cycles,instructions", seconds=0.5)
        for event in ("cycles", "instructions"):
            heavy, light = (profile.function(name)["events"][event] for name in ("heavy", "light"))
            self.assert_share(heavy / (heavy + light), 0.75, profile["samples"], event)

    @harness.full_only
    def test_duktape_agrees_with_perf(self):
        harness.require("perf")
        if not (DUKTAPE / "duktape.c").exists():
            self.skipTest("duktape-dev is not installed")
        sources = [harness.ROOT / "bench/javascript.c", DUKTAPE / "duktape.c"]
        self.command("gcc", "-O2", f"-I{DUKTAPE}", *sources, "-lm", "-o", "duk", timeout=600)
        process = self.start([self.dir / "duk", 100000])
        perf = self.start(["perf", "record", "-N", "-o", "perf.data", "-e", "task-clock:u", "-F", 997, "-p", process.pid])
        profile = self.sample(process, seconds=2)
        perf.send_signal(signal.SIGINT)
        self.finish(perf, status=None)
        self.assertGreater(profile.function("main")["total_percent"], 95 - sum(row["self_percent"] for row in profile.rows("[unsampled]")))
        symbols = re.findall(r"(\S+) \((.*)\)", self.command("perf", "script", "-i", "perf.data", "-F", "ip,sym,dso").stdout)
        theirs = collections.Counter(name.split(".")[0] for name, module in symbols if module.endswith("/duk"))
        ours = {row["name"]: row["self_seconds"] for row in profile["functions"] if row["module"] == str(self.dir / "duk")}
        samples = min(theirs.total(), profile["samples"]) / 2  # The errors of two profiles add up.
        for name, count in theirs.most_common(20):
            self.assert_share(ours.get(name, 0) / sum(ours.values()), count / theirs.total(), samples, name, slack=0.03)
