"""What the tests of stat, attaching and top share. They watch only processes that they have started."""
import os
import time
from pathlib import Path

import harness


def cpu_seconds(pid):
    """Of all the live threads of a process, by the scheduler's own account."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


class WatchCase(harness.Case):
    def work(self, **options):
        return self.build("watch/work.c", **{"hooks": (), "way": "run", "flags": ["-ldl"], **options})

    def running(self, *command, **options):
        """Starts the workload, and waits until it is ready."""
        process = self.start(command, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def assert_a_fifth(self, pulse, cpus, seconds):
        """For the workload that is busy 20 ms of every 100."""
        running, queued = map(int, Path(f"/proc/{pulse.pid}/schedstat").read_text().split()[:2])
        if queued + self.stolen_seconds() * 1e9 > running:
            self.skipTest("the machine was too busy for the workload to keep its rhythm")
        self.assert_task_clock(cpus * seconds, 0.20 * seconds, delta=0.03 * seconds)

    def require_whole_cpus(self):
        self.require_event("task-clock:k")
        if os.geteuid() != 0 and paranoia() > 0:
            self.skipTest("watching whole CPUs is not permitted")

    def wait_until(self, condition, what):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, f"no {what() if callable(what) else what}")
            time.sleep(0.01)
        return result

    def let_compute(self, process, seconds):
        goal = cpu_seconds(process.pid) + seconds
        self.wait_until(lambda: cpu_seconds(process.pid) >= goal, "progress")

    def let_block(self, process):
        self.wait_until(lambda: "\nState:\tS" in Path(f"/proc/{process.pid}/status").read_text(), "sleep")
