"""The runtime's tests again, cross-built for AArch64 and run under qemu's user-mode emulator."""
import re
import subprocess
import unittest
from pathlib import Path

import harness
import test_runtime_control_flow
import test_runtime_counting
import test_runtime_endings
import test_runtime_linking
import test_runtime_processes
import test_runtime_sampling
import test_runtime_unnoticed

TARGET = "aarch64-linux-gnu"


class Emulated:
    """Mixed into a class of tests, to change how it builds and starts programs."""

    cpu = "aarch64"
    pause_error = 0.2  # The run's CPU time includes the emulator's start.
    widest_error = 0.25  # Slow walks make the runtime skip samples, and their time goes to whatever runs next.
    mutual_depth = 100  # An emulated walk over 1,000 frames takes 10 ms, and the runtime then skips most samples.

    @classmethod
    def setUpClass(cls):
        if not harness.FULL:
            raise unittest.SkipTest("long: set HPROF_TEST_FULL=1")
        harness.require(f"{TARGET}-gcc", f"{TARGET}-g++", "qemu-aarch64")
        if not Path(f"/usr/lib/{TARGET}/libstdc++.so.6").exists():
            raise unittest.SkipTest("libstdc++6:arm64 is not installed")
        cls.tree = harness.ROOT / "build-aarch64"  # One for all the classes.
        cls.tree.mkdir(exist_ok=True)
        configure = [harness.ROOT / "configure", f"--host={TARGET}", "--disable-analyzer", f"CC={TARGET}-gcc",
                     "CFLAGS=-O2 -g -Werror"]
        for command in (configure, ["make", "-j2"]):
            subprocess.run(["flock", ".", *command], cwd=cls.tree, env=harness.clean_environment(),
                           stdout=subprocess.DEVNULL, check=True)

    def build(self, *sources, flags=(), way="env", cc=None, **options):
        """A cross compiler ignores the variables of `hprof env`, so the folder is named with -B and -L."""
        cc = cc or self.cc
        folder = self.tree / "lib" / "hprof" / "lib"
        target = [f"--target={TARGET}"] if cc == "clang" else []
        runtime = {"env": [f"-B{folder}", f"-L{folder}"], "pkg-config": harness.pkg_config(self.tree)}.get(way, [])
        built = super().build(*sources, flags=[*flags, *target, *runtime], way="glibc",
                              cc=cc if target else f"{TARGET}-gcc", **options)
        return harness.Program(built.path, way)

    def launcher(self, program):
        preload = ["-E", f"LD_PRELOAD={self.tree}/lib/hprof/libhprof-preload.so"]
        return ["qemu-aarch64", *(preload if program.way == "run" else []), program]

    def variables(self, **more):
        """Emulated walks are slow, and at the default rate the runtime would skip most samples."""
        return super().variables(**{"HPROF_FREQUENCY": 1000, **more})

    def command(self, *words, **options):
        """Leaves out the emulator's own remark on a fatal signal."""
        done = super().command(*words, **options)
        if isinstance(done.stderr, str):
            done.stderr = re.sub(r"qemu: uncaught target signal .*\n", "", done.stderr)
        return done


def emulated(base, names):
    """A class that runs only the named tests of `base`, each in one cell, by turns."""
    methods = {name: None for name in dir(base) if name.startswith("test")}
    for turn, name in enumerate(names.split()):
        methods.update([harness.in_cell(base.plain_tests[f"test_{name}"], *harness.CELLS[turn % len(harness.CELLS)])])
    return type(base.__name__, (Emulated, base), {**methods, "__module__": __name__})


# Left out: whatever starts another AArch64 program, which the emulator cannot, or needs `hprof run` itself.
Counting = emulated(test_runtime_counting.Counting, """registers_survive both_options_count_once
    instrument_functions calls_from_a_library_are_counted moncontrol_pauses_counts_and_time""")
Sampling = emulated(test_runtime_sampling.Sampling, "time_in_the_kernel callers_pay_for_what_they_use time_in_libc")
Executables = emulated(test_runtime_linking.Executables, """branch_protection static no_pie pkg_config
    static_threads_and_exceptions""")
Libraries = emulated(test_runtime_linking.Libraries, "another_library_at_the_same_address linked_library")
Endings = emulated(test_runtime_endings.Endings, """exit underscore_exit abort crash stack_overflow sigterm
    failed_exec_counts_nothing_twice constructors_and_destructors""")
Processes = emulated(test_runtime_processes.Processes, "fork fork_in_a_thread")
Threads = emulated(test_runtime_processes.Threads, """no_call_is_lost_to_contention side_by_side all_signals_blocked
    cancelled""")
# An emulated walk over 100,000 frames takes so long that too few samples remain to judge.
ControlFlow = emulated(test_runtime_control_flow.ControlFlow, " ".join(
    name.removeprefix("test_") for name in test_runtime_control_flow.ControlFlow.plain_tests
    if "deep_recursion" not in name))
Unnoticed = emulated(test_runtime_unnoticed.Unnoticed, """errno_is_kept own_use_of_the_sampling_signal
    no_deadlock_with_malloc_or_the_loader own_malloc_and_crc32""")
