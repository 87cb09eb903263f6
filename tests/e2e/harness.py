"""What the end-to-end tests share: building programs, running them and reading hprof's answers.

    class Counting(harness.Case):
        def test_calls_are_exact(self):
            program = self.build("counts.c")              # from tests/programs, after `hprof env`
            self.execute(program)
            self.assertEqual(self.profile(program).calls("leaf"), 1000)

Each test has a folder of its own, self.dir, in which every command runs.
"""
import dataclasses
import functools
import json
import math
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
HPROF = Path(os.environ.get("HPROF") or ROOT / "build" / "bin" / "hprof").absolute()
PREFIX = HPROF.parents[1]
FULL = os.environ.get("HPROF_TEST_FULL") == "1"
NOBODY = 65534

# The three ways to get the runtime. build() also knows "glibc", which leaves a classic file.
WAYS = ("env", "run", "pkg-config")
CELLS = (("gcc", "-O2"), ("clang", "-O0"), ("gcc", "-O0"), ("clang", "-O2"))

full_only = unittest.skipUnless(FULL, "long: set HPROF_TEST_FULL=1")


def require(*tools):
    """Skips the test, visibly, unless all the commands are installed."""
    for tool in tools:
        if not shutil.which(tool):
            raise unittest.SkipTest(f"{tool} is not installed")


@functools.cache
def machine_offers(user=None):
    """The perf events that a user may sample here, and "waits" if blocked threads can be looked at."""
    with tempfile.TemporaryDirectory(prefix="hprof-probe-") as folder:
        os.chmod(folder, 0o755)
        subprocess.run(["cc", "-D_GNU_SOURCE", PROGRAMS / "probe.c", "-o", f"{folder}/probe"],
                       env=clean_environment(), check=True)
        return subprocess.check_output([f"{folder}/probe"], env=clean_environment(), text=True, user=user).split()


def in_cell(method, cc, opt):
    """A test's name and method for one compiler and optimisation level."""

    @functools.wraps(method)
    def test(self):
        method(self)

    test.cell = cc, opt
    return f"{method.__name__}_{cc}_{opt[1:]}", test


def across_compilers(cls):
    """Class decorator: each test runs in every cell of CELLS, or in one of them by turns unless FULL."""
    installed = [cell for cell in CELLS if shutil.which(cell[0])] or CELLS
    cls.plain_tests = {name: method for name, method in vars(cls).items() if name.startswith("test")}
    for turn, (name, method) in enumerate(cls.plain_tests.items()):
        delattr(cls, name)
        for cell in CELLS if FULL else [installed[turn % len(installed)]]:
            setattr(cls, *in_cell(method, *cell))
    return cls


def tolerance(share, samples):
    """How far a sampled share (0 to 1) may lie from the truth.

    Four standard errors of a binomial, which chance exceeds once in 16,000 tries, and two samples for the
    ends of a phase.
    """
    return 4 * math.sqrt(share * (1 - share) / samples) + 2 / samples


def stolen_seconds():
    """How long a virtual machine's host has kept its CPUs from it. That is neither CPU time nor waiting."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def clean_environment():
    """The caller's environment without anything that steers hprof, glibc's profiler or make."""
    steering = ("HPROF_", "GMON_", "GPROF_", "SLURM_", "OMPI_", "PMI", "LD_PRELOAD", "MAKE", "MFLAGS", "COLUMNS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    for name in ("PATH", "LIBRARY_PATH", "COMPILER_PATH"):  # The user may have evaluated `hprof env`.
        folders = [folder for folder in kept.pop(name, "").split(":") if folder and "/lib/hprof" not in folder]
        if folders:
            kept[name] = ":".join(folders)
    return {**kept, "LC_ALL": "C.UTF-8"}


@functools.cache
def hprof_environment(hprof=HPROF):
    """The variables that `eval "$(hprof env)"` changes."""
    before = clean_environment()
    script = 'settings=$("$0" env) && eval "$settings" && env -0'
    listing = subprocess.check_output(["sh", "-c", script, hprof], env=before, text=True)
    after = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
    return {name: value for name, value in after.items() if before.get(name) != value and "PWD" not in name}


def pkg_config(prefix=PREFIX):
    """The compiler's and the linker's flags for the runtime installed under `prefix`."""
    require("pkg-config")
    env = {**clean_environment(), "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    return shlex.split(subprocess.check_output(["pkg-config", "--cflags", "--libs", "hprof"], env=env, text=True))


@functools.cache
def command_helps():
    """The --help of each command that `hprof --help` lists."""

    def help_of(*words):
        return subprocess.check_output([HPROF, *words, "--help"], text=True)

    listing = help_of().split("Example:")[0]
    return {name: help_of(name) for name in re.findall(r"^  ([a-z]+)", listing, re.M)}


def options_in_help(text):
    heads = re.findall(r"^ {2,6}((?:-\w, )?-\S*)", text, re.M)
    return {name for head in heads for name in re.findall(r"--?[A-Za-z][\w-]*", head)} - {"-h", "--help"}


def compiler_for(cc, sources):
    suffixes = {Path(source).suffix for source in sources}
    if suffixes & {".f90", ".f"}:
        return "gfortran"
    if suffixes & {".cc", ".cpp"}:
        return cc.replace("gcc", "g++").replace("clang", "clang++")
    return cc


@dataclasses.dataclass
class Program:
    """A built executable. It stands for its path wherever a path is wanted."""

    path: Path
    way: str

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__


class Profile(dict):
    """The JSON report, with look-ups by function name that fail with the names that do exist."""

    def rows(self, name):
        return [row for row in self["functions"] if row["name"] == name]

    def function(self, name):
        rows = self.rows(name)
        if len(rows) != 1:
            names = [row["name"] for row in self["functions"]]
            raise AssertionError(f"{len(rows)} functions are named {name}; the profile has {names[:60]}")
        return rows[0]

    def calls(self, name):
        return self.function(name)["calls"]

    def arc(self, caller, callee):
        """The arc, or None."""
        return next((arc for arc in self["arcs"] if (arc["caller"], arc["callee"]) == (caller, callee)), None)

    def callers(self, name):
        """Counted calls of a function, by caller."""
        return {arc["caller"]: arc["calls"] for arc in self["arcs"] if arc["callee"] == name and arc["calls"]}


class Case(unittest.TestCase):
    cc, opt = "gcc", "-O2"
    widest_error = 0.15
    maxDiff = None

    def __init__(self, name="runTest"):
        super().__init__(name)
        self.cc, self.opt = getattr(getattr(self, name, None), "cell", (self.cc, self.opt))

    def run(self, result=None):
        self.stolen_before = stolen_seconds()
        return super().run(result)

    def stolen_seconds(self):
        """The most that this test can have lost. The kernel rounds its account down to a whole tick."""
        now = stolen_seconds()
        return now - self.stolen_before + 1 / os.sysconf("SC_CLK_TCK") if now else 0

    @functools.cached_property
    def dir(self):
        folder = Path(tempfile.mkdtemp(prefix="hprof-test-")).resolve()
        if os.environ.get("HPROF_TEST_KEEP") == "1":
            print(f"{self.id()} keeps {folder}", flush=True)
        else:
            self.addCleanup(shutil.rmtree, folder)
        return folder

    def write(self, name, content):
        """Creates a file in the test's folder from text or bytes, and returns its path."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, command, env=None, **options):
        """Starts a command in a process group of its own, which is killed when the test ends."""
        defaults = {"cwd": self.dir, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if options.setdefault("text", True):
            defaults.update(encoding="utf-8", errors="backslashreplace")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        variables = {**clean_environment(), **{name: str(value) for name, value in (env or {}).items()}}
        process = subprocess.Popen(
            [str(word) for word in command], env=variables, start_new_session=True, **{**defaults, **options}
        )
        self.addCleanup(self._stop, process)
        return process

    @staticmethod
    def _stop(process):
        with process:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)

    def finish(self, process, status=0, timeout=120, input=None):
        """Waits for start()'s process and checks its status: -N for signal N, None for any."""
        command = shlex.join(process.args)
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            raise self.failureException(f"no end after {timeout} s: {command}") from None
        if status is not None and process.returncode != status:
            self.fail(f"status {process.returncode}, not {status}: {command}\n{stdout or ''!s:.2000}\n{stderr!s:.6000}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def command(self, *command, status=0, timeout=120, input=None, **options):
        """Runs a command to its end. `env` adds variables; other options go to subprocess.Popen."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start(command, **options), status, timeout, input)

    def hprof(self, *arguments, **options):
        return self.command(HPROF, *arguments, **options)

    def profile(self, *arguments, **options):
        """The result of `hprof --format=json ARGUMENTS`."""
        return Profile(json.loads(self.hprof("--format=json", *arguments, **options).stdout))

    def build(self, *sources, flags=(), way="env", hooks=("-pg",), output=None, cc=None, opt=None, env=None):
        """Compiles and links sources, named from the test's folder or from tests/programs.

        `hooks` are the instrumenting options, () for none. `way` is one of WAYS, or "glibc".
        """
        paths = [self.dir / name if (self.dir / name).exists() else PROGRAMS / name for name in sources]
        compiler = compiler_for(cc or self.cc, paths)
        require(compiler)
        target = self.dir / (output or paths[0].stem)
        words = [compiler, opt or self.opt, "-g", "-D_GNU_SOURCE", "-pthread", *hooks, *paths, "-o", target, *flags]
        if way == "pkg-config":
            words += pkg_config()
        self.command(*words, env={**(hprof_environment() if way == "env" else {}), **(env or {})})
        return Program(target, way)

    def build_library(self, *sources, flags=(), output=None, **options):
        output = output or f"lib{Path(sources[0]).stem}.so"
        return self.build(*sources, flags=["-shared", "-fPIC", *flags], output=output, **options)

    def launcher(self, program):
        """The words that start a program in the way it was built for."""
        return [HPROF, "run", program] if program.way == "run" else [program]

    def execute(self, program, *arguments, **options):
        """Runs a built program, which leaves gmon.out in the test's folder."""
        return self.command(*self.launcher(program), *arguments, **options)

    def unprivileged(self):
        """Options that run a command without root's rights, in a folder that it may write to."""
        if os.geteuid() != 0:
            return {}
        self.dir.chmod(0o777)
        return {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def copy_tree(self, name):
        """Copies the tree under test into the test's folder, and returns the copy's hprof."""
        for part in ("bin", "include", "lib"):
            shutil.copytree(PREFIX / part, self.dir / name / part, symlinks=True)
        return self.dir / name / "bin" / "hprof"

    def without_perf(self):
        """A program that runs its arguments with perf_event denied."""
        return self.build("runtime/without_perf.c", hooks=(), way="glibc")

    def require_command(self, reason, *command):
        if self.command(*command, status=None, stdout=subprocess.DEVNULL).returncode:
            self.skipTest(reason)

    def require_event(self, name="task-clock"):
        if name not in machine_offers():
            self.skipTest(f"perf_event offers no {name} here")

    def require_waits(self, user=None):
        if "waits" not in machine_offers(user):
            self.skipTest("waits cannot be watched here")

    def assert_task_clock(self, counted, cpu_seconds, delta):
        """Compares perf_event's task-clock with CPU time. Only the former runs on while a host has the CPU."""
        self.assertGreaterEqual(counted, cpu_seconds - delta)
        self.assertLessEqual(counted, cpu_seconds + delta + self.stolen_seconds())

    def assert_share(self, measured, truth, samples, what="share", slack=0.0):
        """Compares two shares (0 to 1). `slack` is for an error of known cause and size, not for noise.

        Few samples excuse no more than `widest_error`. That is ample for work in stretches of several periods, which
        errs only at their ends. Work that is mixed more finely needs 200 samples.
        """
        self.assertGreaterEqual(samples, 25, f"too few samples to judge {what}")
        allowed = min(tolerance(min(max(truth, 0.0), 1.0), samples), self.widest_error) + slack
        self.assertAlmostEqual(measured, truth, delta=allowed, msg=f"{what}, from {samples} samples")
