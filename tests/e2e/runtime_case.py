"""The base of the runtime's tests, whose programs (tests/programs/runtime) time their own functions."""
import collections
import platform
import struct

import harness

SOURCES = harness.PROGRAMS / "runtime"

# So that the four cells also cover both ways in, with the best clock and with the timer.
WAY_AND_CLOCK = {
    ("gcc", "-O2"): ("env", None),
    ("clang", "-O0"): ("run", None),
    ("gcc", "-O0"): ("run", "timer"),
    ("clang", "-O2"): ("env", "timer"),
}


def nearest_truth(profile, measured, clocked):
    """The stopwatch runs on while the profiler works, so the truth may be lower by the profiler's own time."""
    return min(max(measured, clocked - profile["overhead_seconds"]), clocked)


class RuntimeCase(harness.Case):
    cpu = platform.machine()
    pause_error = 0.06

    def setUp(self):
        self.way, self.clock = WAY_AND_CLOCK[self.cc, self.opt]

    def compile(self, source, *flags, **options):
        """Tail calls are off unless `flags` turn them on, so that every caller has a frame."""
        options.setdefault("way", self.way)
        return self.build(SOURCES / source, flags=["-fno-optimize-sibling-calls", *flags], **options)

    def compile_plugin(self, name):
        return self.compile("plugin.c", "-shared", "-fPIC", f"-DNAME={name}_work", output=f"lib{name}.so")

    def compile_tool(self, source):
        return self.build(SOURCES / source, hooks=(), way="glibc")

    def launcher(self, program):
        return [harness.HPROF, "run", "--raw", program] if program.way == "run" else [program]

    def variables(self, **more):
        """The environment of a run. Resets the stopwatch."""
        self.write("stopwatch", b"").chmod(0o666)
        return {"STOPWATCH": self.dir / "stopwatch", **({"HPROF_CLOCK": self.clock} if self.clock else {}), **more}

    def record(self, program, *arguments, env=None, wrapper=(), quiet=True, **options):
        """Runs a program and returns its profile. Leaves what it printed in self.done."""
        (self.dir / "gmon.out").unlink(missing_ok=True)
        words = [*wrapper, *self.launcher(program), *arguments]
        self.done = self.command(*words, env=self.variables(**env or {}), **options)
        if quiet:
            self.assertEqual(self.done.stderr, "")
        return self.read(program)

    def read(self, program, *files):
        """The profile, which must account for all its time."""
        profile = self.profile(program, *files)
        self.assertFalse(profile["estimated"], "glibc's profiler ran, not hprof's")
        charged = sum(row["self_seconds"] for row in profile["functions"])
        self.assertAlmostEqual(charged + profile["overhead_seconds"], profile["cpu_seconds"], delta=0.001)
        return profile

    def stopwatch(self):
        """CPU seconds by function, as the program measured them."""
        spent = collections.Counter()
        for seconds, name in struct.iter_unpack("d40s", (self.dir / "stopwatch").read_bytes()):
            spent[name.rstrip(b"\0").decode()] += seconds
        return spent

    sample_rate = 1000
    require_clock = harness.Case.require_event

    def assert_calls(self, profile, **expected):
        self.assertEqual({name: profile.calls(name) for name in expected}, expected)

    def assert_seconds(self, profile, measured, truth, what):
        """Compares a sampled time with the stopwatch.

        The faster samples at the start of a run say nothing about the rest, and so count as ordinary ones.
        """
        cpu = profile["cpu_seconds"]
        self.assertGreater(measured, 0, f"{what} has no time")
        truth = nearest_truth(profile, measured, truth)
        samples = min(profile["samples"], round(cpu * self.sample_rate))
        self.assert_share(measured / cpu, truth / cpu, samples, f"{what}'s share of {cpu:.3f} s")

    def assert_times(self, profile, *names):
        spent = self.stopwatch()
        self.assertGreaterEqual(profile["cpu_seconds"], 0.97 * sum(spent[name] for name in names), "time was lost")
        for name in names:
            self.assertIn(name, spent)
            self.assert_seconds(profile, profile.function(name)["total_seconds"], spent[name], name)

    def assert_pause_left_out(self, profile):
        """`wanted` keeps its time, and the run has no more than that: `unwanted` ran in the pause.

        Samples divide the CPU time between the pause and the rest, but they err only where a stretch of work begins or
        ends. So the limit is far below a binomial's, and it is a fixed share of the work.
        """
        spent = self.stopwatch()
        allowed = self.pause_error * (spent["wanted"] + spent["unwanted"])
        measured = profile.function("wanted")["total_seconds"]
        self.assertAlmostEqual(measured, nearest_truth(profile, measured, spent["wanted"]), delta=allowed)
        self.assertAlmostEqual(profile["cpu_seconds"], spent["wanted"], delta=allowed)

    def assert_contains(self, profile, outer, *inner):
        """Stacks are whole: `outer` has at least 99% of the time of functions that ran only below it."""
        below = sum(profile.function(name)["total_seconds"] for name in inner)
        self.assertGreater(below, 0)
        self.assertGreaterEqual(profile.function(outer)["total_seconds"], 0.99 * below, f"{outer} above {inner}")

    def assert_phases(self, profile):
        """The whole truth about phases.c."""
        self.assert_calls(profile, main=1, many_cheap_calls=1, few_costly_calls=1, tick=5000, compute=1010)
        self.assertEqual(profile.callers("compute"), {"many_cheap_calls": 1000, "few_costly_calls": 10})
        self.assert_times(profile, "many_cheap_calls", "few_costly_calls")
        self.assert_contains(profile, "main", "many_cheap_calls", "few_costly_calls")
