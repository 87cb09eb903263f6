"""Programs that hold another tool or runtime, or start one, work as they do without hprof."""
import os
import re
from pathlib import Path

import harness
from runtime_case import SOURCES, RuntimeCase

PYTHON = "/usr/bin/python3"


class Sanitizers(RuntimeCase):
    def check(self, cc, sanitizer):
        options = {"cc": cc, "opt": "-O1"}
        flag = f"-fsanitize={sanitizer}"
        plain = self.compile("sanitized.c", flag, way="glibc", hooks=(), **options)
        self.require_command(f"{flag} does not work here", plain)
        for way in "env", "run":
            with self.subTest(way):
                profile = self.record(self.compile("sanitized.c", flag, way=way, **options))
                self.assert_calls(profile, step=60000, handle=2)
                self.assertNotIn("paused", " ".join(profile["warnings"]))

    def test_thread_sanitizer_of_gcc(self):
        self.check("gcc", "thread")

    @harness.full_only
    def test_thread_sanitizer_of_clang(self):
        self.check("clang", "thread")

    @harness.full_only
    def test_memory_sanitizer(self):
        self.check("clang", "memory")


class Tools(RuntimeCase):
    @harness.full_only
    def test_under_valgrind_calls_are_counted_and_nothing_is_wrong(self):
        harness.require("valgrind")
        memcheck = ["valgrind", "--quiet", "--error-exitcode=9"]
        profile = self.record(self.compile("sanitized.c"), wrapper=memcheck, env={"HPROF_CHECKPOINT": 1})
        self.assert_calls(profile, step=60000)
        self.assertIn("under Valgrind", " ".join(profile["warnings"]))

    @harness.full_only
    def test_hprof_run_of_valgrind(self):
        harness.require("valgrind")
        self.hprof("run", "--raw", "valgrind", "--quiet", "--error-exitcode=9", self.compile("sanitized.c", way="run"))
        self.assert_calls(self.profile(), step=60000)

    def test_hprof_run_of_strace(self):
        harness.require("strace")
        self.require_command("ptrace is not allowed", "strace", "-o", "/dev/null", "true")
        self.hprof("run", "--raw", "strace", "-f", "-o", "/dev/null", self.compile("sanitized.c", way="run"))
        self.assert_calls(self.profile(), step=60000)

    def test_a_musl_program_runs_and_hprof_says_why_it_has_no_profile(self):
        program = self.compile("sanitized.c", cc="musl-gcc", way="glibc", hooks=())
        self.assertIn("musl", self.command(self.without_perf(), harness.HPROF, "run", program).stderr)
        self.hprof("run", "--raw", "sh", "-c", f"{program} && true")

    @harness.full_only
    def test_go_collects_garbage_beside_a_busy_goroutine(self):
        harness.require("go")
        self.command("go", "build", "-o", "collector", SOURCES / "collector.go", env={"GOCACHE": self.dir / "cache"})
        self.assertEqual(self.hprof("run", "--raw", "./collector").stdout, self.command("./collector").stdout)


@harness.full_only
class CPython(RuntimeCase):
    """HPROF_TEST_CPYTHON=1 adds the modules that take minutes."""

    def verdicts(self, module, *launcher):
        output = self.command(*launcher, PYTHON, "-m", "test", "-v", module, status=None, timeout=900).stdout
        return sorted(re.findall(r"^(test\w+ \(.*\))\n?.* \.\.\. (ok|FAIL|ERROR|skipped|expected)", output, re.M))

    def test_its_own_tests_end_the_same_way(self):
        if not any(Path("/usr/lib").glob("python3*/test/test_signal.py")):
            self.skipTest("libpython3-testsuite is not installed")
        modules = ["test_resource", "test_posix"]
        if os.environ.get("HPROF_TEST_CPYTHON") == "1":
            modules += ["test_signal", "test_threading", "test_os", "test_faulthandler"]
        for module in modules:
            with self.subTest(module):
                plain = self.verdicts(module)
                self.assertGreater(len(plain), 5)
                self.assertEqual(self.verdicts(module, harness.HPROF, "run", "--raw"), plain)
