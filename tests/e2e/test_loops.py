"""`hprof --loops` on a program that was only sampled. test_instrument.py has the counted loops."""
import os
import platform
import unittest

import harness


@unittest.skipUnless(platform.machine() == "x86_64", "judging loops needs x86-64")
class Loops(harness.Case):
    def test_any_profile_has_verdicts(self):
        program = self.build("instrument/loops.c", flags=["-lm"], hooks=(), way="run", opt="-O3")
        self.hprof("run", "--repeat=5", program)
        loops = {row["function"]: row for row in reversed(self.profile("--loops")["loops"])}
        self.assertEqual([loops["sum"][key] for key in ("vector_bits", "entries", "iterations")], [0, None, None])
        self.assertEqual(loops["scale"]["vector_bits"], 128)
        self.assertEqual(loops["divide"]["remarks"], "division")
        self.assertEqual(loops["waves"]["remarks"], "calls expf")
        self.assertGreater(loops["main"]["total_percent"], loops["sum"]["total_percent"])
        self.assertLess(loops["main"]["self_percent"], loops["sum"]["self_percent"])
        self.assertRegex(self.hprof("--loops").stdout, r"scalar +sum +loops.c:\d+")
        self.assertIn("only as text", self.hprof("--loops", "--format=dot", status=2).stderr)
        os.remove(program)
        self.assertIn("machine code", self.hprof("--loops", "gmon.out", status=1).stderr)
