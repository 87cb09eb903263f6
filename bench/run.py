#!/usr/bin/env python3
"""Measures what profiling costs a program, and how long a report takes, beside glibc and gprof.

The commands of one comparison take turns, round after round. A figure is the median over the rounds of CPU
time (user + system), or of the ratio within a round, so that a busy machine weighs on all of them alike.
"""
import argparse
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DUKTAPE = Path("/usr/share/duktape")

Command = Sequence[str | Path]


@dataclass
class Bench:
    hprof: Path
    cc: list[str]
    gprof: str | None
    rounds: int
    folder: Path

    def compile(self, *arguments: str | Path, with_hprof: bool = False) -> None:
        prefix: Command = ["sh", "-c", 'eval "$("$0" env)" && exec "$@"', self.hprof] if with_hprof else []
        subprocess.run([*prefix, *self.cc, *arguments], cwd=self.folder, check=True)

    def cpu_seconds(self, command: Command) -> float:
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                errors.seek(0)
                sys.exit(f"{shlex.join(map(str, command))} failed:\n{errors.read().decode(errors='replace')}")
        return usage.ru_utime + usage.ru_stime

    def take_turns(self, *commands: Command) -> list[list[float]]:
        """Each command's times, by round. Each round begins with another command."""
        times: list[list[float]] = [[] for _ in commands]
        for first in range(self.rounds):
            for turn in range(first, first + len(commands)):
                times[turn % len(commands)].append(self.cpu_seconds(commands[turn % len(commands)]))
        return times


def ratio(times: list[float], base: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(times, base))


def added(times: list[float], base: list[float]) -> list[float]:
    return [a - b for a, b in zip(times, base)]


def compare_slowdown(bench: Bench, name: str, level: str, sources: list[Path]) -> None:
    flags = [level, "-g", f"-I{DUKTAPE}"]
    objects = [f"{source.stem}.o" for source in sources]
    bench.compile(*flags, *sources, "-lm", "-o", "plain")
    bench.compile(*flags, "-pg", "-c", *sources)
    bench.compile("-pg", *objects, "-lm", "-o", "classic")
    bench.compile("-pg", *objects, "-lm", "-o", "linked", with_hprof=True)
    run: Command = [bench.hprof, "run", "--raw"]
    plain, glibc, linked, preloaded, sampled = bench.take_turns(
        ["./plain"], ["./classic"], ["./linked"], [*run, "./classic"], [*run, "./plain"]
    )
    bench.cpu_seconds(["./linked"])
    (report,) = bench.take_turns([bench.hprof, "./linked", "gmon.out"])
    slowdowns = "".join(f"{ratio(times, plain):11.2f}" for times in (glibc, linked, preloaded, sampled))
    share = ratio(added(linked, plain), added(glibc, plain))
    print(
        f"{name + ' ' + level:14}{statistics.median(plain):7.2f} s{slowdowns}{share:13.2f}"
        f"{statistics.median(report):8.3f} s"
    )


def runtime(bench: Bench) -> None:
    print("CPU time over the plain build's. 'added' is hprof env's added time over glibc's.")
    print(f"{'':14}{'plain':>9}{'glibc -pg':>11}{'hprof env':>11}{'hprof run':>11}{'no -pg':>11}{'added':>13}{'report':>10}")
    for level in ("-O2", "-O0"):
        compare_slowdown(bench, "recursion", level, [HERE / "recursion.c"])
        if (DUKTAPE / "duktape.c").exists():
            compare_slowdown(bench, "Duktape", level, [HERE / "javascript.c", DUKTAPE / "duktape.c"])
        else:
            print(f"Duktape {level}: skipped, because duktape-dev is not installed")


def generated_source(count: int) -> str:
    """Functions with three random callees each, all called from main too: four arcs a function."""
    choose = random.Random(count)
    lines = ["volatile long sink;", *(f"void f{i}(int);" for i in range(count))]
    for i in range(count):
        # The arithmetic also makes room: glibc sizes its table of arcs by the size of the code.
        lines += [f"void f{i}(int depth)", "{", f"    for (int i = 0; i < {choose.randrange(200)}; i++)"]
        lines += ["        sink = sink * 31 + i + (sink >> 3);", "    if (depth == 0)", "        return;"]
        lines += [*(f"    f{callee}(depth - 1);" for callee in choose.sample(range(count), 3)), "}"]
    lines += ["int main(void)", "{", *(f"    f{i}(2);" for i in range(count)), "    return 0;", "}", ""]
    return "\n".join(lines)


def compare_reports(bench: Bench, count: int, debug: str, gprof_can_do_lines: bool) -> None:
    (bench.folder / "generated.c").write_text(generated_source(count))
    bench.compile("-O0", debug, "-pg", "generated.c", "-o", "generated")
    bench.cpu_seconds(["./generated"])
    commands: dict[str, Command] = {
        "hprof": [bench.hprof],
        "hprof -b": [bench.hprof, "-b"],
        "hprof -b -l": [bench.hprof, "-b", "-l"],
    }
    if bench.gprof:
        commands["gprof -b"] = [bench.gprof, "-b"]
    if bench.gprof and gprof_can_do_lines:
        commands["gprof -b -l"] = [bench.gprof, "-b", "-l"]
    times = dict(zip(commands, bench.take_turns(*([*words, "generated", "gmon.out"] for words in commands.values()))))
    print(f"Reports on a classic file with {count:,} functions and {4 * count:,} arcs, built with {debug}")
    for name, other in zip(commands, ("", "", "hprof -b", "hprof -b", "hprof -b -l")):
        comparison = f"{ratio(times[name], times[other]):8.1f} times {other}" if other else ""
        print(f"  {name:12}{statistics.median(times[name]):8.3f} s{comparison}")


def analyzer(bench: Bench) -> None:
    if not bench.gprof:
        print("GNU gprof is not on PATH, so hprof is timed alone")
    for debug in ("-g0", "-g"):
        compare_reports(bench, 2_000, debug, gprof_can_do_lines=True)
        compare_reports(bench, 20_000, debug, gprof_can_do_lines=False)  # It can take many minutes.


PARTS: dict[str, Callable[[Bench], None]] = {"runtime": runtime, "analyzer": analyzer}


def leave_hprof_env() -> None:
    """After `eval "$(hprof env)"`, the builds for glibc and the word gprof would mean hprof too."""
    for name in ("PATH", "LIBRARY_PATH", "COMPILER_PATH"):
        folders = [folder for folder in os.environ.pop(name, "").split(":") if folder and "/lib/hprof/" not in folder]
        if folders:
            os.environ[name] = ":".join(folders)
    for name in [name for name in os.environ if name.startswith(("HPROF_", "GMON_"))]:
        del os.environ[name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hprof", type=Path, default=HERE.parent / "build/bin/hprof", help="the command to measure")
    parser.add_argument("--cc", default="cc", help="the compiler (cc)")
    parser.add_argument("--rounds", type=int, default=5, help="how often each command runs (5)")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    leave_hprof_env()
    with tempfile.TemporaryDirectory(prefix="hprof-bench-") as folder:
        bench = Bench(options.hprof.resolve(), shlex.split(options.cc), shutil.which("gprof"), options.rounds, Path(folder))
        for name in [options.only] if options.only else PARTS:
            PARTS[name](bench)
            print(flush=True)


if __name__ == "__main__":
    main()
