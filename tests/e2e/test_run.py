"""`hprof run`, `hprof env` and the choice between commands."""
import fcntl
import os
import shutil
import signal
import subprocess

import harness
from harness import HPROF, PREFIX


class Case(harness.Case):
    def program(self, **options):
        return self.build("stand_in.c", **{"way": "run", **options})

    def started(self, *arguments, **options):
        """hprof's process, and the pid that the program prints once it is ready."""
        process = self.start([HPROF, "run", *arguments], **options)
        return process, int(process.stdout.readline())

    def moved_tree(self, name):
        tree = self.dir / name
        for part in ("bin", "lib"):
            shutil.copytree(PREFIX / part, tree / part, symlinks=True)
        return tree


class Commands(Case):
    def test_help_and_version(self):
        self.assertIn("hprof run", self.hprof("--help").stdout)
        self.assertRegex(self.hprof("--version").stdout, r"^hprof \d+\.\d+\.\d+\n$")
        self.assertIn("eval", self.hprof("env", "--help").stdout)

    def test_a_full_disk_is_an_error_and_a_closed_pipe_is_quiet(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.hprof("--help", stdout=full, status=1).stderr)
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.assertEqual(self.hprof("--help", stdout=writing, status=-signal.SIGPIPE).stderr, "")
        self.assertEqual(self.hprof("--help", stdout=writing, restore_signals=False).stderr, "")

    def test_a_program_named_like_a_command_gets_a_hint(self):
        self.program(output="record")
        self.assertIn("write ./record", self.hprof("record", "gmon.out", status=127).stderr)

    def test_errors_cannot_steer_the_terminal(self):
        self.assertNotIn("\033", self.hprof("run", "./\033[2J", status=127).stderr)


class Environment(Case):
    def after(self, script, hprof=HPROF, **options):
        return self.command("sh", "-c", f'eval "$("$0" env)"; {script}', hprof, **options).stdout

    def test_twice_is_as_once_and_no_element_is_empty(self):
        show = 'echo "$LIBRARY_PATH|$COMPILER_PATH"'
        env = {"LIBRARY_PATH": "/a::/b c", "COMPILER_PATH": ""}
        folder = PREFIX.resolve() / "lib/hprof/lib"
        self.assertEqual(self.after(f'{show}; eval $("$0" env); {show}', env=env), f"{folder}:/a:.:/b c|{folder}\n" * 2)

    def test_a_moved_tree_with_an_awkward_name_works(self):
        tree = self.moved_tree("it's $HOME `x` \"é\"")
        source = harness.PROGRAMS / "stand_in.c"
        found = self.after(f"command -v gprof; cc -pg '{source}' -o prog && ./prog", tree / "bin/hprof")
        self.assertEqual(found, f"{tree}/lib/hprof/bin/gprof\n")
        self.assertFalse(self.profile("prog")["estimated"])

    def test_a_colon_or_a_missing_runtime_is_explained(self):
        tree = self.moved_tree("a:b")
        result = self.command(tree / "bin/hprof", "env", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("colon", result.stderr)
        shutil.rmtree(tree / "lib")
        self.assertIn("make install", self.command(tree / "bin/hprof", "run", "true", status=125).stderr)


class Starting(Case):
    def test_the_program_gets_its_arguments_streams_and_variables(self):
        script = 'cat; echo "$@" "$HPROF_FREQUENCY $HPROF_CLOCK $HPROF_CHECKPOINT"; exit 3'
        result = self.hprof("record", "--raw", "-F500", "--clock", "timer", "sh", "-c", script, "sh", "-o", "--raw",
                            input="in\n", status=3)
        self.assertEqual((result.stdout, result.stderr), ("in\n-o --raw 500 timer 1\n", ""))

    def test_the_program_inherits_what_hprof_did(self):
        def unusual_signals():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        for command in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            plain = self.command(*command, preexec_fn=unusual_signals)
            self.assertEqual(self.hprof("run", "--raw", "--", *command, preexec_fn=unusual_signals).stdout, plain.stdout)

    def test_the_users_own_preload_and_options_stay(self):
        env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=9", "HPROF_CHECKPOINT": "0"}
        output = self.hprof("run", "--raw", "printenv", *env, env=env).stdout
        self.assertRegex(output, r"preload\.so:libm\.so\.6\nverify_asan_link_order=0:exitcode=9\n0\n$")

    def test_a_tree_whose_name_has_a_space_or_colon_preloads(self):
        program = self.program()
        for name in ("a b", "a:b", "$LIB"):
            result = self.command(self.moved_tree(name) / "bin/hprof", "run", "--raw", "-o", "out", "env", program)
            self.assertEqual(result.stderr, "")
            self.assertEqual(self.profile("out").calls("step"), 7)

    def test_own_failures_have_their_own_statuses(self):
        self.write("notes.txt", "text")
        self.write("own-script", "#!/no/such/shell\n").chmod(0o755)
        for arguments, status, words in [
            ([], 125, "needs a program"),
            (["--nothing", "true"], 125, "no option --nothing"),
            (["-o"], 125, "-o needs a value"),
            (["-F", "fast", "true"], 125, "1 to 50000"),
            (["-o", "missing/out", "true"], 125, "create the folder"),
            (["-o", ".", "true"], 125, "is a folder"),
            (["./notes.txt"], 126, "Permission denied"),
            (["./missing"], 127, "not found"),
            (["own-script"], 127, "write ./own-script"),
            (["./own-script"], 127, "interpreter"),
        ]:
            self.assertIn(words, self.hprof("run", *arguments, status=status).stderr)
        self.assertIn("HPROF_CLOCK", self.hprof("run", "true", env={"HPROF_CLOCK": "sundial"}, status=125).stderr)
        self.assertEqual(sorted(os.listdir(self.dir)), ["notes.txt", "own-script"])

    def test_a_program_is_never_overwritten(self):
        script = self.write("script", "true\n")
        script.chmod(0o755)
        for path, command in [(self.program().path, "true"), (script, script)]:
            before = path.read_bytes()
            self.assertIn("is a program", self.hprof("run", "-o", path, command, status=125).stderr)
            self.assertEqual(path.read_bytes(), before)

    def test_a_source_file_is_neither_run_nor_overwritten(self):
        source = self.write("main.c", "int main(void) {}\n")
        for arguments, status in [(["-o", "main.c", "true"], 125), (["main.c"], 127), (["./main.c"], 126)]:
            self.assertIn("is a source file", self.hprof("run", *arguments, status=status).stderr)
        self.assertEqual(source.read_text(), "int main(void) {}\n")

    def test_without_perf_event_a_static_program_is_explained_and_an_older_profile_kept(self):
        self.hprof("run", "--raw", "true")
        older = (self.dir / "gmon.out").read_bytes()
        result = self.command(self.without_perf(), harness.HPROF, "run", self.program(hooks=(), flags=["-static"]))
        self.assertIn("statically linked", result.stderr)
        self.assertIn("from an earlier one", result.stderr)
        self.assertEqual((self.dir / "gmon.out").read_bytes(), older)

    def test_a_static_program_with_the_runtime_is_profiled(self):
        result = self.hprof("run", "-o", "out", self.program(way="env", flags=["-static"]))
        self.assertNotIn("statically", result.stderr)
        self.assertEqual(self.profile("out").calls("step"), 7)


class Signals(Case):
    def test_hprof_ends_by_the_signal_that_ended_the_program(self):
        program = self.program()
        for number, send in [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGQUIT, os.killpg)]:
            process, _ = self.started(program, "wait", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
            send(process.pid, number)
            self.assertIn(number.name, self.finish(process, status=-number).stderr)
            self.assertEqual(self.profile("gmon.out").calls("step"), 7)

    def test_a_signal_arrives_once_however_it_is_addressed(self):
        process, _ = self.started("--raw", self.program(), "count")
        os.killpg(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN)
        os.killpg(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        self.finish(process, status=3)

    def test_killing_hprof_kills_the_program(self):
        process, _ = self.started(self.program(), "wait")
        process.kill()
        self.finish(process, status=-signal.SIGKILL, timeout=20)  # The pipes close only when all have ended.

    def test_a_closed_standard_error_does_not_change_the_status(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.hprof("run", "sh", "-c", "exit 5", stderr=writing, status=5)


class Finishing(Case):
    def test_the_summary_says_how_to_go_on(self):
        result = self.hprof("run", "-o", "my run", self.program())
        self.assertEqual(result.stdout, "")
        self.assertIn("exit 0", result.stderr)
        self.assertTrue(result.stderr.endswith("hprof 'my run'\n"), result.stderr)
        self.assertEqual(sorted(os.listdir(self.dir)), ["my run", "stand_in"])

    def test_a_device_gets_the_profile_as_it_is(self):
        result = self.hprof("run", "-o", "/dev/stdout", self.program(), text=False)
        self.assertEqual(result.stderr, b"")
        self.assertEqual(self.profile(self.write("piped", result.stdout)).calls("step"), 7)

    def test_a_damaged_file_keeps_its_warning(self):
        script = f"{self.program()}; printf junk >>gmon.out; kill -KILL $$"
        self.hprof("run", "--checkpoint=0", "sh", "-c", script, status=-signal.SIGKILL)
        self.assertTrue((self.dir / "gmon.out").read_bytes().endswith(b"junk"))
        result = self.hprof("gmon.out")
        self.assertIn("cut short", result.stdout + result.stderr)

    def test_lines_outlive_the_program_unless_raw(self):
        program = self.program()
        self.hprof("run", "-o", "finished", program)
        self.hprof("run", "--raw", "-o", "raw", program)
        line = self.profile("finished").function("step")["line"]
        program.path.unlink()
        step = self.profile("finished").function("step")
        self.assertEqual((os.path.basename(step["file"]), step["line"], step["calls"]), ("stand_in.c", line, 7))
        self.assertIsNone(self.profile("raw").function("step")["line"])

    def test_a_process_may_save_after_the_run_has_been_finished(self):
        harness.require("gprof")
        program = self.program()
        process = self.start([HPROF, "run", program, "daemon"], stdin=subprocess.PIPE)
        self.assertEqual(process.wait(60), 0)
        self.assertEqual(self.profile("gmon.out").calls("step"), 27)
        self.finish(process)
        self.assertEqual(self.profile("gmon.out").calls("step"), 327)
        self.assertRegex(self.command("gprof", "-b", "-p", program).stdout, r" 327 .* step\n")

    def test_another_runs_file_is_left_alone(self):
        self.hprof("run", "--raw", "-o", "other", "true")
        other = (self.dir / "other").read_bytes()
        process, pid = self.started("--checkpoint=0", self.program(), "wait")
        (self.dir / "other").rename(self.dir / "gmon.out")
        os.kill(pid, signal.SIGKILL)
        self.assertIn("another run", self.finish(process, status=-signal.SIGKILL).stderr)
        self.assertEqual((self.dir / "gmon.out").read_bytes(), other)

    @harness.full_only
    def test_a_folder_that_stays_locked_costs_only_the_finishing(self):
        script = f"{self.program()}; echo $$; read line"
        process, pid = self.started("sh", "-c", script, stdin=subprocess.PIPE)
        folder = os.open(self.dir, os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        os.kill(pid, signal.SIGKILL)
        self.assertIn("keeps its folder locked", self.finish(process, status=-signal.SIGKILL).stderr)
        self.assertEqual(self.profile("gmon.out").calls("step"), 7)


class Ranks(Case):
    def check_both_orders(self, launch):
        program = self.program()
        self.write("gmon.out.7", "not of this run")
        for order in ([HPROF, "run", *launch], [*launch, HPROF, "run"]):
            result = self.command(*order, program)
            self.assertEqual(result.stderr.count("hprof gmon.out.*"), 1, result.stderr)
            hidden = program.path.rename(self.dir / "hidden")
            for rank in range(3):
                step = self.profile(f"gmon.out.{rank}").function("step")
                self.assertEqual(step["calls"], 7)
                self.assertIsNotNone(step["line"])
                (self.dir / f"gmon.out.{rank}").unlink()
            hidden.rename(program.path)
        self.assertEqual((self.dir / "gmon.out.7").read_text(), "not of this run")

    def test_slurms_variables(self):
        self.check_both_orders(["sh", "-c", 'for rank in 0 1 2; do SLURM_PROCID=$rank "$@" & done; wait', "srun"])

    @harness.full_only
    def test_open_mpi(self):
        harness.require("mpirun.openmpi")
        local = ["--host", "localhost:3", "--bind-to", "none", "--mca", "oob_tcp_if_include", "lo", "--mca", "plm", "isolated"]
        self.check_both_orders(["mpirun.openmpi", "--allow-run-as-root", *local, "-n", "3"])
