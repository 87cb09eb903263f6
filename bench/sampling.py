"""Sampling alone, on programs without -pg: its cost by the length of the run, and the highest rate beside perf's."""
import re
import statistics

from harness import HERE, Bench, Command, Unit, ratio, seconds
from profilers import PERF_RECORD
from workloads import WORKLOADS

DEPTH = 10_000
HIGHEST_FREQUENCY = "50000"


def median_and_range(counts: list[int]) -> tuple[float, int, int]:
    return statistics.median(counts), min(counts), max(counts)


def slowdowns(bench: Bench, title: str, lengths: tuple[int, ...], program: str, size: int, *rest: str) -> list[list[str]]:
    """`size` is the program's first argument, and is scaled to give each length, in seconds."""
    size_per_second = size / seconds(*bench.take_turns([program, str(size), *rest], rounds=1))
    rows = []
    for length in lengths:
        command = [program, str(round(size_per_second * length)), *rest]
        # Checkpoints go by elapsed time, and each of the three programs has a third of that.
        ways = [[str(bench.hprof), "run", "--raw", "--checkpoint=3", f"--clock={clock}", "-o", f"{clock}.out", *command]
                for clock in ("task-clock", "timer")]
        plain, *sampled = bench.take_turns(command, *ways, rounds=max(bench.rounds // length, 1))
        rows.append([f"{title}, {length} s", *(f"{ratio(usages, plain):.3f}" for usages in sampled),
                     f"{bench.report('task-clock.out')['samples']:,}"])
    return rows


def run(bench: Bench) -> None:
    loop = bench.link("deep", [Unit(HERE / "deep.c", ("-O2", "-g"))])
    rows = slowdowns(bench, "Arithmetic", (1, 10), loop, 400, "0")
    rows += slowdowns(bench, f"{DEPTH:,} calls deep", (1,), loop, 400, str(DEPTH))
    if WORKLOADS["duktape-O2"].is_here(bench):
        rows += slowdowns(bench, "Duktape", (1, 10), bench.link("plain", WORKLOADS["duktape-O2"].units()), 30)
    bench.table(["Program", "Slowdown", "On the timer", "Samples"], rows)


def run_fastest(bench: Bench) -> None:
    """The profilers run one after the other: at this rate each would disturb the other's timer."""
    command = [bench.link("deep", [Unit(HERE / "deep.c", ("-O2", "-g"))]), "200", "0"]
    perf = [*PERF_RECORD, "-F", HIGHEST_FREQUENCY]
    ways: dict[str, Command] = {"hprof run": [bench.hprof, "run", "--raw", "-F", HIGHEST_FREQUENCY], "perf record": perf,
                                "perf record with stacks": [*perf, "--call-graph", "dwarf"]}

    def samples(name: str) -> int:
        if name.startswith("hprof"):
            return int(bench.report("gmon.out")["samples"])
        found = re.search(r"SAMPLE events: +(\d+)", bench.output(["perf", "report", "--stats"]))
        return int(found[1]) if found else 0

    runs: dict[str, list[tuple[int, float]]] = {name: [] for name, way in ways.items() if bench.works([*way, *command])}
    for name in list(runs) * bench.rounds:
        plain, profiled = (seconds(*bench.take_turns([*way, *command], rounds=1)) for way in ([], ways[name]))
        runs[name].append((samples(name), profiled / plain))
    bench.table(["Profiler", "Samples", "Least", "Most", "Slowdown"], [
        [name, *(f"{count:,.0f}" for count in median_and_range([count for count, _ in results])),
         f"{statistics.median(slowdown for _, slowdown in results):.1f}"] for name, results in runs.items()])
