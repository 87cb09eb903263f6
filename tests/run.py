#!/usr/bin/env python3
"""Runs the end-to-end tests in tests/e2e against $HPROF, or else build/bin/hprof."""
import argparse
import collections
import concurrent.futures
import fnmatch
import functools
import multiprocessing
import os
import signal
import sys
import time
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

Record = collections.namedtuple("Record", "name seconds cpu_seconds faults skip_reasons")


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


@functools.cache
def all_tests():
    return list(flatten(unittest.defaultTestLoader.discover(str(Path(__file__).resolve().parent / "e2e"))))


def batches(numbers):
    """Splits the work: each test goes alone, unless its class has a setUpClass to share."""
    groups = collections.defaultdict(list)
    for number in numbers:
        cls = type(all_tests()[number])
        shares_setup = cls.setUpClass.__func__ is not unittest.TestCase.setUpClass.__func__
        groups[cls if shares_setup else number].append(number)
    return groups.values()


def clocks():
    """Elapsed seconds, and the CPU seconds of this process and the children that it has waited for."""
    return time.monotonic(), sum(os.times()[:4])


class Recorder(unittest.TestResult):
    """Keeps one Record for each test, however many subtests it has. The first also pays for setUpClass."""

    def __init__(self):
        super().__init__()
        self.records = []
        self.before = clocks()

    def add(self, name, faults, reasons):
        now = clocks()
        self.records.append(Record(name, now[0] - self.before[0], now[1] - self.before[1], faults, reasons))
        self.before = now

    def startTest(self, test):
        self.record_faults_outside_tests()

    def stopTest(self, test):
        faults = [f"{where}\n{text}" for where, text in self.errors + self.failures]
        faults += ["passed, but is marked as failing" for _ in self.unexpectedSuccesses]
        self.add(test.id(), faults, sorted({reason for _, reason in self.skipped}))
        self.errors, self.failures, self.skipped, self.unexpectedSuccesses = [], [], [], []

    def record_faults_outside_tests(self):
        for where, text in self.errors:
            self.add(str(where), [text], [])
        for where, reason in self.skipped:
            self.add(str(where), [], [reason])
        self.errors, self.skipped = [], []


def run_batch(numbers):
    recorder = Recorder()
    unittest.TestSuite(all_tests()[number] for number in numbers).run(recorder)
    recorder.record_faults_outside_tests()
    return recorder.records


def is_expected(reason, listing):
    """Whether a reason to skip matches one of the patterns in a file, where # starts a comment."""
    patterns = (line.split("#")[0].strip() for line in Path(listing).read_text().splitlines())
    return any(fnmatch.fnmatchcase(reason, pattern) for pattern in patterns if pattern)


def judge(record):
    """The label of a test's line, and what follows its name."""
    faults = list(record.faults)
    if listing := os.environ.get("HPROF_TEST_EXPECTED_SKIPS"):
        faults += [f"skipped for a reason that is not in {listing}: {reason}"
                   for reason in record.skip_reasons if not is_expected(reason, listing)]
    return "FAIL" if faults else "skip" if record.skip_reasons else "ok", "\n".join(faults or record.skip_reasons)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only tests whose MODULE.CLASS.NAME contains one of these")
    parser.add_argument("-j", "--jobs", type=int, default=2, help="tests to run at a time (2)")
    parser.add_argument("-l", "--list", action="store_true", help="print the names and run nothing")
    options = parser.parse_args()

    names = [test.id() for test in all_tests()]
    chosen = [number for number, name in enumerate(names) if any(part in name for part in options.names or [""])]
    if not chosen:
        parser.error("no test has such a name; --list shows them")
    if options.list:
        print("\n".join(names[number] for number in chosen))
        return 0

    # A shell ignores these in a background job, and the programs under test would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)

    counts, cpu_seconds = collections.Counter(), 0
    with concurrent.futures.ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for done in concurrent.futures.as_completed([pool.submit(run_batch, batch) for batch in batches(chosen)]):
            for record in done.result():
                label, detail = judge(record)
                counts[label] += 1
                cpu_seconds += record.cpu_seconds
                times = f"{record.seconds:5.1f} s {record.cpu_seconds:5.1f} s CPU"
                print(f"{label:4} {times}  {record.name}{': ' if detail else ''}{detail}", flush=True)
    print(f"{counts['ok']} passed, {counts['FAIL']} failed, {counts['skip']} skipped; {cpu_seconds:.0f} s of CPU time")
    return 1 if counts["FAIL"] else 0


if __name__ == "__main__":
    sys.exit(main())
