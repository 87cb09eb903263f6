"""Names in a report are those of the source. Classic files keep these tests independent of the sampler."""
import harness


class Names(harness.Case):
    def report(self, *sources, **options):
        program = self.build(*sources, way="glibc", **options)
        self.command(program, status=None)
        return self.profile(program, "gmon.out")

    def test_clones_count_for_their_function_and_namesakes_stay_apart(self):
        self.build("symbols/clones.c", flags=["-c", "-DSECOND"], way="glibc", output="second.o")
        profile = self.report("symbols/clones.c", "second.o", flags=["-fopenmp"])
        self.assertEqual(profile.callers("scale"), {"main": 1})
        self.assertEqual([row["calls"] for row in profile.rows("namesake")], [1, 1])
        self.assertEqual([row["name"] for row in profile["functions"] if "._" in row["name"] or ".co" in row["name"]], [])

    def test_cpp_names_are_short_and_keep_their_symbol(self):
        profile = self.report("symbols/classes.cc", opt="-O0")
        self.assertEqual(profile.function("sum<double>")["symbol"], "_Z3sumIdET_S0_S0_")
        self.assertEqual([row["calls"] for row in profile.rows("main::{lambda}")], [1, 1])

    def test_fortran_names_are_plain(self):
        profile = self.report("symbols/procedures.f90", opt="-O0")
        self.assertEqual(profile.callers("sweep"), {"relax": 1})
        self.assertEqual(profile.callers("report"), {"heat": 1})

    def test_a_stripped_program_is_named_by_its_debug_file(self):
        program = self.build("symbols/calls.c", way="glibc", opt="-O0")
        self.command("objcopy", "--only-keep-debug", program, "calls.debug")
        self.command("objcopy", "--strip-all", "--add-gnu-debuglink=calls.debug", program)
        self.command(program)
        leaf = self.profile(program, "gmon.out").function("leaf")
        self.assertEqual((leaf["calls"], leaf["file"]), (2, str(harness.PROGRAMS / "symbols" / "calls.c")))
