#!/usr/bin/env python3
"""Measures hprof beside glibc with gprof, perf, gperftools, uftrace and Callgrind, and prints Markdown.

docs/benchmark.md has the method.
"""
import argparse
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True

import analyzer
import distortion
import heap
import instrument
import intervals
import pages
import runtime
import sampling
import speedup
import verdicts
from harness import HERE, Bench
from workloads import WORKLOADS

PARTS: dict[str, Callable[[Bench], None]] = {
    **{name: workload.run for name, workload in WORKLOADS.items()},
    "distortion": distortion.run,
    "sampling": sampling.run,
    "fastest": sampling.run_fastest,
    "runtime": runtime.run,
    "instrument": instrument.run,
    "heap": heap.run,
    "speedup": speedup.run,
    "timeline": speedup.run_timeline,
    "analyzer": analyzer.run,
    "pages": pages.run,
    "gprof": analyzer.beside_gprof,
    "intervals": intervals.run,
    "verdicts": verdicts.run,
}


def leave_hprof_env() -> None:
    """After `eval "$(hprof env)"`, the builds for glibc and the word gprof would mean hprof too."""
    for name in ("PATH", "LIBRARY_PATH", "COMPILER_PATH"):
        folders = [folder for folder in os.environ.pop(name, "").split(":") if folder and "/lib/hprof/" not in folder]
        if folders:
            os.environ[name] = ":".join(folders)
    for name in [name for name in os.environ if name.startswith(("HPROF_", "GMON_", "SLURM_", "OMPI_", "PMI"))]:
        del os.environ[name]
    os.environ["LC_ALL"] = "C.UTF-8"


def update(page: Path, part: str, paragraphs: list[str]) -> None:
    """Replaces what stands between <!-- PART --> and <!-- end -->."""
    pattern = rf"(<!-- {re.escape(part)} -->\n).*?(<!-- end -->)"
    text = "".join(f"\n{paragraph}\n" for paragraph in paragraphs) + "\n"
    page.write_text(re.sub(pattern, lambda found: found[1] + text + found[2], page.read_text(), flags=re.S))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    parser.add_argument("--hprof", type=Path, default=HERE.parent / "build/bin/hprof", help="the command to measure")
    parser.add_argument("--cc", default="cc", help="the C compiler (cc)")
    parser.add_argument("--cxx", default="c++", help="the C++ compiler (c++)")
    parser.add_argument("--rounds", type=int, default=5, help="how often each command runs (5)")
    parser.add_argument("--tools", default="", help="only the profilers whose names begin so, such as hprof,perf")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "build/bench",
                        help="where to work, and to keep object files for the next run (build/bench)")
    parser.add_argument("--update", type=Path, metavar="PAGE", help="also put the tables into this page")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(PARTS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not options.hprof.is_file():
        parser.error(f"there is no {options.hprof}; run make first")
    if options.update and not options.update.is_file():
        parser.error(f"there is no {options.update}")
    return options


def main() -> None:
    options = parse_options()
    leave_hprof_env()
    folder = options.folder.resolve()
    bench = Bench(options.hprof.resolve(), shlex.split(options.cc), shlex.split(options.cxx), options.rounds,
                  options.tools.split(","), folder / "objects", folder / "work")
    bench.objects.mkdir(parents=True, exist_ok=True)
    for part in options.parts or PARTS:
        print(f"### {part}\n", flush=True)
        started = time.monotonic()
        shutil.rmtree(bench.folder, ignore_errors=True)
        bench.folder.mkdir()
        bench.text.clear()
        PARTS[part](bench)
        shutil.rmtree(bench.folder)
        print(f"({part} took {time.monotonic() - started:.0f} s)\n", file=sys.stderr)
        if options.update:
            update(options.update, part, bench.text)


if __name__ == "__main__":
    main()
