"""Tests the statistics on this machine's real noise: false alarms, planted slowdowns and coverage."""
import json
from collections import Counter
from typing import Any

from harness import HERE, Bench, Figure, Unit

TRIALS, REPEAT, TRIES = 100, 5, 10
PLANTED = ("divide", "sort")  # One that is steady, and one that other work on the core disturbs.


def record(bench: Bench, program: str, path: str) -> dict[str, float]:
    """Runs the workload once, and returns its stopwatch's seconds for each function."""
    lines = bench.output([bench.hprof, "run", "-o", path, program]).splitlines()
    return {name: float(seconds) for name, seconds in map(str.split, lines)}


def diff_rows(bench: Bench, before: list[str], after: list[str]) -> list[dict[str, Any]]:
    return list(json.loads(bench.output([bench.hprof, "diff", "--format=json", *before, "--", *after]))["functions"])


def false_alarms(bench: Bench, paths: list[str], names: set[str], runs: int) -> float:
    """The percentage of verdicts of change between each stretch of runs and the next."""
    verdicts: list[str] = [
        row["verdict"]
        for first in range(TRIALS)
        for row in diff_rows(bench, paths[first : first + runs], paths[first + runs : first + 2 * runs])
        if row["name"] in names  # The rows with next to no time would only flatter the result.
    ]
    return 100 * sum(verdict != "same" for verdict in verdicts) / len(verdicts)


def covered(bench: Bench, paths: list[str], truths: list[dict[str, float]]) -> Counter[str]:
    """For each function, how many reports have the stopwatch's time inside the interval."""
    counts: Counter[str] = Counter()
    for path, truth in zip(paths[:TRIALS], truths):
        report = bench.report(path)
        whole = report["cpu_seconds"] - report["overhead_seconds"]
        # The stopwatch also runs while the profiler takes a sample, so its times are scaled to the same sum.
        rows = [row for row in report["functions"] if row["name"] in truth]
        scale = sum(row["total_seconds"] for row in rows) / sum(truth.values())
        counts.update(row["name"] for row in rows
                      if abs(row["total_percent"] - 100 * truth[row["name"]] * scale / whole) <= row["total_margin"])
    return counts


def found(bench: Bench, program: str) -> Counter[str]:
    """For each function, in how many tries it is called slower when it has 30% more to do."""
    counts: Counter[str] = Counter()
    for _ in range(TRIES):
        bench.output([bench.hprof, "run", f"--repeat={REPEAT}", "-o", "before", program])
        for name in PLANTED:
            bench.output([bench.hprof, "run", f"--repeat={REPEAT}", "-o", "after", program, name])
            verdicts = {row["name"]: row["verdict"] for row in diff_rows(bench, ["before"], ["after"])}
            counts[name] += verdicts[name] == "slower"
    return counts


def run(bench: Bench) -> None:
    program = bench.link("phases", [Unit(HERE / "phases.c", ("-O1", "-g", "-pg", "-fno-inline"))])
    paths = [f"run{number}" for number in range(TRIALS + 2 * REPEAT - 1)]
    truths = [record(bench, program, path) for path in paths]
    names = list(truths[0])
    coverage, finds = covered(bench, paths, truths), found(bench, program)

    rows = []
    for name in names:
        times = sorted(truth[name] for truth in truths)
        rows.append([name, f"{1000 * times[len(times) // 2]:.0f} ms", f"{times[-3] / times[2]:.2f}",
                     f"{coverage[name]} of {TRIALS}", f"{finds[name]} of {TRIES}" if name in PLANTED else ""])
    bench.table(["Function", "Median", "Slow over fast runs", "Interval covers", "30% found"], rows)
    bench.figures([
        Figure("Rows called changed, single runs", false_alarms(bench, paths, set(names), 1), "{:.1f}%"),
        Figure(f"Rows called changed, {REPEAT} runs a side", false_alarms(bench, paths, set(names), REPEAT), "{:.1f}%"),
    ])
