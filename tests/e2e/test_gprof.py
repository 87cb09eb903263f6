"""What gprof's layout does beyond GNU gprof: corrections, measured times, limits and untidy inputs."""
import random
import re
import shutil

import gprof_cases as cases
import harness
from gprof_cases import NATIVE, encode, flat_rows, graph_totals, samples_at


class Case(harness.Case):
    opt = "-O0"

    def classic(self, *sources, **options):
        """Builds a program for glibc's profiler. Returns it, and its functions' addresses."""
        program = self.build(*(sources or ["gprof/ring.c"]), way="glibc", **options)
        return program, {name: start for start, _, name in cases.code_symbols(program)}

    def write_profile(self, address, hits=(), arcs=(), name="gmon.out", rate=100, **options):
        """Samples and arcs by function name."""
        histogram = samples_at({address[at] + 8: count for at, count in dict(hits).items()}, 0, address["etext"], rate)
        arcs = [(address[caller] + 8, address[callee], count) for caller, callee, count in arcs]
        self.write(name, encode(NATIVE, [histogram], arcs, **options))

    def both(self, *arguments):
        """The corrected report, and gprof's."""
        return [self.hprof("-b", *strict, *arguments).stdout for strict in ([], ["--strict-gprof"])]


class Corrections(Case):
    def test_a_clone_keeps_its_time_and_calls(self):
        source = (harness.PROGRAMS / "gprof/ring.c").read_text()
        self.write("clone.c", 'static void twice(void) __asm__("twice.isra.0");\n' + source)
        program, address = self.classic("clone.c")
        self.write_profile(address, {"leaf": 10, "twice.isra.0": 30}, [("ping", "twice.isra.0", 7)])
        ours, theirs = map(flat_rows, self.both("-p", program))
        self.assertEqual(ours, {"twice.isra.0": (0.3, 7), "leaf": (0.1, None)})
        self.assertEqual(theirs, {"leaf": (0.4, 7)})

    def test_a_plt_stub_is_not_charged_to_init(self):
        program, address = self.classic("gprof/uneven.c")
        listing = self.command("nm", "--synthetic", program).stdout
        address["stub"] = int(re.search(r"^(\w+) . clock@plt", listing, re.M)[1], 16) - 4
        self.write_profile(address, {"stub": 25})
        ours, theirs = map(flat_rows, self.both("-p", program))
        self.assertEqual((ours, theirs), ({"clock@plt": (0.25, None)}, {"_init": (0.25, None)}))

    def test_another_programs_file_gets_a_warning(self):
        ring, _ = self.classic()
        other, _ = self.classic("gprof/uneven.c")
        self.execute(ring)
        self.assertEqual(self.hprof("-b", ring).stderr, "")
        self.assertIn("gmon.out seems to be from another program", self.hprof("-b", other).stderr)
        self.assertEqual(self.hprof("-b", "--strict-gprof", other, status=None).stderr, "")

    def test_sums_do_not_wrap(self):
        program, address = self.classic()
        self.write_profile(address, {"leaf": 60000}, [("twice", "leaf", 2**32 - 1)])
        for flags, row in (([], (1800.0, 3 * (2**32 - 1))), (["--strict-gprof"], (489.28, 2**32 - 3))):
            self.hprof("-s", *flags, program, *["gmon.out"] * 3)
            self.assertEqual(flat_rows(self.hprof("-bp", program, "gmon.sum").stdout)["leaf"], row)
            if shutil.which("gprof"):
                self.assertEqual(flat_rows(self.command("gprof", "-bp", program, "gmon.sum").stdout)["leaf"], row)

    def test_each_file_counts_at_its_own_rate(self):
        program, address = self.classic()
        self.write_profile(address, {"leaf": 100}, name="fast", rate=1000)
        self.write_profile(address, {"leaf": 100}, name="slow")
        self.assertEqual([flat_rows(text)["leaf"][0] for text in self.both("-p", program, "fast", "slow")], [1.1, 0.2])

    def test_run_time_addresses_of_an_old_glibc_are_taken_back(self):
        program, address = self.classic(flags=["-pie", "-fPIE"])
        base = 0x5612_3456_7000
        histogram = samples_at({base + address["leaf"] + 8: 40}, base, base + address["etext"])
        self.write("gmon.out", encode(NATIVE, [histogram], [(base + address["twice"] + 8, base + address["leaf"], 6)]))
        self.assertEqual([*map(flat_rows, self.both("-p", program))], [{"leaf": (0.4, 6)}, {}])
        self.assertEqual(self.profile(program).calls("leaf"), 6)

    def test_every_arc_rule_is_obeyed(self):
        program, _ = self.classic()
        self.execute(program)
        ours, theirs = map(flat_rows, self.both("-p", "-kping/twice", "-kping/pong", program))
        self.assertEqual([rows.get("twice", (0, None))[1] for rows in (ours, theirs)], [None, 300])

    def test_static_calls_are_found_in_both_directions(self):
        program, address = self.classic()
        self.write_profile(address, {"leaf": 1}, [("twice", "leaf", 6)])
        ours, theirs = self.both("-c", "-q", program)
        self.assertRegex(ours, r" 0/6 +never ")
        if NATIVE.call == "call":
            self.assertNotIn("never", theirs)

    def test_a_map_may_list_data_and_undefined_symbols(self):
        program, _ = self.classic()
        self.execute(program)
        self.write("map", "z.o:         U mcount\nz.o:00000000 T leaf\na.o:00000000 b sink\na.o:00000000 t twice\n"
                          "data.o:00000000 D table\nm.o:00000000 T main\n")
        ours, theirs = (text.split() for text in self.both("-Rmap", program))
        self.assertEqual((sorted(ours[:3]), ours[3]), (["a.o", "m.o", "z.o"], "data.o"))
        self.assertEqual(theirs, ["m.o", "a.o", "data.o", "z.o"])

    def test_a_symspec_may_be_a_cxx_name(self):
        self.write("grid.cc", "struct Grid { void step(); }; void Grid::step() {} void other() {}\n"
                              "int main() { Grid().step(); other(); }\n")
        program, _ = self.classic("grid.cc")
        self.execute(program)
        self.assertEqual(set(flat_rows(self.hprof("-b", "-pGrid::step", program).stdout)), {"Grid::step()"})

    def test_any_number_of_blocks_on_a_line_count(self):
        program, address = self.classic()
        blocks = [(address["leaf"] + 1, 1)] + [(address["never"] + offset, 7) for offset in range(12)]
        self.write_profile(address, blocks=blocks)
        self.write("symbols", f"{address['never']:x} T never\n{address['main']:x} T main\n")
        counts = [len(re.findall(r" 7 executions", text)) for text in self.both("-l", "-C", "-Ssymbols", program)]
        self.assertEqual(counts, [12, 10])


class Measured(Case):
    def setUp(self):
        self.program = self.build("gprof/uneven.c")
        self.execute(self.program)

    def share_of_once(self, *arguments):
        totals = graph_totals(self.hprof("-b", "-q", *arguments).stdout)
        return totals["once"] / (totals["once"] + totals["many"])

    def test_times_are_measured_unless_estimated(self):
        self.assertGreater(self.share_of_once(self.program), 0.9)
        self.assertLess(self.share_of_once("--estimate", self.program), 0.1)
        self.assertEqual(flat_rows(self.hprof("-bp").stdout)["work"][1], 1000)
        measured = graph_totals(self.hprof("-bq").stdout)["once"]
        self.assertAlmostEqual(measured, self.profile().function("once")["total_seconds"], delta=0.011)  # Two roundings.
        self.assertIn("These times were measured", self.hprof("-q").stdout)
        self.assertIn("The others are estimates", self.hprof("-q", "--estimate").stdout)

    def test_a_sum_keeps_the_stacks(self):
        (self.dir / "gmon.out").rename(self.dir / "first")
        self.execute(self.program)
        apart = self.profile(self.program, "first", "gmon.out")
        self.hprof("-s", self.program, "first")
        self.hprof("-s", self.program, "gmon.sum", "gmon.out")
        summed = self.profile(self.program, "gmon.sum")
        self.assertEqual((summed["estimated"], summed.calls("work"), summed["samples"]), (False, 2000, apart["samples"]))
        self.assertAlmostEqual(summed.function("once")["total_seconds"], apart.function("once")["total_seconds"])
        self.assertGreater(self.share_of_once(self.program, "gmon.sum"), 0.9)
        harness.require("gprof")
        self.assertEqual(flat_rows(self.command("gprof", "-bp", self.program, "gmon.sum").stdout)["work"][1], 2000)

    def test_every_flag_works(self):
        self.write("symbols.txt", self.command("nm", self.program).stdout)
        self.write("map.txt", self.command("nm", "-An", self.program.path.name).stdout)
        for flags in cases.each_flag("once", "work", "uneven.c"):
            with self.subTest(flags):
                warnings = self.hprof("-b", *flags, self.program).stderr.splitlines()
                self.assertEqual([line for line in warnings if "mostly waited" not in line], [])  # On a busy machine.
        self.assertRegex(next(iter(flat_rows(self.hprof("-blp").stdout))), r"^work \(uneven.c:(9|10) @")
        self.assertRegex(self.hprof("-A").stdout, r" 1000 -> \{")
        self.assertEqual(set(graph_totals(self.hprof("-b", "-qmany").stdout)), {"many", "work"})


class Scripts(Case):
    def test_after_hprof_env_the_word_gprof_is_hprof(self):
        program, _ = self.classic(output="a.out")
        self.execute(program)
        env = harness.hprof_environment()
        self.assertIn("hprof", self.command("sh", "-c", "gprof --version", env=env).stdout)
        self.assertEqual(self.command("sh", "-c", "gprof", env=env).stdout, self.hprof("--format=gprof").stdout)
        self.assertEqual(flat_rows(self.command("sh", "-c", "gprof -b -p a.out - <gmon.out", env=env).stdout)["leaf"][1], 800)
        self.assertIn("run: No such file", self.command("sh", "-c", "gprof run", env=env, status=1).stderr)

    def test_an_argument_file_selects_the_layout(self):
        program, _ = self.classic()
        self.execute(program)
        self.write("operands", f"{program} gmon.out\n")
        self.assertEqual(self.hprof("@operands").stdout, self.hprof("--format=gprof", program).stdout)

    def test_gprof2dot_reads_the_layout(self):
        harness.require("gprof2dot")
        for way in ("glibc", "env"):
            program = self.build("gprof/ring.c", way=way)
            self.execute(program)
            for flags in (["--format=gprof"], ["-b"]):
                drawn = self.command("gprof2dot", "-n0", "-e0", input=self.hprof(*flags, program).stdout)
                self.assertEqual(drawn.stderr, "")
                self.assertRegex(drawn.stdout, r'label="leaf\\n.*800×')


class EveryFile(Case):
    def test_hprofs_own_report_has_the_samples_of_every_layout(self):
        rng = random.Random(4)
        subject = cases.random_subject(self, rng, NATIVE)
        for layout in ("gnu", "gnu0", "bsd", "4.4bsd"):
            ranges = cases.random_ranges(rng, subject, layout.startswith("gnu"))
            histograms = [cases.Histogram(low, high, rng.choices(range(9), k=bins)) for low, high, bins in ranges]
            blocks = [(cases.random_address(rng, subject), 5)]
            self.write("gmon.out", encode(NATIVE, histograms, cases.random_arcs(rng, subject, True), blocks, layout))
            profile, samples = self.profile(subject.path), sum(sum(each.bins) for each in histograms)
            self.assertEqual(profile["samples"], samples, layout)
            self.assertAlmostEqual(profile["cpu_seconds"], samples / 100, msg=layout)
            self.assertTrue(profile["arcs"], layout)

    def test_blocks_may_be_big_endian(self):
        target = cases.TARGETS["powerpc"]
        harness.require(target.tool("gcc"))
        self.command(target.tool("gcc"), "-g", harness.PROGRAMS / "gprof/ring.c")
        leaf = next(at for at, _, name in cases.code_symbols(self.dir / "a.out", target) if name == "leaf")
        self.write("gmon.out", encode(target, blocks=[(leaf + 4, 258)]))
        self.assertRegex(self.hprof("-l", "-C").stdout, r"\(leaf:0x\w+\) 258 executions")


class Limits(Case):
    @harness.full_only
    def test_a_chain_of_100000_functions_needs_no_stack(self):
        count = 100_000
        body = "".join(f".globl f{n}\n.type f{n}, %function\nf{n}: .fill 16\n.size f{n}, 16\n" for n in range(count + 1))
        self.command("as", self.write("chain.s", ".text\n" + body), "-o", "chain.o")
        self.command("ld", "-Ttext=0x10000", "-e", "f0", "chain.o", "-o", "chain")
        starts = range(0x10000, 0x10000 + 16 * count, 16)
        histogram = samples_at({starts[-1]: 100}, starts.start, starts.stop)
        chain = [(caller + 8, caller + 16, 1) for caller in starts[:-1]]
        small_stack = ["sh", "-c", 'ulimit -s 256 && exec "$@"', "sh", harness.HPROF]

        self.write("gmon.out", encode(NATIVE, [histogram], chain))
        self.assertEqual(graph_totals(self.command(*small_stack, "-b", "-q", "-r", "chain").stdout)["f0"], 1.0)
        self.assertIn("f99999", self.command(*small_stack, "chain").stdout)
        if harness.FULL:
            self.write("gmon.out", encode(NATIVE, [histogram], chain + [(starts[-1] + 8, starts[0], 1)]))
            self.assertIn("f0 <cycle 1>", self.command(*small_stack, "-b", "-q", "-r", "chain").stdout)
            self.assertIn("f99999", self.command(*small_stack, "chain").stdout)


class UntidyText(Case):
    FORMS = {
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "no last newline": lambda text: text.rstrip("\n"),
        "both": lambda text: text.replace("\n", "\r\n").rstrip("\r\n"),
        "byte order mark": lambda text: "\ufeff" + text,
    }

    def check(self, name, text, *flags):
        self.write("my sources/ring.c", (harness.PROGRAMS / "gprof/ring.c").read_text())
        program, _ = self.classic("my sources/ring.c")
        self.execute(program)
        text = text(program)
        self.write(name, text)
        clean = self.both(*flags, program)
        for form, change in self.FORMS.items():
            with self.subTest(form):
                self.write(name, change(text))
                self.assertEqual(self.both(*flags, program), clean)
        return clean[0]

    def test_symbol_tables(self):
        def table(program):
            names = [*cases.code_symbols(program)]
            first, last = (next(n for n, row in enumerate(names) if row[2] == name) for name in ("leaf", "main"))
            return "".join(f"{at:016x} {letter} my_{name}\n" for at, letter, name in names[first:last + 1])

        rows = flat_rows(self.check("my table", table, "-p", "-Smy table"))
        self.assertEqual((rows["my_leaf"][1], rows["my_depth"][1]), (800, 1))

    def test_maps(self):
        lines = "a.o:00000000 T leaf\nb.o:00000000 T ping\nc.o:00000000 T main\n"
        self.assertEqual(sorted(self.check("my map", lambda _: lines, "-Rmy map").split()), ["a.o", "b.o", "c.o"])

    def test_sources(self):
        source = (harness.PROGRAMS / "gprof/ring.c").read_text()
        self.assertIn("  800 -> {\n", self.check("my sources/ring.c", lambda _: source, "-A"))

    def test_argument_files(self):
        self.assertEqual(set(flat_rows(self.check("my flags", lambda _: "-pleaf\n-pping\n", "@my flags"))), {"leaf", "ping"})
