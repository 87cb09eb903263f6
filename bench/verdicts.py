"""Tests `hprof diff` on this machine's real noise: a large program against itself, and a small planted change."""
import itertools
import json
import subprocess
import time
from typing import Any

from harness import HERE, Bench, Figure, Unit
from workloads import WORKLOADS

DIFFS, REPEAT, TRIES = 200, 5, 10
ROUNDS = "20"  # Of Duktape's script.


def diff(bench: Bench, *arguments: str) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(bench.output([bench.hprof, "diff", "--format=json", *arguments]))
    return result


def has_change(result: dict[str, Any]) -> bool:
    rows = result["functions"]
    return any(change["verdict"] != "same"
               for change in (result["cpu"], result["elapsed"], *rows, *(row["total"] for row in rows)))


def false_alarms(bench: Bench, paths: list[str], runs: int) -> int:
    """Among diffs of one stretch of runs against a later one, nearest first, those with any verdict of change."""
    starts = ((first, first + gap) for gap in itertools.count(runs, runs) for first in range(len(paths) - gap - runs + 1))
    return sum(has_change(diff(bench, *paths[first : first + runs], "--", *paths[second : second + runs]))
               for first, second in itertools.islice(starts, DIFFS))


def against_itself(bench: Bench) -> list[Figure]:
    duktape = WORKLOADS["duktape-O2"]
    if not duktape.is_here(bench):
        return []
    program = bench.link("duktape", duktape.units("-pg"))
    paths = [f"run{number}" for number in range(DIFFS // 2 + 3 * REPEAT)]
    for path in paths:
        bench.output([bench.hprof, "run", "--raw", "-o", path, program, ROUNDS])
    rows = len(diff(bench, *paths[:2])["functions"])
    return [Figure(f"Duktape against itself, {rows} rows, {side}: diffs in {DIFFS} with a change",
                   false_alarms(bench, paths, runs), "{:.0f}")
            for runs, side in ((1, "single runs"), (REPEAT, f"{REPEAT} runs a side"))]


def planted_change(bench: Bench) -> list[Figure]:
    program = bench.link("thirds", [Unit(HERE / "thirds.c", ("-O1", "-g", "-pg", "-fno-inline"))])
    found, longest = 0, 0.0
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as load:
        try:
            for _ in range(TRIES):
                started = time.monotonic()
                rows = diff(bench, "--run", f"{program} 100", f"{program} 110")["functions"]
                longest = max(longest, time.monotonic() - started)
                found += any((row["name"], row["verdict"]) == ("sort", "slower") for row in rows)
        finally:
            load.kill()
    return [Figure(f"diff --run beside a busy CPU: 10% in a third of the time, found in {TRIES} tries", found, "{:.0f}"),
            Figure("The longest of those tries", longest, "{:.0f} s")]


def run(bench: Bench) -> None:
    bench.figures(against_itself(bench) + planted_change(bench))
