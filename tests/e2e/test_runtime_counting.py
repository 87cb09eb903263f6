"""Every call is counted once, whatever the hook, and the hook changes no register."""
import re
from pathlib import Path

import harness
from runtime_case import RuntimeCase


@harness.across_compilers
class Counting(RuntimeCase):
    def require_x86(self):
        if self.cpu != "x86_64":
            self.skipTest("only x86-64 has this")

    def check_registers(self, *flags, **options):
        profile = self.record(self.compile("registers.c", "-lm", *flags, **options))
        functions = ["integers", "reals", "vectors", "variadic", "returned_in_memory", "realigned", "enclosing"]
        self.assertEqual([profile.callers(name) for name in functions], [{"call_all": 250000}] * len(functions))
        if "gcc" in self.cc:
            self.assertEqual(profile.callers("nested"), {"enclosing": 250000})

    def test_instrument_functions(self):
        way = "run" if self.way == "run" else "pkg-config"
        self.assert_phases(self.record(self.compile("phases.c", hooks=["-finstrument-functions"], way=way)))

    def test_both_options_count_once(self):
        self.assert_phases(self.record(self.compile("phases.c", hooks=["-pg", "-finstrument-functions"])))

    def test_fentry(self):
        self.require_x86()
        self.assert_phases(self.record(self.compile("phases.c", "-mfentry")))

    def test_inlined_copies_are_counted_by_instrument_functions(self):
        self.write("inlined.c", """
            static volatile int sink;
            static inline __attribute__((always_inline)) void inner(void) { sink++; }
            __attribute__((noinline)) void outer(void) { for (int i = 0; i < 7; i++) inner(); }
            int main(void) { for (int i = 0; i < 3; i++) outer(); return 0; }""")
        profile = self.record(self.build("inlined.c", hooks=["-finstrument-functions"], way="pkg-config"))
        self.assertEqual((profile.callers("outer"), profile.callers("inner")), ({"main": 3}, {"outer": 21}))

    def test_registers_survive(self):
        self.check_registers()

    def test_registers_survive_fentry(self):
        self.require_x86()
        self.check_registers("-mfentry")

    def test_widest_vectors_survive(self):
        self.require_x86()
        offered = [name for name in ("avx512f", "avx") if name in Path("/proc/cpuinfo").read_text().split()]
        if not offered:
            self.skipTest("this CPU has no AVX")
        self.check_registers(f"-m{offered[0]}")

    def test_calls_from_a_library_are_counted(self):
        profile = self.record(self.compile("sampling.c"), "callback")
        self.assertEqual(profile.calls("compare"), int(self.done.stdout) + 1)

    def test_tables_grow_without_limit(self):
        count = 120
        source = "".join(f"void f{n}(void) {{}}\n" for n in range(count))
        calls = "".join(f"f{n}();" for n in range(count))
        source += "".join(f"void g{n}(void) {{ {calls} }}\n" for n in range(count))
        self.write("arcs.c", source + f"int main(void) {{ {calls.replace('f', 'g') * 2} }}\n")
        profile = self.record(self.build("arcs.c", way=self.way, opt="-O0"))
        counted = {(arc["caller"], arc["callee"]): arc["calls"] for arc in profile["arcs"] if arc["calls"]}
        wrong = [(g, f) for g in range(count) for f in range(count) if counted.get((f"g{g}", f"f{f}")) != 2]
        self.assertEqual(wrong[:10], [])

    def test_moncontrol_pauses_counts_and_time(self):
        profile = self.record(self.compile("control.c"), "paused", env={"WORK_SCALE": 3})
        self.assert_calls(profile, wanted=2)
        self.assert_pause_left_out(profile)
        self.assertEqual([row for row in profile.rows("unwanted") if row["calls"] or row["total_seconds"]], [])

    @harness.full_only
    def test_monstartup_and_mcleanup_by_hand(self):
        self.compile("control.c", "-c", output="control.o")
        program = self.build("control.o", hooks=(), way="run" if self.way == "run" else "pkg-config")
        profile = self.record(program, "by_hand", env={"WORK_SCALE": 3})
        self.assert_calls(profile, wanted=2)
        self.assert_pause_left_out(profile)
        self.assertEqual([row for row in profile.rows("unwanted") if row["calls"]], [])

    def test_gnu_gprof_reads_the_same_counts(self):
        harness.require("gprof")
        program = self.compile("phases.c")
        self.record(program)
        done = self.command("gprof", "-b", "-p", program, "gmon.out")
        rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(\d+) +[\d.]+ +[\d.]+ +(\w+)$", done.stdout, re.M)
        counts = {name: int(calls) for _, calls, name in rows if name != "main"}
        self.assertEqual(counts, {"many_cheap_calls": 1, "few_costly_calls": 1, "tick": 5000, "compute": 1010})
        self.assertGreater(sum(float(seconds) for seconds, _, _ in rows), sum(self.stopwatch().values()) / 2)
        self.assertEqual(done.stderr, "")


class Distortion(RuntimeCase):
    def warnings_with(self, scenario, **env):
        self.require_clock("task-clock")
        profile = self.record(self.compile("tiny_calls.c"), scenario, env={"HPROF_FREQUENCY": 4000, **env})
        return " ".join(warning for warning in profile["warnings"] if warning.startswith("Counting"))

    def test_tiny_calls_beside_other_work_get_a_warning(self):
        self.assertRegex(self.warnings_with("mixed"), r"moved shares by about \d+ points.*`hprof instrument")

    def test_a_cost_that_falls_evenly_gets_none(self):
        self.assertEqual(self.warnings_with("recursion"), "")
