"""Failures are loud and harmless, files are where they belong, and memory is bounded."""
import os
import resource
import stat
from pathlib import Path

import harness
from runtime_case import RuntimeCase

OLDER = b"an older profile"


@harness.across_compilers
class Failures(RuntimeCase):
    def assert_finished_with_one_line(self, done, pattern):
        self.assertEqual(done.stdout[:9], "finished\n")
        self.assertRegex(done.stderr, rf"\Ahprof: .*{pattern}.*\n\Z")

    def test_full_disk(self):
        harness.require("unshare", "mount")
        (self.dir / "disk").mkdir()
        private = ["unshare", "--map-root-user", "--mount"]
        mount = "mount -t tmpfs -o size=64k tmpfs disk"
        self.require_command("a private file system cannot be mounted here", *private, "sh", "-c", mount)
        script = f"""{mount} && cd disk && echo older >gmon.out && ! cat /dev/zero >filler 2>/dev/null &&
                     "$@" && cat gmon.out && ls -A"""
        done = self.command(*private, "sh", "-c", script, "sh", *self.launcher(self.compile("phases.c", way="env")))
        self.assert_finished_with_one_line(done, r"gmon\.out.*No space left")
        self.assertEqual(done.stdout.split(), ["finished", "older", "filler", "gmon.out"])

    def test_file_size_limit(self):
        older = self.write("gmon.out", OLDER)
        done = self.execute(self.compile("phases.c", way="env"),
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
        self.assert_finished_with_one_line(done, r"gmon\.out.*too large")
        self.assertEqual(older.read_bytes(), OLDER)

    def test_read_only_folder(self):
        program = self.compile("phases.c", way="env")
        older = self.write("locked/gmon.out", OLDER)
        older.chmod(0o444)
        older.parent.chmod(0o555)
        self.addCleanup(older.parent.chmod, 0o755)
        done = self.execute(program, cwd=older.parent, **self.unprivileged())
        self.assert_finished_with_one_line(done, r"gmon\.out.*Permission denied")
        self.assertEqual(older.read_bytes(), OLDER)

    @harness.full_only
    def test_no_memory_left(self):
        program = self.compile("memory.c")
        older = self.write("gmon.out", OLDER)
        self.assert_finished_with_one_line(self.execute(program, "exhausted"), "memory")
        if older.read_bytes() != OLDER:
            self.assert_calls(self.read(program), before=1)

    @harness.full_only
    def test_two_runs_in_one_folder_do_not_mix(self):
        program = self.compile("phases.c")
        for run in [self.start([*self.launcher(program), calls]) for calls in (1000, 20000, 300000)]:
            self.finish(run)
        self.assertIn(self.read(program).calls("tick"), (1000, 20000, 300000))
        self.execute(program, 7)
        self.assert_calls(self.read(program), tick=7, main=1)

    def test_no_temporary_file_is_left(self):
        program = self.compile("processes.c")
        (self.dir / "tmp").mkdir()
        self.execute(program, "all_at_once", env={"TMPDIR": self.dir / "tmp"}, umask=0o027)
        self.assertEqual(sorted(path.name for path in self.dir.rglob("*")), ["gmon.out", "processes", "tmp"])
        self.assertEqual(stat.S_IMODE((self.dir / "gmon.out").stat().st_mode), 0o640)


class Files(RuntimeCase):
    def test_output_variable(self):
        program = self.compile("phases.c")
        self.execute(program, env={"HPROF_OUTPUT": "my profile"})
        self.assert_calls(self.read(program, "my profile"), tick=5000)
        self.assertFalse((self.dir / "gmon.out").exists())

    def test_gmon_out_prefix(self):
        program = self.compile("phases.c")
        process = self.start([program], env={"GMON_OUT_PREFIX": "run"})
        self.finish(process)
        self.assert_calls(self.read(program, f"run.{process.pid}"), tick=5000)

    def test_setuid_program_ignores_the_variables(self):
        if os.geteuid() != 0 or os.statvfs(self.dir).f_flag & os.ST_NOSUID:
            self.skipTest("needs root and a file system that honours setuid")
        if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            self.skipTest("setuid has no effect here")
        program = self.compile("phases.c")
        self.dir.chmod(0o777)
        os.chown(program, harness.NOBODY, harness.NOBODY)
        program.path.chmod(0o4700)
        steering = {"HPROF_OUTPUT": "chosen", "GMON_OUT_PREFIX": "chosen", "HPROF_RUN": f"1:0:{self.dir}/chosen"}
        self.execute(program, env=steering)
        self.assertEqual(sorted(path.name for path in self.dir.iterdir()), ["gmon.out", "phases"])
        self.assertEqual((self.dir / "gmon.out").stat().st_uid, harness.NOBODY)


class Memory(RuntimeCase):
    @harness.full_only
    def test_stacks_are_shortened_at_the_cap(self):
        self.require_clock("task-clock")  # The timer gives too few stacks to fill a mebibyte soon.
        program = self.compile("memory.c")
        profile = self.record(program, "wander", env={"HPROF_STACK_MEMORY": 1, "HPROF_FREQUENCY": 10000})
        self.assertIn("shortened", self.hprof(program).stdout + self.hprof(program).stderr)
        self.assert_calls(profile, leaf=30000)
        self.assertEqual(sum(row["calls"] for row in profile["functions"] if row["name"].startswith("step")), 61 * 30000)
        self.assertGreater(profile["cpu_seconds"], 0.97 * self.stopwatch()["wander"])
        self.assertGreater(profile.function("leaf")["self_percent"], 50)

    @harness.full_only
    def test_memory_follows_distinct_stacks_not_run_time(self):
        engine = Path("/usr/share/duktape")
        if not (engine / "duktape.c").exists():
            self.skipTest("duktape-dev is not installed")
        program = self.compile("javascript.c", engine / "duktape.c", f"-I{engine}", "-lm", opt="-O0")
        costs = []
        for rounds in (40, 400):
            profile = self.record(program, rounds)
            self.assertGreater(profile.function("main")["total_percent"], 99)
            costs.append((profile["processes"][0]["runtime_memory_bytes"], (self.dir / "gmon.out").stat().st_size))
        for short, long in zip(*costs):
            self.assertLess(long, 2 * short, costs)
