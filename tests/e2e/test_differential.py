"""Random programs from csmith print the same and end the same way, with hprof and without.

HPROF_TEST_CSMITH_PROGRAMS sets how many, and HPROF_TEST_CSMITH_SEED where they begin.
"""
import itertools
import os
import platform
import random
import signal
import unittest
from pathlib import Path

import harness

HEADERS = Path("/usr/include/csmith")
MAIN = harness.PROGRAMS / "runtime" / "csmith_main.c"
PROGRAMS = int(os.environ.get("HPROF_TEST_CSMITH_PROGRAMS", 30 if harness.FULL else 4))
# Seeds 57 and 59 give programs that keep values in r10 or r11 across a call.
FIRST_SEED = int(os.environ.get("HPROF_TEST_CSMITH_SEED", 56))

LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os"]
HOOKS = [["-pg"], ["-finstrument-functions"]] + [["-pg", "-mfentry"]] * (platform.machine() == "x86_64")
FLAGS = ["-fno-inline", "-fno-plt", "-funroll-loops", "-fno-optimize-sibling-calls", "-fstack-protector-all"]
PRAGMAS = ["O1", "O2", "O3", "Os", "O2,no-inline", "O3,unroll-loops"]


class CsmithCase(harness.Case):
    def setUp(self):
        harness.require("csmith", "gcc", "clang")
        if not HEADERS.exists():
            self.skipTest("csmith's headers are not installed")

    def generate(self, seed):
        """Writes random.c, and returns the words that compile it, without hooks."""
        chance = random.Random(seed)
        cc = chance.choice(["gcc", "gcc", "clang"])
        source = self.command("csmith", "--seed", seed, "--max-funcs", 5, "--max-block-depth", 3).stdout
        # A pragma turns on -fipa-ra, which -pg turns off, so callers keep values in any register.
        if cc == "gcc" and chance.random() < 0.6:
            source = f'#pragma GCC optimize("{chance.choice(PRAGMAS)}")\n{source}'
        self.write("random.c", source)
        flags = [flag for flag in FLAGS if chance.random() < 0.3]
        return [cc, chance.choice(LEVELS), *flags, "-w", f"-I{HEADERS}", "-Dmain=csmith_main", "-c", "random.c"]

    def compare(self, run_both):
        """`run_both(seed)` returns both runs and what was built, or None if the program does not end."""
        compared, faults = 0, []
        for seed in itertools.count(FIRST_SEED):
            outcome = run_both(seed)
            if outcome:
                plain, profiled, words = outcome
                if (plain.returncode, plain.stdout) != (profiled.returncode, profiled.stdout):
                    faults.append(f"seed {seed}: {' '.join(words)}")
                compared += 1
            if compared == PROGRAMS:
                break
        self.assertEqual(faults, [])

    def run_plain(self, rounds):
        """Links random.o with empty hooks and runs it. None if it does not end."""
        if not (self.dir / "empty.o").exists():
            self.command("gcc", "-O2", "-DEMPTY_HOOKS", "-c", MAIN, "-o", "empty.o")
            self.command("gcc", "-O2", "-c", MAIN, "-o", "main.o")
        self.command("gcc", "random.o", "empty.o", "-Wl,-z,now", "-o", "plain")
        done = self.command("./plain", rounds, status=None)
        # clang may drop an endless loop with the rest of main, which then runs into whatever code follows.
        return done if done.returncode != -signal.SIGVTALRM and "checksum" in done.stdout else None


class Differential(CsmithCase):
    def test_hooks_and_stubs_change_nothing(self):
        def run_both(seed):
            words = [*self.generate(seed), *random.Random(-seed).choice(HOOKS)]
            self.command(*words)
            plain = self.run_plain(rounds=3)
            if not plain:
                return None
            self.command("gcc", "random.o", "main.o", "-Wl,-z,now", "-o", "profiled")
            run = ["run", "--raw", "--rewrite-after=1", "--timeout=10", "./profiled", 3]
            return plain, self.hprof(*run, status=None), words

        self.compare(run_both)

    @harness.full_only
    @unittest.skipUnless(platform.machine() == "x86_64", "instrumenting needs x86-64")
    def test_counted_blocks_change_nothing(self):
        def run_both(seed):
            words = self.generate(seed)
            self.command(*words)
            plain = self.run_plain(rounds=1)
            if not plain:
                return None
            words = ["instrument", *["--calls-only"] * (seed % 4 == 0), *words]
            self.assertEqual(self.hprof(*words).stderr, "", words)
            self.hprof("instrument", "gcc", "random.o", "main.o", "-o", "counted")
            return plain, self.command("./counted", 1, status=None), words

        self.compare(run_both)
