"""hprof --locks and check's lock_wait, on programs in which two threads contend for one lock."""
import harness
from harness import HPROF, PROGRAMS
from made_up_run import FUNCTIONS, Run


def line_of(text):
    return 1 + next(i for i, line in enumerate((PROGRAMS / "parallel/locks.cc").read_text().splitlines()) if text in line)


class Locks(harness.Case):
    def compile(self, *flags, **options):
        return self.build("parallel/locks.cc", flags=["-std=c++17", "-fopenmp", *flags], way="run", **options)

    def locks(self, *command, wrapper=(), **options):
        self.command(*wrapper, HPROF, "run", "--wall", *command, **options)
        return self.profile("--locks")["locks"]

    def assert_contended(self, locks, name, kind):
        lock = locks[0]
        self.assertEqual((lock["name"], lock["kind"]), (name, kind), locks)
        self.assertGreater(lock["wait_seconds"], 0.9 * sum(each["wait_seconds"] for each in locks))
        for sites, function in (lock["waiters"], "take"), (lock["holders"], "hold"):
            self.assertAlmostEqual(sum(site["seconds"] for site in sites), lock["wait_seconds"], msg=lock)
            self.assertGreater(sum(site["seconds"] for site in sites if site["function"] == function), lock["wait_seconds"] / 2, lock)
        self.assertNotIn("roam", [site["function"] for site in lock["holders"]])

    def test_each_kind_of_lock_without_root_or_perf_event(self):
        program, wrapper = self.compile(), [self.without_perf()]
        for argument, name, kind in (("named", "omp critical(table)", "critical section"), ("rwlock", "index_lock", "read-write lock"),
                                     ("mutex", "bank::ledger_lock", "mutex")):
            with self.subTest(argument):
                self.assert_contended(self.locks(program, argument, wrapper=wrapper, **self.unprivileged()), name, kind)
        self.assertRegex(self.hprof("--locks").stdout, r"ledger_lock \(mutex\): .*\n +waited for in .* take \(locks.cc:\d+\)\n +held in .* hold ")

    def test_reports_point_to_locks_and_check_grades_them(self):
        run = Run(FUNCTIONS)
        run.thread("main").work("main;update", 450)
        waiter = run.thread("worker")
        for _ in range(50):
            waiter.wait("worker;update;pthread_mutex_lock", 2).wait("worker;load;read", 1)
        waiter.work("worker;update", 150)
        self.write("gmon.out", run.encode())
        self.assertIn("Threads waited 100 ms for locks: `hprof --locks`", self.hprof().stdout)
        self.assertRegex(self.hprof("--locks").stdout, r"mutex taken in update \(prog.c:51\): 100 ms, 100%")
        self.assertAlmostEqual(self.profile("--span=0,0.03")["lock_wait_seconds"], 0.02)
        for expectation, figure in ("lock_wait > 0s", " 100 ms"), ("lock_wait(update) > 0s", " 100 ms"), ("lock_wait > 0%", r" 14\.3%"):
            self.assertRegex(self.hprof("check", "gmon.out", "-e", expectation, status=None).stdout, figure)
        self.hprof("check", "gmon.out", "-e", "lock_wait < 1ms", status=3)

    def test_idle_threads_and_busy_cpus_do_not_hide_contention(self):
        run = Run(FUNCTIONS)
        main, worker = run.thread("main"), run.thread("worker")
        for _ in range(500):
            main.wait("main;pthread_join", 12)
            worker.wait("worker;update;pthread_mutex_lock", 1).queue(8).work("worker;update", 3)
        self.write("gmon.out", run.encode())
        self.assertIn("Threads waited 500 ms for locks", self.hprof().stdout)
        self.assertRegex(self.hprof("check", "gmon.out", "-e", "lock_wait < 5%", status=3).stdout, r"is 25(\.0)?% ")

    def test_without_wall_there_is_an_error_and_no_verdict(self):
        self.hprof("run", "--raw", "true")
        self.assertIn("hprof run --wall", self.hprof("--locks", status=1).stderr)
        self.assertIn("hprof run --wall", self.hprof("check", "gmon.out", "-e", "lock_wait < 1s", status=None).stdout)

    @harness.full_only
    def test_other_kinds_with_gcc(self):
        program = self.compile(opt="-O0")
        unnamed = f"mutex taken in take (locks.cc:{line_of('guard(unnamed_lock')})"
        for argument, name, kind in (("sleeping", "bank::ledger_lock", "mutex"), ("unnamed", unnamed, "mutex"),
                                     ("robust", "special_lock", "mutex"), ("inheriting", "special_lock", "mutex"),
                                     ("critical", "omp critical", "critical section"), ("omp_lock", "team_lock", "OpenMP lock")):
            with self.subTest(argument):
                self.assert_contended(self.locks(program, argument), name, kind)

        self.assertLess(sum(lock["wait_seconds"] for lock in self.locks(program, "condition")), 0.02)
        self.assertGreater(self.profile()["wait_seconds"], 0.15)

    @harness.full_only
    def test_openmp_with_clang(self):
        program = self.compile(cc="clang")
        for argument, name, kind in (("critical", "omp critical", "critical section"), ("named", "omp critical(table)", "critical section"),
                                     ("omp_lock", "team_lock", "OpenMP lock")):
            with self.subTest(argument):
                # libomp's waiters yield, and on a busy machine would only queue for a CPU.
                self.assert_contended(self.locks(program, argument, env={"KMP_USE_YIELD": 0}), name, kind)

    @harness.full_only
    def test_a_static_program(self):
        program = self.build("parallel/locks.cc", flags=["-std=c++17", "-fopenmp", "-static"])
        self.execute(program, "mutex", env={"HPROF_WALL": 1})
        self.assert_contended(self.profile()["locks"], "bank::ledger_lock", "mutex")
