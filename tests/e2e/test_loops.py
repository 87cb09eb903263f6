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

    def test_long_library_names_keep_the_function(self):
        self.write("join.cc", """#include <string>
int main() {
    std::string line(2000, 'a');
    size_t sum = 0;
    for (int i = 0; i < 1000000; i++) sum += (line + "b").size() + (line + line).size() * (i == 0);
    for (int i = 0; i < 1000000; i++) sum += line.find_first_not_of('a', 1900);
    return sum == 0;
}
""")
        self.hprof("run", self.build("join.cc", hooks=(), way="run", opt="-O1"))
        self.assertRegex(self.hprof().stdout, r"join.cc:5 .* in std::operator\+<>\n")
        self.assertIn("calls find_first_not_of", [row["remarks"] for row in self.profile("--loops")["loops"]])
