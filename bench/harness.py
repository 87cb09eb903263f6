"""What the parts of the benchmark share: building, measuring by turns, and tables in Markdown."""
import concurrent.futures
import functools
import hashlib
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHARE_PER_NICENESS = 1.25  # Linux's.

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Usage:
    seconds: float  # Of CPU, user and system, in all processes.
    megabytes: float  # The peak of the largest process.


@dataclass(frozen=True)
class Unit:
    """One source file, compiled one way."""

    source: Path
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Figure:
    """A measurement that stands alone, outside the part's main table."""

    what: str
    measured: float
    layout: str = "{:.2f}"


@dataclass
class Bench:
    hprof: Path
    cc: list[str]
    cxx: list[str]
    rounds: int
    tools: list[str]  # The beginnings of the names of the profilers to run.
    objects: Path  # Kept from run to run.
    folder: Path  # Where commands run. Emptied for each part.
    text: list[str] = field(default_factory=list)  # What the current part has said.

    def say(self, paragraph: str) -> None:
        self.text.append(paragraph)
        print(paragraph, end="\n\n", flush=True)

    def table(self, heads: list[str], rows: list[list[str]]) -> None:
        widths = [max(3, *map(len, column)) for column in zip(heads, *rows)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in (heads, rule, *rows)]
        self.say("\n".join(f"| {' | '.join(cells)} |" for cells in lines))

    def figures(self, figures: list[Figure]) -> None:
        if figures:
            self.table(["Figure", "Measured"], [[figure.what, figure.layout.format(figure.measured)] for figure in figures])

    def output(self, command: Command, stdout: int = subprocess.PIPE) -> str:
        """Ends the benchmark if the command fails."""
        result = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=stdout,
                                stderr=subprocess.PIPE, text=True, errors="replace", check=False)
        if result.returncode != 0:
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stderr}")
        return result.stdout

    def works(self, command: Command) -> bool:
        try:
            return subprocess.run(command, cwd=self.folder, capture_output=True, check=False).returncode == 0
        except FileNotFoundError:
            return False

    def report(self, *arguments: str | Path) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self.output([self.hprof, "--format=json", *arguments]))
        return report

    def driver(self, source: Path) -> list[str]:
        return self.cxx if source.suffix == ".cc" else self.cc

    def object_of(self, unit: Unit) -> Path:
        command = [*self.driver(unit.source), *unit.flags, "-c", str(unit.source)]
        recipe = shlex.join(command) + self.output([*self.driver(unit.source), "--version"])
        path = self.objects / f"{hashlib.sha256(recipe.encode() + unit.source.read_bytes()).hexdigest()[:16]}.o"
        if not path.exists():
            self.output([*command, "-o", path.with_suffix(".new")])
            path.with_suffix(".new").rename(path)
        return path

    def compile(self, units: Sequence[Unit]) -> list[Path]:
        """Object files, made side by side unless an earlier run made them."""
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.object_of, units))

    def link(self, name: str, units: Sequence[Unit], with_hprof: bool = False) -> str:
        """Builds a program in the folder. `with_hprof` links it after `hprof env`."""
        prefix: Command = ["sh", "-c", 'eval "$("$0" env)" && exec "$@"', self.hprof] if with_hprof else []
        hooks = ["-pg"] if "-pg" in units[0].flags else []
        driver = self.cxx if any(unit.source.suffix == ".cc" for unit in units) else self.cc
        self.output([*prefix, *driver, *hooks, *self.compile(units), "-pthread", "-lm", "-o", name])
        return f"./{name}"

    @functools.cached_property
    def launcher(self) -> Path:
        self.link(str(self.objects / "launch"), [Unit(HERE / "launch.c", ("-O2",))])
        return self.objects / "launch"

    def add_round(self, commands: Sequence[Command], usages: Sequence[list[Usage]], is_threaded: bool = False) -> None:
        """Runs the commands at once, and adds to each one's list.

        On one CPU the kernel gives them turns far shorter than the swings in a shared machine's speed.
        Those that were quicker in earlier rounds get a lower priority, so that all end together.
        """
        pin = [] if is_threaded else ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
        lengths = [seconds(earlier) if earlier else 1 for earlier in usages]

        def measure(number: int) -> Usage:
            niceness = round(math.log(max(lengths) / lengths[number], SHARE_PER_NICENESS))
            self.output([*pin, "nice", f"-n{niceness}", launcher, f"usage{number}", *commands[number]], subprocess.DEVNULL)
            time, kibibytes = (self.folder / f"usage{number}").read_text().split()
            return Usage(float(time), int(kibibytes) * 1024 / 1e6)

        launcher = self.launcher
        with concurrent.futures.ThreadPoolExecutor(len(commands)) as pool:
            for earlier, usage in zip(usages, list(pool.map(measure, range(len(commands))))):
                earlier.append(usage)

    def take_turns(self, *commands: Command, rounds: int | None = None, is_threaded: bool = False) -> list[list[Usage]]:
        """Each command's usage, by round. They overlap in time, so no two may write the same file."""
        usages: list[list[Usage]] = [[] for _ in commands]
        for _ in range(rounds or self.rounds):
            self.add_round(commands, usages, is_threaded)
        return usages


def seconds(usages: list[Usage]) -> float:
    return statistics.median(usage.seconds for usage in usages)


def megabytes(usages: list[Usage]) -> float:
    return statistics.median(usage.megabytes for usage in usages)


def ratio(usages: list[Usage], base: list[Usage]) -> float:
    """The median over the rounds of the ratio of CPU times within a round."""
    return statistics.median(a.seconds / b.seconds for a, b in zip(usages, base))


def added_seconds(usages: list[Usage], base: list[Usage]) -> float:
    return statistics.median(a.seconds - b.seconds for a, b in zip(usages, base))
