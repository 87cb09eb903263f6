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

    def test_ada_names_are_plain(self):
        harness.require("gnatmake")
        for debug in (["-g"], []):
            self.command("gnatmake", "-q", "-f", "-pg", *debug, harness.PROGRAMS / "symbols" / "simulate.adb")
            self.command("./simulate")
            profile = self.profile("simulate", "gmon.out")
            rows = profile.rows("simulate.grid.step")
            self.assertEqual([row["calls"] for row in rows], [1, 1])
            self.assertEqual(len({(row["label"], row["line"]) for row in rows}), 2)
            self.assertEqual(profile.calls("simulate"), 1)

    @harness.full_only
    def test_rust_methods_name_their_type_and_the_library_folds(self):
        harness.require("rustc")
        for flags in (["-g"], ["-O"], ["-g", "-O", "-Csymbol-mangling-version=v0"]):
            with self.subTest(flags):
                self.command("rustc", *flags, harness.PROGRAMS / "symbols" / "traits.rs")
                self.hprof("run", "./traits")
                names = {row["name"] for row in self.profile("--fold")["functions"] if row["self_percent"] > 2}
                own = {name for name in names if "black_box" not in name and name not in ("[unsampled]", "main")}
                self.assertEqual(own, {"traits::count", "traits::Grid::clone"})

    def test_namesakes_show_where_they_differ(self):
        for cc in ("gcc", "clang"):
            profile = self.report("symbols/namesakes.cc", opt="-O0", cc=cc)
            labels = {row["label"] for name in ("walk<>", "draw", "Table::at") for row in profile.rows(name)}
            walks = {"std::vector<>", "std::list<>", "std::map<..., char, ...>", "std::map<..., long, ...>"}
            others = {"draw(..., int)", "draw(..., double)", "Table::at", "Table::at const"}
            self.assertEqual(labels, {f"walk<{argument}>" for argument in walks} | others)

    def test_static_namesakes_without_debug_information_show_their_file(self):
        for name in ("first", "second"):
            self.write(f"{name}.c", f"static void helper(void) {{}} void {name}(void) {{ helper(); }}")
        self.write("main.c", "void first(void), second(void); int main(void) { first(); second(); }")
        profile = self.report("main.c", "first.c", "second.c", opt="-O0", flags=["-g0"])
        self.assertEqual({row["label"] for row in profile.rows("helper")}, {"helper [first.c]", "helper [second.c]"})


class CountedOnce(harness.Case):
    """A function that the compiler made several symbols of is one row, with the calls of the source."""

    BUILDS = [("gcc", "-O0"), ("gcc", "-O2"), ("gcc", "-Os"), ("clang", "-O0"), ("clang", "-O2")]
    VARIANTS = {
        **dict.fromkeys(["Circle::Circle", "Circle::~Circle", "Circle::print", "Circle::self", "Shape::~Shape"], 100),
        **dict.fromkeys(["Reader::flush", "File::File", "File::~File", "Link::~Link"], 100),
        **dict.fromkeys(["Reader::Reader", "Reader::~Reader", "Stream::~Stream"], 200),
    }

    def assert_variants(self, profile, exact=True):
        self.assertEqual({name: profile.calls(name) for name in self.VARIANTS}, self.VARIANTS)
        recursive = {arc["callee"]: arc["calls"] for arc in profile["arcs"] if arc["caller"] == arc["callee"] and arc["calls"]}
        self.assertEqual(recursive, {"Link::~Link": 99})
        self.assertEqual([row["name"] for row in profile["functions"] if "thunk" in row["name"]], [])
        if exact:
            self.assertEqual([name for name in self.VARIANTS if not profile.function(name)["calls_exact"]], [])

    def test_constructors_destructors_and_thunks(self):
        for cc, opt in self.BUILDS:
            for flags in ([], ["-g0"]):
                with self.subTest(cc=cc, opt=opt, flags=flags):
                    self.execute(self.build("symbols/variants.cc", cc=cc, opt=opt, flags=flags))
                    self.assert_variants(self.profile())

    def test_variants_that_were_inlined_into_each_other(self):
        for cc, flags in (("gcc", ["-fno-devirtualize"]), ("clang", [])):
            with self.subTest(cc):
                self.execute(self.build("symbols/variants.cc", cc=cc, flags=["-Dnoinline=used", *flags]))
                self.assertEqual(self.profile().calls("Circle::~Circle"), 100)
                self.assertEqual(self.profile().calls("Circle::print"), 100)

    def test_variants_in_a_classic_file(self):
        for cc, opt in (("gcc", "-O0"), ("clang", "-O2")):
            program = self.build("symbols/variants.cc", cc=cc, opt=opt, way="glibc")
            self.execute(program)
            self.assert_variants(self.profile(program, "gmon.out"))

    def test_variants_once_the_program_is_gone(self):
        for cc in ("gcc", "clang"):
            program = self.build("symbols/variants.cc", cc=cc, opt="-O0", way="run")
            self.execute(program)
            program.path.unlink()
            self.assert_variants(self.profile())

    def test_variants_with_entry_hooks(self):
        for cc in ("gcc", "clang"):
            with self.subTest(cc):
                self.execute(self.build("symbols/variants.cc", cc=cc, opt="-O0", hooks=["-pg", "-finstrument-functions"]))
                self.assert_variants(self.profile())

    def test_coroutines(self):
        expected = {"plain": 10, "generic<long>": 12, "Source::member": 14}
        for cc, opt, debug in [("gcc", "-O0", "-g"), ("gcc", "-O2", "-g"), ("gcc", "-O2", "-g0"), ("clang", "-O2", "-g")]:
            with self.subTest(cc=cc, opt=opt, debug=debug):
                self.execute(self.build("symbols/coroutines.cc", cc=cc, opt=opt, flags=["-std=c++20", debug]))
                profile = self.profile()
                self.assertEqual(profile.callers("step"), expected)
                for name in expected:
                    self.assertEqual(profile.calls(name), 2)
                    self.assertEqual(bool(profile.function(name)["file"]), debug == "-g")

    def test_fortran_entries(self):
        for flags in (["-O0"], ["-O0", "-g0"], ["-O2", "-fno-inline"]):
            with self.subTest(flags):
                self.execute(self.build("symbols/entries.f90", flags=flags))
                profile = self.profile()
                self.assertEqual(profile.callers("note"), {"integrate": 3, "advance": 3})
                calls = {name: profile.calls(name) for name in ("integrate", "reset", "advance", "current")}
                self.assertEqual(calls, {"integrate": 3, "reset": 1, "advance": 3, "current": 1})

    def test_folded_functions_are_all_named(self):
        sections = "-ffunction-sections"
        builds = [
            ("gcc", [], ["local"]),
            ("gcc", ["-Dnoinline=unused"], ["local", "pointed", "global"]),
            ("gcc", ["-flto"], ["local", "global"]),
            ("gcc", ["-fno-ipa-icf"], []),
            ("gcc", [sections, "-fno-ipa-icf", "-fuse-ld=gold", "-Wl,--icf=all"], ["pointed", "global"]),
            ("gcc", [sections, "-fno-ipa-icf", "-fuse-ld=mold", "-Wl,--icf=all"], ["pointed", "global"]),
            ("clang", [sections, "-fuse-ld=lld", "-Wl,--icf=all"], ["local", "pointed", "global"]),
        ]
        for cc, flags, kinds in builds:
            with self.subTest(cc=cc, flags=flags):
                harness.require(*(flag.replace("-fuse-ld=", "ld.") for flag in flags if "-fuse-ld=" in flag))
                self.execute(self.build("symbols/identical.c", cc=cc, flags=flags, way="run"))
                profile = self.profile()
                rows = [row for row in profile["functions"] if row["folded_with"]]
                found = {frozenset((row["name"], row["folded_with"])): row["calls"] for row in rows}
                self.assertEqual(found, {frozenset((f"{kind}_rows", f"{kind}_columns")): 10 for kind in kinds})
                self.assertEqual(any("same code" in text for text in profile["warnings"]), bool(kinds))

    @harness.full_only
    def test_no_linkers_stubs_are_functions(self):
        self.write("measure.c", """
            #include <string.h>
            const char *volatile text = "short";
            volatile long sink;
            int main(void) { for (long i = 0; i < 20000000; i++) sink += strlen(text); }""")
        for linker in ("bfd", "gold", "lld", "mold"):
            for flags in ([], ["-fcf-protection", "-Wl,-z,now"]):
                with self.subTest(linker=linker, flags=flags):
                    harness.require(f"ld.{linker}")
                    self.execute(self.build("measure.c", flags=[f"-fuse-ld={linker}", *flags], way="run"))
                    rows = self.profile("--fold")["functions"]
                    self.assertEqual([row["name"] for row in rows if not row["library"] and row["module"]], ["main"])


class DebugFiles(harness.Case):
    def link(self, *flags, cc="gcc"):
        source = harness.PROGRAMS / "symbols" / "inlining.c"
        harness.require(cc)
        self.command(cc, "-O2", "-g", "-pg", *flags, "-c", source, "-o", "first.o")
        self.command(cc, "-O2", "-g", "-pg", *flags, "-c", source, "-DSECOND", "-o", "second.o")
        self.command(cc, "-pg", "first.o", "second.o", "-o", "prog")

    def move_away(self, *names):
        (self.dir / "moved").mkdir()
        for name in names:
            (self.dir / name).rename(self.dir / "moved" / name)

    def report(self, program):
        self.hprof("run", program)
        return self.profile()

    def assert_read(self, program="./prog"):
        profile = self.report(program)
        self.assertEqual(profile.callers("leaf"), {"inner": 4})
        self.assertEqual(profile.function("leaf")["line"], 14)
        self.assertEqual([text for text in profile["warnings"] if "prog" in text.split()], [])

    def assert_warned(self, missing):
        warnings = " ".join(self.report("./prog")["warnings"])
        self.assertRegex(warnings, f"debug information of prog cannot all be read.*{missing}")
        self.assertNotIn("-g ", warnings)
        self.assertIn("cannot all be read", " ".join(self.hprof("doctor", "./prog", status=None).stdout.split()))
        self.assertNotRegex(self.hprof("annotate", "--all", status=None).stdout, "(?i)compile with -g")

    def test_zstd_in_the_program_and_in_a_separate_file(self):
        self.link()
        self.command("objcopy", "--compress-debug-sections=zstd", "prog")
        self.assert_read()
        self.command("objcopy", "--only-keep-debug", "--compress-debug-sections=zstd", "prog", "prog.debug")
        self.command("objcopy", "--strip-all", "--add-gnu-debuglink=prog.debug", "prog")
        self.assert_read()
        (self.dir / "prog.debug").unlink()
        self.assert_warned("prog.debug")

    def test_packages(self):
        for cc, version, packer in (("gcc", 4, "dwp"), ("clang", 5, "llvm-dwp"), ("clang", 4, "llvm-dwp")):
            with self.subTest(cc=cc, version=version):
                harness.require(packer)
                self.link(f"-gdwarf-{version}", "-gsplit-dwarf", cc=cc)
                self.command(packer, "first.dwo", "second.dwo", "-o", "prog.dwp")
                for name in ("first.dwo", "second.dwo"):
                    (self.dir / name).unlink()
                self.assert_read()
                (self.dir / "prog.dwp").unlink()
                self.assert_warned("first.dwo")

    def test_split_files_that_moved_with_the_program(self):
        self.link("-gsplit-dwarf")
        self.command("objcopy", "--compress-debug-sections=zstd", "second.dwo")
        self.move_away("prog", "first.dwo", "second.dwo")
        self.assert_read("moved/prog")

    def test_files_shared_by_dwz(self):
        harness.require("dwz")
        for flags in ([], ["--dwarf-5"]):
            with self.subTest(flags):
                self.link()
                self.command("cp", "prog", "twin")
                self.command("dwz", *flags, "-m", "common.debug", "-r", "prog", "twin")
                self.assert_read()
                (self.dir / "common.debug").unlink()
                self.assert_warned("common.debug")

    def test_damaged_debug_information_is_called_so(self):
        self.link()
        self.write("noise", b"\xff" * 64)
        self.command("objcopy", "--update-section", ".debug_info=noise", "prog")
        self.assert_warned("damaged")
