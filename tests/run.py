#!/usr/bin/env python3
"""Runs the end-to-end tests in tests/e2e against $HPROF, or else build/bin/hprof."""
import argparse
import collections
import concurrent.futures
import functools
import multiprocessing
import signal
import sys
import time
import unittest
from pathlib import Path

sys.dont_write_bytecode = True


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


class Recorder(unittest.TestResult):
    """Keeps one (verdict, name, seconds, detail) for each test, however many subtests it has."""

    def __init__(self):
        super().__init__()
        self.records = []

    def startTest(self, test):
        self.record_faults_outside_tests()
        self.started = time.monotonic()

    def stopTest(self, test):
        faults = [f"{where}\n{text}" for where, text in self.errors + self.failures]
        faults += ["passed, but is marked as failing" for _ in self.unexpectedSuccesses]
        reasons = sorted({reason for _, reason in self.skipped})
        verdict = "failed" if faults else "skipped" if reasons else "passed"
        self.records.append((verdict, test.id(), time.monotonic() - self.started, "\n".join(faults or reasons)))
        self.errors, self.failures, self.skipped, self.unexpectedSuccesses = [], [], [], []

    def record_faults_outside_tests(self):
        self.records += [("failed", str(where), 0, text) for where, text in self.errors]
        self.records += [("skipped", str(where), 0, reason) for where, reason in self.skipped]
        self.errors, self.skipped = [], []


def run_batch(numbers):
    recorder = Recorder()
    unittest.TestSuite(all_tests()[number] for number in numbers).run(recorder)
    recorder.record_faults_outside_tests()
    return recorder.records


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

    counts = collections.Counter()
    with concurrent.futures.ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for done in concurrent.futures.as_completed([pool.submit(run_batch, batch) for batch in batches(chosen)]):
            for verdict, name, seconds, detail in done.result():
                counts[verdict] += 1
                label = {"passed": "ok", "failed": "FAIL", "skipped": "skip"}[verdict]
                print(f"{label:4} {seconds:5.1f} s  {name}{': ' if detail else ''}{detail}", flush=True)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
