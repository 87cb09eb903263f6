"""What counting does to the shares that a student reads: each own function's, with its libraries folded in."""
from collections import Counter

from harness import Bench, Command, Usage
from workloads import WORKLOADS

LEAST_PERCENT = 1


def folded_seconds(bench: Bench, data: str) -> Counter[str]:
    seconds = Counter[str]()
    for row in bench.report("--fold", data)["functions"]:
        seconds[row["name"]] += row["self_seconds"]
    return seconds


def run(bench: Bench) -> None:
    workload = WORKLOADS["coursework-O0"]
    if not workload.is_here(bench):
        return
    workload.build(bench)
    programs = {"plain": "./plain", "again": "./plain", "counted": "./classic"}
    commands: list[Command] = [[bench.hprof, "run", "--raw", "-F", "1009", "-o", f"{name}.out", program, workload.argument]
                               for name, program in programs.items()]
    usages: list[list[Usage]] = [[] for _ in commands]
    sums = {name: Counter[str]() for name in programs}
    for _ in range(2 * bench.rounds):
        bench.add_round(commands, usages)
        for name, seconds in sums.items():
            seconds.update(folded_seconds(bench, f"{name}.out"))
    plain, again, counted = ({function: 100 * seconds[function] / seconds.total() for function, _ in sums["plain"].most_common()}
                             for seconds in sums.values())
    bench.table(["Function", "Plain build", "The same again", "With -pg"],
                [[name, f"{share:.1f}%", f"{again[name] - share:+.1f}", f"{counted[name] - share:+.1f}"]
                 for name, share in plain.items() if share >= LEAST_PERCENT])
