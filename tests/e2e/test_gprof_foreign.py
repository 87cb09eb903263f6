"""Profiles from other processors and systems, in gprof's layout and in hprof's own reports."""
import gzip
import re

import gprof_cases as cases
import harness

# Of ring.c.
ARCS = {("main", "ping"): 100, ("main", "depth"): 1, ("depth", "depth"): 7, ("ping", "twice"): 300,
        ("ping", "pong"): 200, ("pong", "ping"): 200, ("pong", "leaf"): 200, ("twice", "leaf"): 600}
CALLS = {"leaf": 800, "twice": 300, "ping": 300, "pong": 200}
# A board's own hook. What it does is the test's part.
BOARD = ".syntax unified\n.thumb\n.globl __gnu_mcount_nc\n.thumb_func\n__gnu_mcount_nc: mov ip, lr\npop {lr}\nbx ip\n"


class Foreign:
    """What holds for every target. record() builds ring.c and leaves gmon.out."""

    target: cases.Target

    def compile(self, *flags):
        harness.require(self.target.tool("gcc"), self.target.tool("gprof"))
        source = harness.PROGRAMS / "gprof/ring.c"
        self.command(self.target.tool("gcc"), "-g", "-pg", source, "-o", "ring.exe", *flags)
        return self.dir / "ring.exe"

    def check_own_report(self, program):
        profile = self.profile(program)
        self.assertEqual((profile["clock"], profile["estimated"]), ("gmon", True))
        self.assertEqual([text for text in profile["warnings"] if "Too few" not in text], [])
        self.assertEqual({(arc["caller"], arc["callee"]): arc["calls"] for arc in profile["arcs"]}, ARCS)
        self.assertRegex(profile.function("leaf")["file"], r"ring\.c$")
        return profile

    def check_gprof_layout(self, program):
        result = self.hprof("-b", "-p", program)
        self.assertEqual(result.stderr, "")
        rows = cases.flat_rows(result.stdout)
        self.assertEqual({name: rows[name][1] for name in CALLS}, CALLS)
        return rows

    def test_generated_profiles_agree_with_gprof(self):
        for seed in range(2 if harness.FULL else 1):
            cases.compare_generated(self, self.target, f"{self.target.prefix}{seed}", 15 if harness.FULL else 5)

    def test_a_compiled_program_works_everywhere(self):
        program = self.record()
        self.check_own_report(program)
        self.check_gprof_layout(program)
        flags = cases.each_flag("ping", "twice", "ring.c")
        cases.compare_each_flag(self, self.target, program, flags if harness.FULL else flags[:1])
        choices = re.search(r"choose one of: (.*)", self.hprof("--format=none", program, status=2).stderr)[1]
        for name in sorted(set(choices.split()) - {"perfetto"}):  # A classic file has no timeline.
            with self.subTest(name):
                self.hprof(f"--format={name}", "-o", f"report.{name}", program)
                data = (self.dir / f"report.{name}").read_bytes()
                self.assertIn(b"leaf", gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)


class Emulated(Foreign):
    """The target's own glibc writes the profile."""

    def record(self):
        harness.require(self.target.qemu)
        program = self.compile()
        self.command(self.target.qemu, "-L", f"/usr/{self.target.prefix[:-1]}", program)
        return program


class Written(Foreign):
    """The test writes the profile, with the addresses that it finds in the disassembly."""

    def addresses(self, program):
        return {name.removeprefix(self.target.c_prefix): at for at, _, name in cases.code_symbols(program, self.target)}

    def real_arcs(self, program):
        """(return address, the address after the callee's hook, count) for each call in ring.c."""
        listing = self.command(self.target.tool("objdump"), "-d", "--no-show-raw-insn", program).stdout
        sites, hooks = [], {}
        for caller, body in re.findall(r"^\w+ <_?(\w+)>:\n(.*?)\n$", listing, re.M | re.S):
            for callee, after in re.findall(r"\t(?:call|bl)\s+\w+ <_?(\w+)>\n(?= *(\w+):)", body):
                if "mcount" in callee or "fentry" in callee:
                    hooks[caller] = int(after, 16)
                elif (caller, callee) in ARCS:
                    sites.append(((caller, callee), int(after, 16)))
        pairs = [pair for pair, _ in sites]
        return [(site, hooks[pair[1]], ARCS[pair] // pairs.count(pair)) for pair, site in sites]

    def check_times(self, program):
        self.assertAlmostEqual(self.check_own_report(program).function("leaf")["self_seconds"], 0.8)
        self.assertEqual(self.check_gprof_layout(program)["leaf"][0], 0.8)


class Windows(Written):
    def record(self, moved_by=0):
        """As MinGW's library writes it: 4.4BSD, callers rounded to 4 bytes, and stray bytes after a count."""
        program = self.compile()
        address = self.addresses(program)
        start = address["__eprol"] if self.target.pointer == 8 else address["_eprol"]
        hook = address["_mcount_private"]
        hits = {address["leaf"] + 16 + moved_by: 80, hook + 16 + moved_by: 20}
        histogram = cases.samples_at(hits, start + moved_by, address["etext"] + moved_by)
        stray = 2 << 32 if self.target.pointer == 8 else 0
        arcs = [((site & ~3) + moved_by, to + moved_by, count | stray) for site, to, count in self.real_arcs(program)]
        self.write("gmon.out", cases.encode(self.target, [histogram], arcs, layout="4.4bsd"))
        return program

    def test_lines_stay_in_their_own_function(self):
        program = self.record()
        address = self.addresses(program)
        places = re.findall(r"ring\.c:\d+: \(_?\w+:0x(\w+)\)", self.hprof("-l", "-C", "-z", program).stdout)
        self.assertEqual(min(int(place, 16) for place in places), address["leaf"])

    def test_a_random_load_address_is_taken_off(self):
        program = self.record(moved_by=0x7FF5_C3A10000 if self.target.pointer == 8 else 0x7D0000)
        self.check_times(program)
        self.assertAlmostEqual(self.profile(program)["overhead_seconds"], 0.2)
        self.assertEqual(cases.flat_rows(self.hprof("-bp", "--strict-gprof", program).stdout), {})


class Board(Written, harness.Case):
    target = cases.TARGETS["bare_arm"]

    def record(self):
        """A Cortex-M has its code in flash, and sets the lowest bit of every return address."""
        program = self.compile("-mcpu=cortex-m4", "-mthumb", "-nostdlib", "-Wl,-Ttext=0x8000000,-e,main",
                               self.write("board.s", BOARD))
        address = self.addresses(program)
        histogram = cases.samples_at({address["leaf"] + 16: 800}, 0x8000000, address["__gnu_mcount_nc"] + 8, rate=1000)
        arcs = [(site | 1, to | 1, count) for site, to, count in self.real_arcs(program)]
        self.write("gmon.out", cases.encode(self.target, [histogram], arcs))
        return program

    def test_times_follow_the_boards_own_rate(self):
        self.check_times(self.record())


class I386(Emulated, harness.Case):
    target = cases.TARGETS["i386"]


class Arm(Emulated, harness.Case):
    target = cases.TARGETS["arm"]


class AArch64(Emulated, harness.Case):
    target = cases.TARGETS["aarch64"]


class BigEndianPowerPC(Emulated, harness.Case):
    target = cases.TARGETS["powerpc"]


class MinGW32(Windows, harness.Case):
    target = cases.TARGETS["mingw32"]


class MinGW64(Windows, harness.Case):
    target = cases.TARGETS["mingw64"]
