"""A user without privileges asks why a program is slow. packaging/check runs this on each package."""
import platform
import unittest

import harness

EXAMPLES = harness.ROOT / "examples"


class Questions(harness.Case):
    def ask(self, lab, script):
        self.write("lab.c", (EXAMPLES / lab / "lab.c").read_text())
        user, hprof = self.unprivileged(), harness.HPROF
        if self.command("test", "-x", hprof, status=None, **user).returncode:
            hprof = self.copy_tree("tree")
        path = f"{hprof.parent}:{harness.clean_environment()['PATH']}"
        return self.command("sh", "-ec", script, env={"PATH": path, "HOME": self.dir}, **user).stdout

    def test_is_it_memory(self):
        answer = self.ask("8-space-complexity", "cc -g lab.c -o lab; hprof run --heap ./lab 200; hprof")
        self.assertRegex(answer, r"at the peak .* edit_distance")

    def test_is_it_caches(self):
        harness.require("valgrind")
        answer = self.ask("8-space-complexity", """cc -g lab.c -o lab; hprof run --simulate ./lab 200
            hprof check -e 'own_L1_dcache_store_misses(edit_distance) > 1000'""")
        self.assertIn("pass", answer)

    def test_why_do_threads_not_help(self):
        answer = self.ask("9-speed-up", "cc -g -pg -pthread lab.c -o lab; hprof scale -r1 --threads 1,2 -- ./lab {p}")
        self.assertRegex(answer, r"(?s)Lost on 2 threads.*count_divisors")

    @unittest.skipUnless(platform.machine() == "x86_64", "instrumenting needs x86-64")
    def test_are_my_loops_vectorised(self):
        answer = self.ask("6-vectorisation", "hprof instrument gcc -O3 -fno-inline lab.c -o lab; ./lab; hprof --loops")
        self.assertRegex(answer, r"4,096 .* scalar .* weight")
