"""`hprof instrument`: exact counts, a program that behaves as before, and every way of building it."""
import collections
import json
import os
import platform
import re
import unittest
from pathlib import Path

import harness
from harness import HPROF, PREFIX, PROGRAMS, across_compilers, full_only, require

SOURCES = PROGRAMS / "instrument"
DUKTAPE = Path("/usr/share/duktape")
THREADS, MANY = 5, 2_000_000


def marked_line(source, name):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// line:{name}"))


@unittest.skipUnless(platform.machine() == "x86_64", "instrumenting needs x86-64")
class Case(harness.Case):
    def instrument(self, *sources, flags=(), output="prog", mode=(), cc=None, launcher=(HPROF, "instrument")):
        paths = [self.dir / name if (self.dir / name).exists() else SOURCES / name for name in sources]
        compiler = harness.compiler_for(cc or self.cc, paths)
        require(compiler)
        header = [] if launcher else [f"-I{PREFIX}/include"]
        self.built = self.command(
            *launcher, *mode, compiler, self.opt, *header, "-pthread", *paths, "-o", output, *flags)
        return self.dir / output

    def executions(self, profile, source, name):
        line = marked_line(source, name)
        return sum(row.get("executions", 0) for row in profile["lines"] if row["line"] == line and source in row["file"])

    def assert_kinds(self, program):
        direct, reversed_ = map(int, self.command(program, "kinds").stdout.split())
        profile = self.profile("--fold")
        self.assertEqual(profile.callers("by_pointer"), {"kinds": 1000, "tail_to_pointer": 100})
        self.assertEqual(profile.callers("leaf"), {"tail_to_leaf": 250})
        self.assertEqual(profile.calls("compare_values"), direct + reversed_)
        self.assertEqual(profile.callers("compare_values")["compare_reversed"], reversed_)
        self.assertEqual([profile.calls(name) for name in ("compare_reversed", "jump_back", "main")], [reversed_, 5, 1])
        return profile


@across_compilers
class Counts(Case):
    def test_direct_indirect_and_tail_calls_and_callbacks(self):
        profile = self.assert_kinds(self.instrument("calls.c"))
        self.assertEqual(self.built.stderr, "")
        expected = {"leaf": 250, "skipped": 0}
        if self.opt == "-O0":  # An optimiser moves instructions of these lines out of their branches.
            expected |= {"quarter": 250, "never": 0}
        self.assertEqual({name: self.executions(profile, "calls.c", name) for name in expected}, expected)
        callers = self.profile().callers("compare_reversed")
        self.assertEqual(sum(callers.values()), profile.calls("compare_reversed"), "qsort is a known caller")

    def test_calls_only_counts_the_same_calls(self):
        profile = self.assert_kinds(self.instrument("calls.c", mode=["--calls-only"]))
        self.assertEqual(profile["events"], [])
        self.assertIn("without --calls-only", self.hprof("--event=instructions", status=1).stderr)

    def test_threads_signals_fork_and_pauses(self):
        program = self.instrument("calls.c")
        self.command(program, "threads")
        profile = self.profile()
        self.assertEqual(profile.callers("leaf"), {"repeat": 7, "work": 2 * THREADS * MANY})
        self.assertEqual(self.executions(profile, "calls.c", "leaf"), 7 + 2 * THREADS * MANY)
        self.assertFalse([text for text in profile["warnings"] if "instrumented" in text])
        self.assertEqual(self.profile("--thread=work").calls("leaf"), 2 * (THREADS - 1) * MANY)

        calls, signals = map(int, self.command(program, "signals").stdout.split())
        self.assertEqual(self.profile().callers("leaf"), {"repeat": calls, "on_alarm": signals})
        for scene, count in (("fork", 123), ("steered", 21)):
            self.command(program, scene)
            profile = self.profile()
            self.assertEqual([profile.calls("leaf"), self.executions(profile, "calls.c", "leaf")], [count] * 2, scene)

    def test_libraries_that_come_and_go(self):
        library = self.instrument("library.c", flags=["-shared", "-fPIC"], output="library.so")
        self.command(self.instrument("calls.c", flags=["-ldl"]), "-", library, library)
        profile = self.profile()
        self.assertEqual(profile.callers("library_entry"), {"work": 2 * THREADS * MANY})
        self.assertEqual(profile.callers("library_inner"), {"library_entry": 2 * THREADS * MANY})


class AgainstValgrind(Case):
    """Callgrind watches the plain build. It counts instructions as Cachegrind does."""

    def read_callgrind(self, program):
        instructions, calls = collections.Counter(), collections.Counter()
        names = {"ob": "", "cob": None}
        lines = iter((self.dir / "callgrind.out").read_text().splitlines())
        for line in lines:
            key, _, value = line.partition("=")
            if key in ("ob", "fn", "cob", "cfn"):
                names[key] = re.sub(r"'\d+$", "", value)
            elif key == "calls":
                if names["ob"] == (names["cob"] or names["ob"]) == str(program):
                    calls[names["fn"], names["cfn"]] += int(value.split()[0])
                names["cob"] = None
                next(lines)
            elif line[:1].isdigit() and names["ob"] == str(program):
                instructions[names["fn"]] += int(line.split()[1])
        return instructions, calls

    def compare(self, *sources, flags=(), arguments=(), env=None):
        require("valgrind")
        flags = [*flags, "-Wl,-z,now", *["-gdwarf-4", "-fno-integrated-as"] * (self.cc == "clang")]
        plain = self.instrument(*sources, flags=flags, output="plain", launcher=())
        expected = self.command(
            "valgrind", "--tool=callgrind", "--vex-guest-chase=no", "--demangle=no", "--skip-plt=no",
            "--compress-strings=no", "--compress-pos=no", "--callgrind-out-file=callgrind.out", plain, *arguments,
            env=env, timeout=600)
        self.assertEqual(self.command(self.instrument(*sources, flags=flags), *arguments, env=env).stdout, expected.stdout)
        self.assertEqual(self.built.stderr, "")

        def source_function(symbol):
            """Clones, parts and the variants of a constructor or destructor are one function to hprof."""
            return re.sub(r"([CD])[012](E|I)", r"\1_\2", symbol.split(".")[0])

        profile = self.profile("--no-inlines")
        symbols = {row["id"]: source_function(row["symbol"]) for row in profile["functions"] if row["events"]["instructions"]}
        ours, theirs = collections.Counter(), collections.Counter()
        for row in profile["functions"]:
            ours[symbols.get(row["id"])] += row["events"]["instructions"]
        instructions, calls = self.read_callgrind(plain)
        for symbol, count in instructions.items():
            theirs[source_function(symbol)] += count
        start_up = {"(below main)", "_start", "register_tm_clones", "deregister_tm_clones", "frame_dummy"}
        self.assertEqual({name for name in theirs.keys() - ours.keys() if not name.startswith(("0x", "__"))} - start_up, set())
        self.assertEqual(+ours, collections.Counter({name: theirs[name] for name in +ours}))

        our_calls, their_calls = collections.Counter(), collections.Counter()
        for arc in profile["arcs"]:
            our_calls[symbols.get(arc["caller_id"]), symbols.get(arc["callee_id"])] += arc["calls"] or 0
        for (caller, callee), count in calls.items():
            if not re.search(r"\.(cold|part|_omp_fn)", callee):
                their_calls[source_function(caller), source_function(callee)] += count
        # hprof counts a call of a split function once, at whichever piece it enters first.
        split = {source_function(name) for name in instructions if ".part" in name}
        pairs = [(a, b) for a, b in our_calls.keys() | their_calls.keys() if a != b and ours[a] and ours[b] and a and b and b not in split]
        self.assertEqual({pair: our_calls[pair] for pair in pairs}, {pair: their_calls[pair] for pair in pairs})
        return len(+ours), len(pairs), ours.total()

    def test_cxx(self):
        functions, arcs, _ = self.compare("mixture.cc")
        self.assertGreater(min(functions, arcs), 8)

    @full_only
    def test_cxx_in_the_other_cells(self):
        for self.cc, self.opt in (("gcc", "-O0"), ("gcc", "-Os"), ("clang", "-O0"), ("clang", "-O2")):
            with self.subTest(cc=self.cc, opt=self.opt):
                self.compare("mixture.cc", flags=["-fPIC", "-fcf-protection"])

    @full_only
    def test_openmp(self):
        self.assertEqual(self.compare("openmp.c", flags=["-fopenmp"], env={"OMP_WAIT_POLICY": "passive"})[:2], (2, 1))

    @full_only
    def test_duktape(self):
        if not DUKTAPE.exists():
            self.skipTest("duktape-dev is not installed")
        self.opt = "-O0"
        functions, arcs, _ = self.compare("javascript.c", DUKTAPE / "duktape.c", flags=[f"-I{DUKTAPE}", "-lm"])
        self.assertGreater(min(functions, arcs), 500)


class Building(Case):
    def test_pipe_lto_static_and_other_linkers(self):
        ways = [["-pipe", "-flto", "-fno-plt"], ["-static", "-fcf-protection"]]
        ways += [[f"-fuse-ld={name}", "-ffunction-sections", "-Wl,--gc-sections", "-no-pie"]
                 for name in ("bfd", "gold", "lld", "mold") if harness.FULL and harness.shutil.which(f"ld.{name}")]
        for flags in ways:
            with self.subTest(flags=flags):
                self.assert_kinds(self.instrument("calls.c", flags=[*flags, "-fno-ipa-icf"]))

    def test_a_library_runs_without_the_runtime_and_counts_under_hprof_run(self):
        library = self.instrument("library.c", flags=["-shared", "-fPIC"], output="library.so")
        program = self.instrument("calls.c", flags=["-ldl"], launcher=())
        self.command(program, "-", library)
        self.assertFalse((self.dir / "gmon.out").exists())
        self.hprof("run", program, "-", library)
        self.assertEqual(self.profile().callers("library_entry"), {"work": THREADS * MANY})

        # By now the threads have run without counters of their own.
        self.hprof("run", program, "threads", library)
        profile = self.profile()
        self.assertEqual(profile.calls("library_inner"), THREADS * MANY)
        self.assertIn("had to share the counters", " ".join(profile["warnings"]))

    def test_hprof_run_saves_the_counts_from_outside(self):
        run = self.start([HPROF, "run", self.instrument("calls.c"), "linger"])
        pid = int(run.stdout.readline())
        self.hprof("snapshot", "-o", "snapshot.out", pid)
        profile = self.profile("snapshot.out")
        self.assertEqual(profile.callers("leaf"), {"repeat": 7, "work": 2 * THREADS * MANY})
        self.assertEqual(self.executions(profile, "calls.c", "leaf"), 7 + 2 * THREADS * MANY)

    def test_threads_count_under_a_limit_on_address_space(self):
        program = self.instrument("calls.c", mode=["--calls-only"])
        self.command("sh", "-c", 'ulimit -v 120000 && ulimit -s 256 && exec "$0" threads', program)
        self.assertEqual(self.profile().callers("leaf")["work"], 2 * THREADS * MANY)

    def test_what_cannot_be_counted_is_left_alone_and_named(self):
        self.command(self.instrument("calls.c", flags=["-masm=intel"]), "kinds")
        self.assertIn("calls.c is sampled but not counted: it is in Intel syntax", self.built.stderr)
        self.write("spin.c", r'''int main(void) {
            int left = 1000;
            __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) :: "cc");
            return left; }''')
        self.command(self.instrument("spin.c"))
        self.assertIn("main has inline assembly with branches", " ".join(self.profile()["warnings"]))
        self.assertIn("-pg", self.hprof("instrument", "gcc", "-m32", "-c", "spin.c", status=1).stderr)
        require("clang")
        self.assertIn("not counted", self.hprof("instrument", "clang", "-flto", "-c", "spin.c").stderr)

    def test_ccache_keeps_the_three_builds_apart(self):
        require("ccache")
        ways = [(), (HPROF, "instrument"), (HPROF, "instrument", "--calls-only")]
        objects = []
        for launcher in ways * 2:
            self.command(*launcher, "ccache", "gcc", "-g", "-c", SOURCES / "library.c", env={"CCACHE_DIR": self.dir / "cache"})
            objects.append((self.dir / "library.o").read_bytes())
        self.assertEqual(len(set(objects)), 3)
        self.assertEqual(objects[:3], objects[3:])

    def test_a_program_named_instrument_is_still_reported_on(self):
        self.command(self.instrument("calls.c", output="instrument"), "fork")
        self.assertIn("Flat profile", self.hprof("instrument", "gmon.out").stdout)

    @full_only
    def test_cmake_and_fortran(self):
        require("cmake", "make", "gfortran")
        self.write("twice.f90", "program twice\n do i = 1, 12\n  call show(i)\n end do\nend\nsubroutine show(i)\n print *, i\nend\n")
        self.write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.13)
            project(counted C Fortran)
            include({harness.ROOT}/packaging/hprofConfig.cmake)
            set_target_properties(hprof::hprof PROPERTIES IMPORTED_LOCATION {HPROF})
            set_target_properties(hprof::runtime PROPERTIES INTERFACE_INCLUDE_DIRECTORIES {PREFIX}/include
                                  INTERFACE_LINK_OPTIONS -L{PREFIX}/lib/hprof/lib)
            add_executable(calls {SOURCES}/calls.c)
            add_executable(twice twice.f90)
            hprof_count_lines(calls twice)""")
        self.command("cmake", "-B", "build", ".")
        self.command("cmake", "--build", "build")
        self.assert_kinds(self.dir / "build/calls")
        self.command(self.dir / "build/twice")
        self.assertEqual(self.profile().calls("show"), 12)


class Reports(Case):
    opt = "-O0"

    def test_annotate_gprof_and_check_show_the_counts(self):
        program = self.instrument("calls.c")
        self.hprof("run", program, "kinds")
        self.assertRegex(self.hprof("annotate", "kinds").stdout, r"\b250\b.*tail_to_leaf\(\);")
        lines = json.loads(self.hprof("annotate", "--format=json", "kinds").stdout)["functions"][0]["lines"]
        executions = {row["text"].strip(): row["executions"] for row in lines}
        self.assertEqual(executions["for (int i = 0; i < 1000; i++) {"], 1001)
        self.assertEqual(executions['puts("never"); // line:never'], 0)
        listing = self.hprof("-l", "-A", "-x", program).stdout
        self.assertRegex(listing, r"\b250 -> +tail_to_leaf")
        self.assertRegex(listing, r"##### -> +puts")

        own = self.profile().function("leaf")["events"]["instructions"]
        self.assertEqual(own % 250, 0)
        self.write("expect.txt", f"own_instructions(leaf) == {own}\ncalls(repeat) == 0\nflops == 0\n")
        self.hprof("check", "--expect-file=expect.txt", program, "gmon.out")
        os.remove(program)
        self.assertEqual(self.profile("gmon.out").function("leaf")["events"]["instructions"], own, "without the program")


class Loops(Case):
    def loops(self):
        rows = self.profile("--loops")["loops"]
        names = ("scale", "sum", "rows", "columns", "waves", "rounds")
        return {name: next((row for row in rows if row["line"] == marked_line("loops.c", name)), None) for name in names}

    def assert_verdicts(self, loops, bits):
        self.assertEqual([loops[name]["vector_bits"] for name in ("scale", "sum", "columns")], [bits, 0, 0])
        self.assertEqual(loops["columns"]["remarks"], "division")
        self.assertEqual(loops["waves"]["remarks"], "calls expf")
        self.assertIn("outer loop", loops["rows"]["remarks"])
        self.assertGreaterEqual(loops["rows"]["total_percent"], loops["columns"]["total_percent"])

    def test_counted_loops_have_exact_trips(self):
        for self.opt, bits, lanes in (("-O3", 128, 4), ("-O0", 0, 1))[: 1 + harness.FULL]:
            self.command(self.instrument("loops.c", flags=["-lm", "-fno-ipa-cp", "-fno-loop-unroll-and-jam"]))
            loops = self.loops()
            self.assert_verdicts(loops, bits)
            trips = {name: (row["entries"], row["iterations"] / row["entries"]) for name, row in loops.items()}
            self.assertEqual(trips, {"scale": (10000, 2048 / lanes), "sum": (10000, 2048 / lanes), "rows": (10000, 8),
                                     "columns": (80000, 100), "waves": (10000, 500), "rounds": (1, 10000)})
            self.assertEqual([loops[name]["flops"] for name in ("scale", "sum")], [2048 * 10000] * 2)
            self.assertEqual(self.profile().function("sum")["events"]["flops"], 2048 * 10000)

    def test_clang_whose_comments_hold_zero_bytes(self):
        self.cc, self.opt = "clang", "-O3"
        self.assertIn(b"\0", self.instrument("loops.c", flags=["-g", "-S", "-fno-integrated-as"], launcher=()).read_bytes())
        self.command(self.instrument("loops.c", flags=["-lm"]))
        self.assertEqual(self.built.stderr, "")
        self.assert_verdicts(self.loops(), 128)
