"""Each workload under every profiler: what it costs, and how close its flat profile is to perf's."""
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import profilers
from harness import HERE, Bench, Unit, Usage, added_seconds, megabytes, ratio, seconds
from profilers import Profiler, Shares

DUKTAPE = Path("/usr/share/duktape")
ENOUGH = Path("/usr/share/doc/zlib1g-dev/examples/enough.c")
MOST_SLOW_ROUNDS = 2


@dataclass(frozen=True)
class Workload:
    sources: tuple[Path, ...]
    level: str
    argument: str
    small_argument: str  # For a tenth of the work or less.
    is_threaded: bool = False

    def units(self, *hooks: str) -> list[Unit]:
        return [Unit(source, (self.level, "-g", f"-I{DUKTAPE}", *hooks)) for source in self.sources]

    def is_here(self, bench: Bench) -> bool:
        missing = [str(path) for path in self.sources if not path.exists()]
        missing += [compiler for compiler in [bench.driver(self.sources[0])[-1]] if not shutil.which(compiler)]
        if missing:
            bench.say(f"Skipped, because there is no {missing[0]}.")
        return not missing

    def build(self, bench: Bench) -> None:
        bench.compile(self.units() + self.units("-pg"))
        bench.link("plain", self.units())
        bench.link("classic", self.units("-pg"))
        bench.link("linked", self.units("-pg"), with_hprof=True)

    def run(self, bench: Bench) -> None:
        if self.is_here(bench):
            self.build(bench)
            compare(bench, self)


JAVASCRIPT = (DUKTAPE / "duktape.c", HERE / "javascript.c")
WORKLOADS = {
    "duktape-O2": Workload(JAVASCRIPT, "-O2", "60", "4"),
    "duktape-O0": Workload(JAVASCRIPT, "-O0", "20", "1"),
    "enough": Workload((ENOUGH,), "-O2", "200", "130"),
    "templates": Workload((HERE / "templates.cc",), "-O2", "200", "15"),
    "coursework-O0": Workload((HERE / "coursework.cc",), "-O0", "80", "5"),
    "threads": Workload((HERE / "threads.c",), "-O2", "40000", "3000", is_threaded=True),
    "recursion": Workload((HERE / "recursion.c",), "-O2", "39", "31"),
}


@dataclass
class Result:
    profiler: Profiler
    usages: list[Usage] = field(default_factory=list)
    plain: list[Usage] = field(default_factory=list)  # Of the plain build, which ran by turns with it.
    shares: Shares = field(default_factory=Shares)
    file_bytes: int = 0
    report_seconds: float = 0


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def can_run(bench: Bench, profiler: Profiler, argument: str) -> bool:
    if not shutil.which(profiler.report[0]):
        return False
    works = bench.works([*profiler.prefix, profiler.program, argument]) and (bench.folder / profiler.data).exists()
    remove(bench.folder / profiler.data)
    return works


def record(bench: Bench, result: Result, argument: str, is_threaded: bool) -> None:
    profiler, data = result.profiler, bench.folder / result.profiler.data
    commands = (["./plain", argument], [*profiler.prefix, profiler.program, argument])
    bench.add_round(commands, (result.plain, result.usages), is_threaded)
    if len(result.usages) == 1:
        result.file_bytes = sum(path.stat().st_size for path in (data.iterdir() if data.is_dir() else [data]))
        result.report_seconds = seconds(*bench.take_turns(profiler.report, rounds=1))
    if profiler.shares:
        result.shares.update(profiler.shares(bench, profiler.program, profiler.data))
    remove(data)


def count_calls(bench: Bench, argument: str) -> int:
    bench.output(["./linked", argument])
    calls = sum(row["calls"] or 0 for row in bench.report("./linked")["functions"])
    remove(bench.folder / "gmon.out")
    return calls


def size_text(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def row_of(result: Result, calls: int, truth: Shares) -> list[str]:
    profiler, plain = result.profiler, result.plain
    return [
        profiler.name + " †" * profiler.is_slow,
        f"{ratio(result.usages, plain):.2f}",
        f"{added_seconds(result.usages, plain) / calls * 1e9:.1f} ns" if profiler.counts else "",
        f"{megabytes(result.usages) - megabytes(plain):+.1f} MB",
        size_text(result.file_bytes),
        f"{result.report_seconds:.2f} s",
        f"{profilers.distance(truth, result.shares):.1f}" if truth and result.shares else "",
    ]


def compare(bench: Bench, workload: Workload) -> None:
    wanted = [profiler for profiler in profilers.all_profilers(bench) if profiler.name.startswith(tuple(bench.tools))]
    results = [Result(profiler) for profiler in wanted if can_run(bench, profiler, "2")]
    quick, slow = ([result for result in results if result.profiler.is_slow == kind] for kind in (False, True))
    # perf runs twice: once as the truth, and once as a row, whose distance from the truth is the noise.
    truth, small_truth = Result(profilers.PERF), Result(profilers.PERF)
    has_perf = any(result.profiler is profilers.PERF for result in results)

    for result in (quick + [truth] * has_perf) * bench.rounds:
        record(bench, result, workload.argument, workload.is_threaded)
    (plain,) = bench.take_turns(["./plain", workload.argument], rounds=1, is_threaded=workload.is_threaded)
    calls = count_calls(bench, workload.argument)
    rows = [row_of(result, calls, truth.shares) for result in quick]
    summary = f"The plain build takes {seconds(plain):.2f} s and {megabytes(plain):.1f} MB for {calls:,} calls."
    if slow:
        for result in slow * min(bench.rounds, MOST_SLOW_ROUNDS) + [small_truth] * 2 * bench.rounds * has_perf:
            record(bench, result, workload.small_argument, workload.is_threaded)
        small_calls = count_calls(bench, workload.small_argument)
        rows += [row_of(result, small_calls, small_truth.shares) for result in slow]
        summary += f" † ran on a smaller input, of {seconds(slow[0].plain):.2f} s and {small_calls:,} calls."
    if skipped := [profiler.name for profiler in wanted if all(result.profiler != profiler for result in results)]:
        summary += f" Absent or not permitted: {'; '.join(skipped)}."
    bench.say(summary)
    bench.table(["Profiler", "Slowdown", "Per call", "Memory", "File", "Report", "Distance"], rows)
