"""gprof's layout is GNU gprof's, byte for byte. The installed gprof decides."""
import os
import re
import subprocess
import unittest
from pathlib import Path

import gprof_cases as cases
import harness

PROFILES_EACH = 20
PROFILES = int(os.environ.get("HPROF_TEST_GPROF_PROFILES") or (200 if harness.FULL else 40))
DUKTAPE = Path("/usr/share/duktape")


class Generated(harness.Case):
    """Gets a test for each seed, below."""


for first in range(0, PROFILES, PROFILES_EACH):
    setattr(Generated, f"test_profiles_from_{first:04}",
            lambda self, seed=first: cases.compare_generated(self, cases.NATIVE, seed, PROFILES_EACH))


class RealPrograms(harness.Case):
    def setUp(self):
        harness.require("gprof", "nm")

    def record(self, *sources, **options):
        program = self.build(*sources, way="glibc", **options)
        self.execute(program)
        return program

    def test_each_flag_on_c(self):
        program = self.record("gprof/ring.c", opt="-O0")
        cases.compare_each_flag(self, cases.NATIVE, program, cases.each_flag("ping", "twice", "ring.c"))

    @harness.full_only
    def test_each_flag_on_optimised_cxx(self):
        program = self.record("report/copies.cc")
        cases.compare_each_flag(self, cases.NATIVE, program, cases.each_flag("main", "", "copies.cc"))

    def compare_on_duktape(self, opt):
        if not (DUKTAPE / "duktape.c").exists():
            self.skipTest("duktape-dev is not installed")
        sources = harness.ROOT / "bench/javascript.c", DUKTAPE / "duktape.c"
        program = self.record(*sources, flags=[f"-I{DUKTAPE}", "-lm"], opt=opt)
        flags = cases.each_flag("duk_js_execute_bytecode", "duk__js_execute_bytecode_inner", "duktape.c")
        cases.compare_each_flag(self, cases.NATIVE, program, flags)

    @harness.full_only
    def test_each_flag_on_duktape(self):
        self.compare_on_duktape("-O0")

    @unittest.skipUnless("HPROF_TEST_GPROF_PROFILES" in os.environ, "long: set HPROF_TEST_GPROF_PROFILES")
    def test_each_flag_on_optimised_duktape(self):
        self.compare_on_duktape("-O2")

    def test_where_gprof_is_right_the_corrections_change_nothing(self):
        program = self.build("gprof/ring.c", way="glibc", opt="-O0", flags=["-Wl,-z,now"])
        self.execute(program)
        # A sample of the real run may land in a PLT stub, where gprof is wrong. Its arcs follow its histogram.
        address = {name: start for start, _, name in cases.code_symbols(program)}
        recorded = (self.dir / "gmon.out").read_bytes()
        arcs = recorded[61 + 2 * int.from_bytes(recorded[37:41], "little"):]
        hits = {address["leaf"] + 8: 70, address["ping"] + 8: 9, address["depth"] + 8: 9}
        self.write("gmon.out", cases.encode(cases.NATIVE, [cases.samples_at(hits, 0, address["etext"])]) + arcs)
        for flags in ([], ["-T"], ["-C"], ["-A"], ["-r"], ["-s"], ["-i"], ["-qping"], ["-Eleaf"], ["-kping/twice"]):
            with self.subTest(flags):
                self.assertEqual(cases.compare(self, cases.NATIVE, [*flags, program], strict=False), 0)

    def test_strict_reads_hprofs_own_file_as_gprof_does(self):
        program = self.build("gprof/ring.c", opt="-O0")
        self.execute(program)
        cases.compare_each_flag(self, cases.NATIVE, program, [[], ["-l"], ["-i"], ["-s"], ["-A"], ["-z"]])

    def test_every_option_in_gprofs_help_is_taken(self):
        usage = subprocess.run(["gprof", "--help"], capture_output=True, text=True, check=True).stdout
        ours = self.hprof("--format=gprof", "--help").stdout
        names = set(re.findall(r"--[a-z-]+", usage))
        self.assertGreater(len(names), 25)
        self.assertEqual([name for name in names if name not in ours], [])
