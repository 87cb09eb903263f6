"""What --heap costs, beside heaptrack and Massif: time, threads, memory and the size of the file."""
import shutil

from harness import HERE, Bench, Command, Figure, Unit, Usage, added_seconds, megabytes, ratio, seconds
from workloads import WORKLOADS

PEERS: dict[str, Command] = {
    "heaptrack": ["heaptrack", "-o", "heaptrack.out"],
    "Massif": ["valgrind", "-q", "--tool=massif", "--massif-out-file=massif.out"],
}
MANY_BLOCKS = 10_000_000


def recorder(bench: Bench, output: str = "gmon.out") -> Command:
    return [bench.hprof, "run", "--raw", "--heap", "-o", output]


def beside_peers(bench: Bench, programs: dict[str, Command]) -> list[Figure]:
    tools = {"hprof": recorder(bench)}
    tools |= {name: prefix for name, prefix in PEERS.items() if name.startswith(tuple(bench.tools)) and shutil.which(prefix[0])}
    rows, figures = [], []
    for name, command in programs.items():
        row, added, slowdowns = [], {}, {}
        for tool, prefix in tools.items():
            plain, measured = bench.take_turns(command, [*prefix, *command], rounds=1 if tool == "Massif" else None)
            added[tool] = added_seconds(measured, plain)
            slowdowns[tool] = ratio(measured, plain)
            row.append(f"{slowdowns[tool]:.2f}")
        count = next(event["count"] for event in bench.report("gmon.out")["events"] if event["name"] == "allocations")
        rows.append([name, f"{count:,}", f"{added['hprof'] / count * 1e9:.0f} ns", *row])
        if "heaptrack" in added:
            # Each is held against the plain run beside it, since the machine's speed drifts between the two.
            share = (slowdowns["hprof"] - 1) / (slowdowns["heaptrack"] - 1)
            figures.append(Figure(f"Time added, over heaptrack's: {name}", share))
    bench.table(["Program", "Allocations", "hprof adds to each", *(f"Slowdown: {tool}" for tool in tools)], rows)
    return figures


def threads(bench: Bench, program: str) -> Figure:
    """Two processes are the control: they share no table, but they too may share a core."""
    apart: list[Usage] = []
    together: list[Usage] = []
    for _ in range(bench.rounds):
        processes: list[Command] = [[*recorder(bench, f"{name}.out"), program, "1", "1000", "5000000"] for name in "ab"]
        apart += [usages[0] for usages in bench.take_turns(*processes, rounds=1, is_threaded=True)]
        together += bench.take_turns([*recorder(bench), program, "2", "1000", "5000000"], rounds=1, is_threaded=True)[0]
    return Figure("CPU time of two threads that allocate, over two processes'", seconds(together) / seconds(apart) / 2)


def memory(bench: Bench, program: str) -> list[Figure]:
    few, many = bench.take_turns(*([*recorder(bench, f"{count}.out"), program, "1", "100000", str(count)]
                                   for count in (MANY_BLOCKS // 10, MANY_BLOCKS)), rounds=1)
    small, large = ((bench.folder / f"{count}.out").stat().st_size for count in (MANY_BLOCKS // 10, MANY_BLOCKS))
    command = [program, "1", str(MANY_BLOCKS), str(MANY_BLOCKS)]
    plain, watched = bench.take_turns(command, [*recorder(bench), *command], rounds=1)
    return [Figure("Memory with ten times the allocations", megabytes(many) / megabytes(few)),
            Figure("File size with ten times the allocations", large / small),
            Figure(f"Memory for each of {MANY_BLOCKS:,} live blocks",
                   (megabytes(watched) - megabytes(plain)) * 1e6 / MANY_BLOCKS, "{:.1f} B")]


def run(bench: Bench) -> None:
    programs: dict[str, Command] = {}
    if WORKLOADS["duktape-O2"].is_here(bench):
        programs["Duktape"] = [bench.link("duktape", WORKLOADS["duktape-O2"].units()), WORKLOADS["duktape-O2"].argument]
    programs["C++ documents"] = [bench.link("documents", [Unit(HERE / "documents.cc", ("-O2", "-g"))]), "150"]
    program = bench.link("allocate", [Unit(HERE / "allocate.c", ("-O2", "-g"))])
    bench.figures([*beside_peers(bench, programs), threads(bench, program), *memory(bench, program)])
