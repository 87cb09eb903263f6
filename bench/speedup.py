"""`scale --threads` beside a stopwatch, what --wall --timeline costs, and a timeline of a million samples."""
import importlib
import json
import shutil
import statistics
import sys
import time

from harness import HERE, Bench, Command, Figure

PROGRAMS = HERE.parent / "tests/programs/parallel"
WEB = HERE.parent / "web"
MODES = ("even", "serial", "imbalance", "lock", "spin", "sharing")
LANES, SAMPLES_IN_LANE = 64, 15625


def elapsed_in_turns(bench: Bench, *commands: Command) -> list[list[float]]:
    """Each command's seconds, by round."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(bench.rounds):
        for command, earlier in zip(commands, times):
            start = time.monotonic()
            bench.output(command)
            earlier.append(time.monotonic() - start)
    return times


def beside_stopwatch(bench: Bench, name: str, command: list[str]) -> tuple[list[str], float]:
    """The stopwatch times a build without -pg, named PROGRAM-plain. Returns a row and the error."""
    def plain(threads: int) -> Command:
        words = [word.replace("{p}", str(threads)) + "-plain" * word.startswith("./") for word in command]
        return ["env", f"OMP_NUM_THREADS={threads}", *words]

    one, two = elapsed_in_turns(bench, plain(1), plain(2))
    truth = statistics.mean(one) / statistics.mean(two)
    result = json.loads(bench.output([bench.hprof, "scale", "--threads=1,2", f"-r{bench.rounds}", "--format=json", *command]))
    gain, first = result["speedup"][1], result["losses"][0]
    share = first["seconds"] / (2 * result["elapsed_seconds"][1])
    return [name, f"{truth:.2f}", f"{gain:.2f}", f"{first['cause']} in `{first['function']}`", f"{share:.0%}"], abs(gain / truth - 1)


def build(bench: Bench, cc: list[str], source: str, *flags: str) -> str:
    command = [*cc, "-O2", "-g", "-pthread", *flags, str(PROGRAMS / source)]
    bench.output([*command, "-pg", "-o", "program"])
    bench.output([*command, "-o", "program-plain"])
    return "./program"


def run(bench: Bench) -> None:
    program = build(bench, bench.cc, "posix.c")
    results = [beside_stopwatch(bench, f"pthreads, {mode}", [program, mode, "{p}"]) for mode in MODES]
    for cc in filter(shutil.which, ("gcc", "clang")):
        program = build(bench, [cc], "openmp.c", "-fopenmp")
        results += [beside_stopwatch(bench, f"OpenMP with {cc}, {mode}", [program, mode]) for mode in MODES]
    if shutil.which("mpicc") and shutil.which("mpirun.openmpi"):
        launch = ["mpirun.openmpi", "--allow-run-as-root", "-n", "{p}", build(bench, ["mpicc"], "mpi.c")]
        results.append(beside_stopwatch(bench, "Open MPI, imbalance", [*launch, "imbalance"]))
    bench.table(["Program", "Stopwatch", "hprof", "First item", "Its share"], [row for row, _ in results])
    bench.figures([Figure("Largest error of a speed-up", max(error for _, error in results), "{:.1%}")])


def time_large_page(bench: Bench) -> list[Figure]:
    sys.path.append(str(HERE.parent / "tests/e2e"))
    writer = importlib.import_module("made_up_run")
    made_up = writer.Run()
    for lane in range(LANES):
        thread = made_up.thread("worker" if lane else "main")
        for sample in range(SAMPLES_IN_LANE):  # No two neighbours are alike, so that none are joined.
            thread.step(writer.RUNNING, f"worker;phase{sample // 2000};routine{(sample * 7 + lane) % 50}", 1)
    (bench.folder / "large.out").write_bytes(made_up.encode())
    bench.output([bench.hprof, "-o", "page.html", "large.out"])
    rounds = json.loads(bench.output(["node", WEB / "tests/timing.js", "page.html", str(bench.rounds)]))
    return [Figure(f"A page with {LANES} lanes and a million samples: {step}",
                   statistics.median(each[step] for each in rounds) / 1e3, "{:.2f} s")
            for step in ("open", "span", "select")]


def run_timeline(bench: Bench) -> None:
    command = [build(bench, bench.cc, "posix.c"), "long", "2"]
    plain, full = elapsed_in_turns(bench, [bench.hprof, "run", *command], [bench.hprof, "run", "--wall", "--timeline", *command])
    added = statistics.median(after / before - 1 for before, after in zip(plain, full))
    figures = [Figure(f"Elapsed time that `--wall --timeline` adds to {statistics.median(plain):.1f} s on two threads", added, "{:.1%}")]
    if shutil.which("chromium") and shutil.which("node") and (WEB / "node_modules").exists():
        figures += time_large_page(bench)
    bench.figures(figures)
