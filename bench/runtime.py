"""The runtime's costs one by one: threads, the other hooks, start-up and memory."""
from harness import HERE, Bench, Command, Figure, Unit, added_seconds, megabytes, ratio
from workloads import WORKLOADS


def threads(bench: Bench) -> list[Figure]:
    WORKLOADS["threads"].build(bench)
    (plain_one, one), (plain_two, two) = (
        bench.take_turns(["./plain", "60000", count], ["./linked", "60000", count], rounds=2 * bench.rounds,
                         is_threaded=True) for count in "12")
    # Two threads may share a core, which slows the plain build too.
    measured = ratio(two, plain_two) / ratio(one, plain_one)
    return [Figure("Slowdown with two threads in one function, over that with one", measured, "{:.3f}")]


def other_hooks(bench: Bench) -> list[Figure]:
    """Without hprof these programs call glibc's hooks, which only return."""
    figures = []
    for name, argument in (("duktape-O2", "15"), ("recursion", "36")):
        if WORKLOADS[name].is_here(bench):
            command = [bench.link("hooked", WORKLOADS[name].units("-finstrument-functions")), argument]
            empty, counted = bench.take_turns(command, [bench.hprof, "run", "--raw", *command])
            figures.append(Figure(f"-finstrument-functions over its empty hooks: {name}", ratio(counted, empty)))
    return figures


def start_up(bench: Bench) -> list[Figure]:
    plain = bench.link("trivial", [Unit(HERE / "deep.c", ("-O2", "-g"))])
    linked = bench.link("trivial-linked", [Unit(HERE / "deep.c", ("-O2", "-g", "-pg"))], with_hprof=True)
    commands: list[Command] = [[plain], [linked], [bench.hprof, "run", "--raw", "-o", "run.out", plain]]
    base, *ways = bench.take_turns(*commands, rounds=20 * bench.rounds)
    return [Figure(f"CPU time added to a trivial program: {name}", 1e3 * added_seconds(usages, base), "{:.1f} ms")
            for name, usages in zip(("hprof env", "hprof run"), ways)]


def memory(bench: Bench) -> list[Figure]:
    workload = WORKLOADS["duktape-O2"]
    if not workload.is_here(bench):
        return []
    workload.build(bench)
    plain, linked = bench.take_turns(["./plain", workload.argument], ["./linked", workload.argument], rounds=1)
    return [Figure("Memory added to Duktape", megabytes(linked) - megabytes(plain), "{:.1f} MB")]


def run(bench: Bench) -> None:
    bench.figures([figure for part in (threads, other_hooks, start_up, memory) for figure in part(bench)])
