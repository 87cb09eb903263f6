"""No hidden task, no right kept, no call or second lost without a word."""
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import harness
from runtime_case import RuntimeCase

INCLUDE = f"-I{harness.PREFIX / 'include'}"


def watchers_of(pid):
    """A watcher holds its program's folder of threads as descriptor 0."""
    found = []
    for link in Path("/proc").glob("[0-9]*/fd/0"):
        try:
            if os.readlink(link) == f"/proc/{pid}/task":
                found.append(int(link.parts[2]))
        except OSError:
            continue
    return found


def users_of(pids):
    users = set()
    for pid in pids:
        try:
            users.add(int(re.search(r"^Uid:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]))
        except OSError:
            continue
    return users


class TasksCase(RuntimeCase):
    def program(self, way="env"):
        return self.compile("tasks.c", INCLUDE, way=way)

    def begin(self, program, scenario, **variables):
        """Starts a scenario that prints its process id, and waits for a line."""
        process = self.start([*self.launcher(program), scenario], env=variables, stdin=subprocess.PIPE)
        return process, int(process.stdout.readline())

    def until(self, what, probe):
        deadline = time.monotonic() + 30
        while not (found := probe()):
            self.assertLess(time.monotonic(), deadline, f"gave up waiting for {what}")
            time.sleep(0.02)
        return found

    def saved_calls(self, program):
        return (self.dir / "gmon.out").exists() and sum(row["calls"] or 0 for row in self.profile(program).rows("step"))

    def require_root(self):
        if os.geteuid():
            self.skipTest("needs root")


class Tasks(TasksCase):
    def test_the_program_has_no_child_or_thread_of_ours(self):
        for way, variables in ("run", {}), ("run", {"HPROF_WALL": 1}), ("env", {"HPROF_CHECKPOINT": 0.02}):
            with self.subTest(way=way, **variables):
                self.assert_calls(self.record(self.program(way), "is_alone", env=variables), work=1)

    def test_hprof_run_saves_a_sleeping_program_without_a_watcher(self):
        program = self.program("run")
        process, pid = self.begin(program, "pauses_twice")
        self.until("a checkpoint", lambda: self.saved_calls(program) == 1000)
        self.assertEqual(watchers_of(pid), [])
        self.finish(process, input="\n\n")
        self.assert_calls(self.read(program), step=1500)

    def test_a_process_that_outlives_hprof_run_is_still_saved(self):
        program = self.program("run")
        for scenario in "becomes_a_daemon", "becomes_an_orphan":
            (self.dir / "gmon.out").unlink(missing_ok=True)
            process, _ = self.begin(program, scenario)
            self.until(f"a checkpoint of {scenario}", lambda: self.saved_calls(program) == 1000)
            self.finish(process, input="\n")

    def test_a_killed_watcher_is_replaced(self):
        program = self.program()
        process, pid = self.begin(program, "pauses_twice", HPROF_CHECKPOINT=0.05)
        os.kill(self.until("a watcher", lambda: watchers_of(pid))[0], signal.SIGKILL)
        print(file=process.stdin, flush=True)
        self.until("a checkpoint", lambda: self.saved_calls(program) == 1500)
        self.finish(process, input="\n")
        self.assertEqual(self.read(program)["ending"]["status"], 0)
        self.assertEqual(watchers_of(pid), [])

    def test_a_watcher_keeps_no_right_that_the_program_gave_up(self):
        self.require_root()
        self.dir.chmod(0o777)
        program = self.program()
        process, pid = self.begin(program, "gives_up_root", HPROF_CHECKPOINT=0.05)
        self.assertEqual(users_of(self.until("a watcher", lambda: watchers_of(pid))), {harness.NOBODY})
        self.finish(process, input="\n")
        self.assert_calls(self.read(program), step=1000)
        process, pid = self.begin(program, "gives_up_root_quietly", HPROF_CHECKPOINT=0.05)
        self.until("root's watcher to end", lambda: 0 not in users_of(watchers_of(pid)))
        self.finish(process, input="\n")

    def test_an_end_that_cannot_be_saved_is_reported(self):
        self.require_root()
        program = self.program("run")
        process, _ = self.begin(program, "gives_up_root")
        self.until("a checkpoint", lambda: self.saved_calls(program) == 1000)
        self.assertIn("the end of this run's profile is lost", self.finish(process, input="\n").stderr)
        self.assertIn("exited without saving", " ".join(self.read(program)["warnings"]))
        self.assertIn("end of the run is missing", self.hprof("check", "gmon.out", "-e", "cpu < 9s", status=None).stdout)

    def test_a_new_pid_namespace_gets_the_programs_own_child_first(self):
        harness.require("unshare")
        self.require_command("pid namespaces need root", "unshare", "--pid", "--fork", "true")
        # As a later process of its run, it wants its watcher only after the call.
        variables = {"HPROF_CHECKPOINT": 1, "HPROF_RUN": f"7:1:{self.dir / 'gmon.out'}"}
        self.assert_calls(self.record(self.program(), "starts_a_pid_namespace", env=variables), step=1000)

    def test_superseded_saves_count_in_no_reader(self):
        program = self.program()
        profile = self.record(program, "children_save_often")
        self.assert_calls(profile, step=2000)
        self.assertEqual((len(profile["processes"]), [text for text in profile["warnings"] if "offset" in text]), (6, []))
        self.assertRegex(self.hprof("--format=gprof", "-b", "-p", program, "gmon.out").stdout, r" 2000 .* step\n")
        harness.require("gprof")
        self.assertRegex(self.command("gprof", "-b", "-p", program, "gmon.out").stdout, r" 2000 .* step\n")

    def test_a_thread_takes_under_256_kib(self):
        profile = self.record(self.program(), "many_threads")
        self.assertLess(int(self.done.stdout), 256)
        self.assert_calls(profile, step=1000000)

    def test_threads_are_counted_where_there_is_no_room_to_sample_them(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

        self.assert_calls(self.record(self.program(), "many_threads", preexec_fn=limit), step=1000000)

    def test_calls_count_exactly_when_profiling_is_said_to_be_on(self):
        profile = self.record(self.program(), "start_races_with_stop")
        self.assert_calls(profile, step=int(self.done.stdout))


class UnseenTime(TasksCase):
    def test_work_before_the_runtime_starts(self):
        profile = self.record(self.program("run"), "starts_early")
        self.assertGreaterEqual(profile.function("[before hprof started]")["self_seconds"], 0.2)
        self.hprof("check", "gmon.out", "-e", "cpu < 100ms", status=3)

    def test_work_before_exec_counts_once(self):
        profile = self.record(self.program("run"), "executes_itself")
        self.assertEqual(profile.rows("[before hprof started]") + profile.rows("[not profiled]"), [])
        self.assert_times(profile, "work")

    def test_work_after_the_last_checkpoint(self):
        profile = self.record(self.program("run"), "leaves_quietly", env={"HPROF_CHECKPOINT": 100})
        self.assert_calls(profile, step=1000)
        self.assertGreaterEqual(profile["cpu_seconds"], self.stopwatch()["leaves_quietly"])
        self.assertIn("exited without saving", " ".join(profile["warnings"]))

    def test_a_child_without_the_runtime(self):
        child = self.compile("tasks.c", INCLUDE, "-static", way="glibc", hooks=())
        self.hprof("run", "--raw", "sh", "-c", f"{child} is_alone; true", env=self.variables())
        self.assertGreaterEqual(self.profile().function("[not profiled]")["self_seconds"], self.stopwatch()["work"])


class Ranks(TasksCase):
    def test_which_variables_make_a_rank(self):
        program = self.program()
        for variables, name in (
            ({"PALS_RANKID": 2}, "gmon.out.2"),
            ({"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_NTASKS": 1}, "gmon.out"),
            ({"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_STEP_ID": 0}, "gmon.out.0"),
        ):
            self.command(program, "is_alone", env=variables)
            self.assertEqual([path.name for path in self.dir.glob("gmon.out*")], [name])
            (self.dir / name).unlink()
