"""What the parts of the benchmark share: building, measuring by turns, and tables in Markdown."""
import concurrent.futures
import functools
import hashlib
import json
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
class Target:
    """A figure that should be at most `limit`, or with `at_least` no less."""

    what: str
    measured: float
    limit: float
    layout: str = "{:.2f}"
    at_least: bool = False

    def row(self) -> list[str]:
        is_met = self.measured >= self.limit if self.at_least else self.measured <= self.limit
        limit = ("≥ " if self.at_least else "≤ ") + self.layout.format(self.limit)
        return [self.what, limit, self.layout.format(self.measured), "yes" if is_met else "**no**"]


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

    def targets(self, targets: list[Target]) -> None:
        if targets:
            self.table(["Target", "Limit", "Measured", "Met"], [target.row() for target in targets])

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
        return json.loads(self.output([self.hprof, "--format=json", *arguments]))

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

    def measure(self, command: Command) -> Usage:
        self.output([self.launcher, "usage", *command], stdout=subprocess.DEVNULL)
        seconds, kibibytes = (self.folder / "usage").read_text().split()
        return Usage(float(seconds), int(kibibytes) * 1024 / 1e6)

    def turns(self, count: int, rounds: int | None = None) -> list[int]:
        """Whose turn it is, round after round. Each round begins with another."""
        return [turn % count for first in range(rounds or self.rounds) for turn in range(first, first + count)]

    def take_turns(self, *commands: Command, rounds: int | None = None) -> list[list[Usage]]:
        """Each command's usage, by round."""
        usages: list[list[Usage]] = [[] for _ in commands]
        for turn in self.turns(len(commands), rounds):
            usages[turn].append(self.measure(commands[turn]))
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
