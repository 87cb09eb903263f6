"""`hprof instrument` beside gcov and Cachegrind: the cost to the run and to the compiler, and the distance from perf."""
import shutil

import profilers
from harness import HERE, Bench, Command, Figure, Usage, ratio
from profilers import Shares
from workloads import DUKTAPE, WORKLOADS, Workload

CASES: dict[str, Workload] = {
    "duktape-O2": WORKLOADS["duktape-O2"],
    "duktape-O0": WORKLOADS["duktape-O0"],
    "templates-O0": Workload((HERE / "templates.cc",), "-O0", "20", "2"),
}


def build(bench: Bench, workload: Workload) -> list[list[Usage]]:
    """Makes ./plain, ./calls, ./full and ./gcov at once, and returns the compilers' usages in that order."""
    compiler: Command = [*bench.driver(workload.sources[0]), workload.level, "-g", f"-I{DUKTAPE}", *workload.sources, "-lm"]
    return bench.take_turns(
        [*compiler, "-o", "plain"],
        [bench.hprof, "instrument", "--calls-only", *compiler, "-o", "calls"],
        [bench.hprof, "instrument", *compiler, "-o", "full"],
        [*compiler, "--coverage", "-o", "gcov"],
        rounds=1)


def slowdown(bench: Bench, command: Command, argument: str, rounds: int | None = None) -> float:
    plain, measured = bench.take_turns(["./plain", argument], [*command, argument], rounds=rounds)
    return ratio(measured, plain)


def distances(bench: Bench, argument: str) -> dict[str, float]:
    """From perf's profile of ./plain; that of a second such profile is the noise."""
    shares = {name: Shares() for name in ("truth", "noise", "calls", "full")}
    for _ in range(bench.rounds):
        for name in ("truth", "noise"):
            bench.output([*profilers.PERF.prefix, "./plain", argument])
            shares[name].update(profilers.perf_shares(bench, "./plain", profilers.PERF.data))
        for name in ("calls", "full"):
            bench.output([f"./{name}", argument])
            shares[name].update(profilers.hprof_shares(bench, f"./{name}", "gmon.out"))
    return {name: profilers.distance(shares["truth"], shares[name]) for name in shares}


def run(bench: Bench) -> None:
    rows, figures = [], []
    for name, workload in CASES.items():
        if not workload.is_here(bench):
            continue
        plain_build, _, full_build, _ = build(bench, workload)
        calls, full, gcov = (slowdown(bench, [f"./{way}"], workload.argument) for way in ("calls", "full", "gcov"))
        cachegrind = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null", "./plain"]
        simulated = f"{slowdown(bench, cachegrind, workload.argument, 1):.0f}" if shutil.which("valgrind") else ""
        apart = distances(bench, workload.argument) if bench.works([*profilers.PERF.prefix, "true"]) else {}
        rows.append([name, f"{calls:.2f}", f"{full:.2f}", f"{gcov:.2f}", simulated,
                     *(f"{apart[way]:.1f}" if apart else "" for way in ("noise", "calls", "full"))])
        if workload.level == "-O2":
            figures.append(Figure(f"Time to compile: {name}", ratio(full_build, plain_build)))
    bench.table(["Workload", "--calls-only", "Full counts", "gcov", "Cachegrind", "Noise", "Distance, calls",
                 "Distance, full"], rows)
    bench.figures(figures)
