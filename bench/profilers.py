"""How each profiler is run and asked for a report, and how its flat profile is read."""
import bisect
import re
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command

LIBRARIES = "[libraries]"
# Self time, in any unit, by linker name without a clone suffix. mypy believes that a Counter holds no floats.
Shares = Counter[str]


def stem(symbol: str) -> str:
    return symbol.split(".")[0]


def distance(a: Shares, b: Shares) -> float:
    """The points of share that would have to move to other functions to turn one profile into the other."""
    total_a, total_b = a.total() or 1, b.total() or 1
    return 50 * sum(abs(a[name] / total_a - b[name] / total_b) for name in a.keys() | b.keys())


def functions_of(bench: Bench, program: str) -> list[tuple[int, int, str]]:
    """(start, size, name), by address."""
    rows = re.findall(r"^(\w+) (\w+) [tTwW] (\S+)$", bench.output(["nm", "-nS", program]), re.M)
    return [(int(start, 16), int(size, 16), name) for start, size, name in rows]


def perf_shares(bench: Bench, program: str, data: str) -> Shares:
    shares = Shares()
    listing = bench.output(["perf", "report", "-i", data, "--stdio", "--no-demangle", "-qn", "--sort", "dso,sym"])
    for fields in map(str.split, listing.splitlines()):
        if len(fields) >= 5:
            shares[stem(fields[4]) if fields[2] == Path(program).name else LIBRARIES] += int(fields[1])
    return shares


def gprof_shares(bench: Bench, program: str, data: str) -> Shares:
    shares = Shares()
    for fields in map(str.split, bench.output(["gprof", "-bp", "--no-demangle", program, data]).splitlines()):
        if len(fields) >= 4 and re.fullmatch(r"[\d.]+", fields[0]):
            shares[stem(fields[-1])] += float(fields[2])  # type: ignore[assignment]
    return shares


def hprof_shares(bench: Bench, program: str, data: str) -> Shares:
    shares = Shares()
    for row in bench.report("--no-inlines", program, data)["functions"]:
        is_own = Path(row["module"] or "").name == Path(program).name
        shares[stem(row["symbol"] or row["name"]) if is_own else LIBRARIES] += row["self_seconds"] - row["system_seconds"]
    return shares


def gperftools_shares(bench: Bench, program: str, data: str) -> Shares:
    """pprof cannot print linker names. Its input is records of words (count, depth, addresses), then the maps."""
    content, functions = (bench.folder / data).read_bytes(), functions_of(bench, program)
    mapping = re.search(rb"([0-9a-f]+)-[0-9a-f]+ \S+ 0+ .*/" + re.escape(Path(program).name.encode()) + b"\n", content)
    is_pie = (bench.folder / program).read_bytes()[16] == 3
    base = int(mapping[1], 16) if mapping and is_pie else 0
    shares, at = Shares(), struct.calcsize("5N")
    while (record := struct.unpack_from("3N", content, at))[0]:
        count, depth, address = record
        start, size, name = functions[bisect.bisect(functions, address - base, key=lambda row: row[0]) - 1]
        shares[stem(name) if start <= address - base < start + size else LIBRARIES] += count
        at += struct.calcsize(f"{2 + depth}N")
    return shares


def by_name(bench: Bench, program: str, rows: list[tuple[str, float]]) -> Shares:
    shares, own = Shares(), {name for _, _, name in functions_of(bench, program)}
    for name, amount in rows:
        shares[stem(name) if name in own else LIBRARIES] += amount  # type: ignore[assignment]
    return shares


def uftrace_shares(bench: Bench, program: str, data: str) -> Shares:
    listing = bench.output(["uftrace", "report", "-d", data, "--no-pager", "--demangle=no", "--no-event", "-f", "self"])
    rows = re.findall(r"^ *([\d.]+) +(us|ms|s) +(\S+)$", listing, re.M)
    return by_name(bench, program, [(name, float(time) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit]) for time, unit, name in rows])


def callgrind_shares(bench: Bench, program: str, data: str) -> Shares:
    listing = bench.output(["callgrind_annotate", "--threshold=100", "--auto=no", data])
    rows = re.findall(r"^ *([\d,]+) \( *[\d.]+%\) +\S+:([^\s':]+)", listing, re.M)
    return by_name(bench, program, [(name, int(count.replace(",", ""))) for count, name in rows])


@dataclass(frozen=True)
class Profiler:
    name: str
    program: str  # ./plain, ./classic (-pg with glibc) or ./linked (-pg after hprof env)
    prefix: Command
    data: str  # The file or folder that a run leaves.
    report: Command
    shares: Callable[[Bench, str, str], Shares] | None
    counts: bool = False
    is_slow: bool = False  # It gets a smaller input.


def hprof_profilers(bench: Bench) -> list[Profiler]:
    run: Command = [bench.hprof, "run", "--raw"]
    ways: list[tuple[str, str, Command, bool]] = [
        ("hprof env", "./linked", [], True),
        ("hprof run", "./classic", run, True),
        ("hprof run --clock=timer", "./classic", [*run, "--clock=timer"], True),
        ("hprof run --no-counts", "./classic", [*run, "--no-counts"], False),
        ("hprof run, no -pg", "./plain", run, False),
    ]
    return [Profiler(name, program, prefix, "gmon.out", [bench.hprof, program], hprof_shares, counts)
            for name, program, prefix, counts in ways]


PERF_RECORD = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "perf.data"]
PERF = Profiler("perf", "./plain", [*PERF_RECORD, "-F", "3001"], "perf.data", ["perf", "report", "--stdio"], perf_shares)
PEERS = [
    PERF,
    Profiler("perf with stacks", "./plain", [*PERF_RECORD, "-F", "1001", "--call-graph", "dwarf"], "perf.data",
             ["perf", "report", "--stdio", "--no-inline"], None),
    Profiler("gperftools", "./plain", ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=cpu.prof"], "cpu.prof",
             ["google-pprof", "--text", "./plain", "cpu.prof"], gperftools_shares),
    Profiler("uftrace", "./classic", ["uftrace", "record", "--no-event"], "uftrace.data",
             ["uftrace", "report", "--no-pager"], uftrace_shares, counts=True, is_slow=True),
    Profiler("Callgrind", "./plain",
             ["valgrind", "-q", "--tool=callgrind", "--demangle=no", "--callgrind-out-file=callgrind.out"],
             "callgrind.out", ["callgrind_annotate", "--auto=no", "callgrind.out"], callgrind_shares, counts=True,
             is_slow=True),
]
GPROF = Profiler("glibc and gprof", "./classic", [], "gmon.out", ["gprof", "-b", "./classic"], gprof_shares, counts=True)


def all_profilers(bench: Bench) -> list[Profiler]:
    return [GPROF, *hprof_profilers(bench), *PEERS]
