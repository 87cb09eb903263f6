"""Seeded programs, profiles and command lines, and their comparison with GNU gprof."""
import dataclasses
import random
import re
import resource
import signal
import struct
import subprocess
import tempfile

import harness


@dataclasses.dataclass(frozen=True)
class Target:
    prefix: str  # Of its compiler and binutils.
    pointer: int
    order: str  # As the struct module writes it.
    call: str
    is_pe: bool = False
    c_prefix: str = ""
    qemu: str = ""

    def tool(self, name):
        return self.prefix + name

    def pack(self, layout, *values):
        """struct.pack, where P is the target's pointer."""
        return struct.pack(self.order + layout.replace("P", "Q" if self.pointer == 8 else "I"), *values)


TARGETS = {
    "i386": Target("i686-linux-gnu-", 4, "<", "call", qemu="qemu-i386"),
    "arm": Target("arm-linux-gnueabihf-", 4, "<", "bl", qemu="qemu-arm"),
    "aarch64": Target("aarch64-linux-gnu-", 8, "<", "bl", qemu="qemu-aarch64"),
    "powerpc": Target("powerpc-linux-gnu-", 4, ">", "bl", qemu="qemu-ppc"),
    "mingw32": Target("i686-w64-mingw32-", 4, "<", "call", True, "_"),
    "mingw64": Target("x86_64-w64-mingw32-", 8, "<", "call", True),
    "bare_arm": Target("arm-none-eabi-", 4, "<", "bl"),
}
NATIVE = Target("", 8, "<", "bl" if harness.os.uname().machine == "aarch64" else "call")


@dataclasses.dataclass
class Histogram:
    low: int
    high: int
    bins: list
    rate: int = 100
    unit: str = "seconds"


def encode(target, histograms=(), arcs=(), blocks=(), layout="gnu"):
    """A classic profile. Arcs are (from, to, count) and blocks (address, count)."""
    pack = target.pack
    if layout in ("bsd", "4.4bsd"):
        (first,) = histograms
        extra = pack("II12x", 0x51879, first.rate) if layout == "4.4bsd" else b""
        size = 2 * target.pointer + 4 + len(extra) + 2 * len(first.bins)
        parts = [pack("PPI", first.low, first.high, size), extra, pack(f"{len(first.bins)}H", *first.bins)]
        return b"".join(parts + [pack("PPP", *arc) for arc in arcs])
    parts = [b"gmon", pack("I12x", layout != "gnu0")]
    for one in histograms:
        parts.append(pack("BPPII15sc", 0, one.low, one.high, len(one.bins), one.rate, one.unit.encode(),
                          one.unit[0].encode()))
        parts.append(pack(f"{len(one.bins)}H", *one.bins))
    parts += [pack("BPPI", 1, *arc) for arc in arcs]
    if blocks and layout == "gnu0":
        parts.append(pack("BI", 2, len(blocks)) + b"blocks\0")
        parts += [struct.pack("=QQ", count, at) + b"f\0f.c\0" + struct.pack("=I", 1) for at, count in blocks]
    elif blocks:
        parts += [pack("BI", 2, len(blocks))] + [pack("PP", *block) for block in blocks]
    return b"".join(parts)


def code_symbols(program, target=NATIVE):
    """The (address, letter, name) of each symbol in a program's code, by address."""
    listing = subprocess.check_output([target.tool("nm"), "-n", program], text=True)
    rows = [line.split() for line in listing.splitlines()]
    return [(int(row[0], 16), row[1], row[2]) for row in rows if len(row) == 3 and row[1] in "tTW"]


@dataclasses.dataclass
class Subject:
    """A program, and what command lines can say about it."""

    target: Target
    path: str
    symbols: list  # As code_symbols gives them. The last one only marks the end.
    sources: list


SOURCES = ["one.c", "two.c", "sub/one.c", "plain", "gone.c"]
SOURCE_LINES = 30
STEMS = ["f{}", "g{}", "_u{}", "__v{}", "Z{}", "_Z2h{0}i", "_ZN4Grid2m{0}Ev", "a_name_that_is_too_long_for_a_column_{}"]
SUFFIXES = [".1", ".constprop.0", ".clone.2", ".part.0", ".isra.0", ".cold", ".constprop.1.isra.0", ".3.4", "$x"]


def random_names(rng, count):
    names = [rng.choice(STEMS).format(number) for number in range(count)]
    names = [name + rng.choice(SUFFIXES) if rng.random() < 0.15 else name for name in names]
    for special in ("main", "mcount", "__mcount_internal"):
        if rng.random() < 0.4:
            names[rng.randrange(count)] = special
    return names


def declare(rng, target, name, is_local):
    binding = "" if is_local else rng.choice([".globl"] * 5 + [".globl" if target.is_pe else ".weak"])
    lines = [f"{binding} {name}"] if binding else []
    if rng.random() < 0.9:
        pe = f".def {name}; .scl {3 if is_local else 2}; .type 32; .endef"
        lines.append(pe if target.is_pe else f".type {name}, %function")
    return lines + [f"{name}:"]


def random_assembly(rng, target, names, shared, callable_names):
    """One object's text. `shared` are static names that other objects have too."""
    lines = [".text"]
    has_lines = rng.random() < 0.85
    if has_lines:
        lines += [f'.file {number} "{path}"' for number, path in enumerate(rng.sample(SOURCES, 3), 1)]
    for name in names + shared:
        lines += declare(rng, target, name, name not in callable_names)
        if rng.random() < 0.1:
            lines += declare(rng, target, rng.choice(["_", "__", "x"]) + "alias_" + name, name in shared or rng.random() < 0.5)
        source, line = rng.randint(1, 3), rng.randint(1, SOURCE_LINES)
        for _ in range(rng.choice([1, 2, 4, 14])):
            if has_lines:
                lines.append(f".loc {source} {line}")
            line = max(1, line + rng.choice([-2, 0, 1, 1, 2]))
            lines += ["nop"] * rng.randint(1, 6)
            if rng.random() < 0.3:
                lines.append(f"{target.call} {rng.choice(callable_names + names)}")
        if not target.is_pe:
            lines.append(f".size {name}, . - {name}")
    return "\n".join(lines) + "\n"


def random_subject(case, rng, target):
    """Assembles a program in the test's folder, with its sources, a table for -S and a map for -R."""
    count = rng.choice([3, 6, 12, 12, 25, 60, 250])
    names = [target.c_prefix + name for name in random_names(rng, count)]
    end = target.c_prefix + "the_end"
    exported = [name for name in names if rng.random() < 0.6] + [end]
    shared = [target.c_prefix + "twin"] if rng.random() < 0.5 else []
    cut = rng.randrange(1, count)
    texts = [random_assembly(rng, target, part, shared, exported) for part in (names[:cut], names[cut:])]
    texts[1] += f".balign 16\n.fill 64\n.globl {end}\n{end}:\n.fill 16\n"
    for number, text in enumerate(texts):
        case.command(target.tool("as"), case.write(f"part{number}.s", text).name, "-o", f"part{number}.o")
    case.command(target.tool("ld"), "-e", end, "part0.o", "part1.o", "-o", "program.exe")

    for path in SOURCES[:-1]:
        where = rng.choice(["", "", "moved/"]) + path
        case.write(where, "".join(f"\t{path} line {n + 1}\n" for n in range(SOURCE_LINES)))
    symbols = code_symbols(case.dir / "program.exe", target)
    symbols = symbols[: [name for _, _, name in symbols].index(end) + 1]
    subject = Subject(target, "program.exe", symbols, SOURCES)
    write_tables(case, rng, subject)
    return subject


def write_tables(case, rng, subject):
    kept = [row for row in subject.symbols if rng.random() < 0.9 or row is subject.symbols[-1]]
    case.write("symbols.txt", "".join(f"{address:016x} {letter} {name}\n" for address, letter, name in kept))
    lines, number = [], 0
    for address, letter, name in kept[:-1]:
        number += rng.random() < 0.5
        lines.append(f"unit{number * 7 % 1000}.o:{address:08x} {letter} {name}\n")
    case.write("map.txt", "".join(lines) + "No symbols in empty.o\nunused.o:00000000 T never_linked\n")


def random_address(rng, subject, number=None):
    if rng.random() < 0.01:
        return rng.choice([0, 2**31 + 5])
    number = rng.randrange(len(subject.symbols) - 1) if number is None else number
    start, end = subject.symbols[number][0], subject.symbols[number + 1][0]
    return rng.choice([start, rng.randint(start, max(start, end - 1))])


def random_count(rng, ties):
    return rng.choice([1, 2, 3] if ties else [0, 1, 7, rng.randrange(1000), rng.randrange(2**32)])


def random_arcs(rng, subject, ties):
    count = min(len(subject.symbols) - 1, 300)
    active = sorted(rng.sample(range(len(subject.symbols) - 1), count))
    backward = rng.choice([0, 0.05, 0.5])  # The share of arcs that may close a cycle.
    arcs = []
    for _ in range(int(count * rng.choice([0.5, 1, 2, 4])) + 1):
        ends = rng.choices(active, k=2)
        caller, callee = ends if rng.random() < backward else sorted(ends)
        arcs.append((random_address(rng, subject, caller), random_address(rng, subject, callee), random_count(rng, ties)))
    return arcs


def random_ranges(rng, subject, several):
    """(low, high, bin count) with one scale, which is often no whole number. They end before the last symbol."""
    low, high = subject.symbols[0][0] - rng.choice([0, 0, 3, 64]), subject.symbols[-1][0] - 2
    pieces = rng.randint(1, 3) if several else 1
    size = (high - max(low, 0)) // pieces
    bins = max(1, int(size / rng.choice([2, 4, 4, 3.99, 1.5, 7, 16, 50])))
    ranges = [(max(low, 0) + n * size, max(low, 0) + (n + 1) * size, bins) for n in range(pieces)]
    return rng.sample(ranges, pieces)


def random_profiles(rng, subject):
    """The bytes of one to three profiles that belong together, and their layout."""
    layout = rng.choice(["gnu", "gnu", "gnu", "gnu0", "bsd", "4.4bsd"])
    is_gnu, ties = layout.startswith("gnu"), rng.random() < 0.5
    ranges = random_ranges(rng, subject, is_gnu)
    rate, unit = rng.choice([100, 100, 1000, 60, 1]), rng.choice(["seconds"] * 4 + ["i-cache misses"])
    has_times, has_arcs = not is_gnu or rng.random() < 0.95, rng.random() < 0.95
    files = []
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        histograms = []
        for low, high, count in ranges if has_times else ():
            bins = [0] * count
            for _ in range(min(int(count * rng.choice([0, 0.05, 0.3, 1])), 500)):
                bins[rng.randrange(count)] = rng.choice([1, 2] if ties else [1, rng.randrange(200), 65535])
            histograms.append(Histogram(low, high, bins, rate, unit))
        arcs = random_arcs(rng, subject, ties) if has_arcs else []
        # gprof cannot read the blocks of a big-endian target here: it swaps the bytes of their number twice.
        block_count = rng.choice([0, 0, 5, 60, 400]) if is_gnu and subject.target.order == "<" else 0
        blocks = [(random_address(rng, subject), random_count(rng, ties)) for _ in range(block_count)]
        files.append(encode(subject.target, histograms, arcs, blocks, layout))
    return files, layout


def random_symspec(rng, subject):
    name = rng.choice(subject.symbols)[2].removeprefix(subject.target.c_prefix)
    source, line = rng.choice(subject.sources).rpartition("/")[2], rng.randint(1, SOURCE_LINES)
    return rng.choice([name] * 5 + [f":{name}", source, f"{source}:", f"{source}:{name}", f"{source}:{line}",
                                    str(line), "nothing"])


LONG_NAMES = dict(
    p="flat-profile", P="no-flat-profile", q="graph", Q="no-graph", C="exec-counts", Z="no-exec-counts",
    A="annotated-source", J="no-annotated-source", i="file-info", s="sum", r="function-ordering",
    R="file-ordering", l="line", z="display-unused-functions", T="traditional", w="width", L="print-path",
    a="no-static", D="ignore-non-functions", c="static-call-graph", n="time", N="no-time", I="directory-path",
    m="min-count", t="table-length", x="all-lines", y="separate-files", O="file-format",
    S="external-symbol-table",
)


LETTERS = "ppPqqqQBCCZAAAJisrRlllzzTwLaDccknNeEfFImtxxyOS--"  # A hyphen stands for those that have none.


def random_flag(rng, subject, layout, letter):
    """One option, in its short or its long form."""
    if letter == "-":
        return rng.choice(["--inline-file-names", "--no-demangle", "--demangle", "--demangle=gnu-v3"])
    spec, other = random_symspec(rng, subject), random_symspec(rng, subject)
    arc = rng.choice([f"{spec}/{other}", f"{spec}/{other}", f"{spec}/", f"/{spec}"])
    readable = ["auto", "magic" if layout.startswith("gnu") else layout]
    values = dict.fromkeys("pPCZAJ", ["", "", spec]) | dict.fromkeys("nNeEfF", [spec]) | dict(
        q=["", "", spec, arc], Q=["", spec, arc], k=[arc], R=["map.txt"], S=["symbols.txt"], O=readable,
        w=["1", "40", "133"], I=["moved", "nowhere:moved/"], m=["0", "3", "500"], t=["0", "2", "40"])
    value = rng.choice(values.get(letter, [""]))
    if letter in LONG_NAMES and rng.random() < 0.3:
        return f"--{LONG_NAMES[letter]}" + (value and "=" + value)
    return f"-{letter}{value}"


OUTPUT_LIMIT = 64 << 20  # gprof can print for ever. SIGXFSZ ends that.


def limit_output():
    resource.setrlimit(resource.RLIMIT_FSIZE, (OUTPUT_LIMIT, OUTPUT_LIMIT))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def observe(case, command, env=None, input=b""):
    """The exit status, the output, the files that a command leaves, and its errors."""
    with tempfile.TemporaryFile() as output:
        result = subprocess.run(command, cwd=case.dir, stdout=output, stderr=subprocess.PIPE, input=input, timeout=600,
                                env={**harness.clean_environment(), **(env or {})}, preexec_fn=limit_output)
        output.seek(0)
        result.stdout = output.read()
    files = {}
    for path in [*case.dir.glob("*-ann"), *case.dir.glob("gmon.sum")]:
        files[path.name] = re.sub(rb"^(gmon....).{12}", rb"\1", path.read_bytes(), flags=re.S)  # Never cleared.
        path.unlink()
    return result.returncode, result.stdout, files, result.stderr


# With -R, gprof reads memory that it never set. This has glibc hand it zeros.
ZEROED_HEAP = ["GLIBC_TUNABLES=glibc.malloc.perturb=255:glibc.malloc.tcache_count=0"]


def compare(case, target, arguments, strict=True, **options):
    """Asserts that `hprof -b` does what the target's `gprof -b` does. Returns gprof's exit status."""
    oracle = ["env", *ZEROED_HEAP, target.tool("gprof"), "-b", *arguments]
    status, output, files, errors = observe(case, oracle, **options)
    ours = observe(case, [harness.HPROF, "-b", *["--strict-gprof"] * strict, *arguments], **options)
    what = f"{' '.join(map(str, arguments))}\n{ours[3].decode(errors='replace')}"
    case.assertIn(ours[0], (0, 1, 2), what)
    if b"somebody miscounted" in errors:  # gprof's own consistency check, which optimised C++ can fail.
        case.assertEqual(ours[0], 0, what)
        return 0
    if status >= 0:
        case.assertEqual(ours[0] == 0, status == 0, what)
    if status == 0:
        if ours[1] != output:
            lines = zip(output.splitlines() + [b"(end)"], ours[1].splitlines() + [b"(end)"])
            number, pair = next(((n, pair) for n, pair in enumerate(lines, 1) if pair[0] != pair[1]), (0, ("", "")))
            case.fail(f"{what}line {number}\ngprof: {pair[0]}\nhprof: {pair[1]}")
        case.assertTrue(ours[2] == files, f"{what}the files {sorted(files)} differ")
    return status


def compare_random(case, subject, seed):
    """One profile and command line, which depend only on the subject and the seed."""
    rng = random.Random(seed)
    files, layout = random_profiles(rng, subject)
    paths = [case.write(f"profile{number}", data).name for number, data in enumerate(files)]
    letters = rng.choices(LETTERS, k=rng.choice([0, 1, 2, 2, 3, 4, 6]))
    letters += letters[:1] * rng.choice([0, 0, 0, 2])  # Symspecs of one kind meet in one list.
    flags = [random_flag(rng, subject, layout, letter) for letter in letters]
    if set(letters) & set("rR"):  # gprof would take FROM/TO for a call, and print made-up names, often for ever.
        flags = [flag for flag, letter in zip(flags, letters) if not (letter in "kqQ" and "/" in flag)]
    options = {"env": {"GPROF_PATH": "moved"} if rng.random() < 0.3 else {}}
    if rng.random() < 0.1:
        case.write("arguments", "\n".join(flags) + " -b\n")
        flags = ["@arguments"]
    if rng.random() < 0.1 and layout.startswith("gnu") and not any("bsd" in flag or "@" in flag for flag in flags):
        paths[0], options["input"] = "-", files[0]
    return compare(case, subject.target, [*flags, subject.path, *paths], **options)


def compare_generated(case, target, seed, profiles):
    """One random program with that many profiles and command lines."""
    harness.require(*map(target.tool, ("as", "ld", "nm", "gprof")))
    subject = random_subject(case, random.Random(seed), target)
    accepted = 0
    for number in range(profiles):
        with case.subTest(seed=seed, profile=number):
            accepted += compare_random(case, subject, f"{seed}/{number}") == 0
    case.assertGreater(accepted, profiles // 2, "gprof refused most command lines, so little was compared")


def each_flag(function, callee, source):
    """A command line for each of gprof's options but -d, -h and -v. `function` calls `callee`."""
    bare = "-p -P -q -Q -B -C -Z -A -J -i -s -r -l -z -T -L -a -D -c --inline-file-names --no-demangle --demangle"
    valued = ["-w133", "-Oauto", "-Ssymbols.txt", "-Rmap.txt", f"-k{function}/{callee}", f"-p{source}"]
    valued += [f"-{letter}{function}" for letter in "pPqQCZAJnNeEfF"]
    companions = ["-m3", "-t3", "-x", "-y", "-Ielsewhere", "-l"]
    return [[], *([flag] for flag in bare.split() + valued), *(["-A", flag] for flag in companions)]


def compare_each_flag(case, target, program, flags):
    """Compares the reports on gmon.out in the test's folder."""
    case.write("symbols.txt", "".join(f"{row[0]:x} {row[1]} {row[2]}\n" for row in code_symbols(program, target)))
    case.write("map.txt", "".join(f"unit{n // 3}.o:0 T {row[2]}\n" for n, row in enumerate(code_symbols(program, target))))
    for words in flags:
        with case.subTest(words):
            status = compare(case, target, [*words, program, "gmon.out"])
            # With -c, gprof itself crashes now and then on a large program, and there is nothing to compare.
            case.assertIn(status, (0, -signal.SIGSEGV) if words == ["-c"] else (0,))


def flat_rows(report):
    """{name: (self seconds, calls or None)} from a flat profile in gprof's layout."""
    rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?(\S.*)$", report, re.M)
    return {name: (float(seconds), int(calls) if calls else None) for seconds, calls, name in rows}


def graph_totals(report):
    """{name: self plus children, in seconds} from the primary lines of a call graph."""
    rows = re.findall(r"^\[\d+\] +[\d.]+ +([\d.]+) +([\d.]+) +(?:[\d+]+ +)?(.*) \[\d+\]$", report, re.M)
    return {name: float(own) + float(children) for own, children, name in rows}


def samples_at(hits, low, high, rate=100):
    """A histogram of four-byte bins, from {address: samples}."""
    low, high = low & ~3, (high + 3) & ~3
    bins = [0] * ((high - low) // 4)
    for address, count in hits.items():
        bins[(address - low) // 4] += count
    return Histogram(low, high, bins, rate)
