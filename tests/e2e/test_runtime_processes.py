"""Every process and thread of a run adds to one file, once; ranks of a cluster job write a file each."""
import harness
from runtime_case import RuntimeCase


@harness.across_compilers
class Processes(RuntimeCase):
    def check(self, scenario, children=1):
        profile = self.record(self.compile("processes.c"), scenario)
        self.assert_calls(profile, **{scenario: 1}, in_parent=2, in_child=children)
        self.assert_times(profile, "in_parent", "in_child")
        self.assertEqual([path.name for path in self.dir.rglob("*gmon*")], ["gmon.out"])
        return profile

    def test_fork(self):
        self.assert_contains(self.check("by_fork", children=2), "by_fork", "in_parent", "in_child")

    def test_fork_in_a_thread(self):
        self.check("by_fork_in_thread")

    def test_child_crashes(self):
        self.check("with_crashing_child")

    def test_child_outlives_its_parent(self):
        self.check("with_orphan")

    def test_vfork(self):
        self.check("by_vfork")

    def test_posix_spawn(self):
        self.check("by_posix_spawn")

    def test_system(self):
        self.check("by_system")

    def test_popen(self):
        self.check("by_popen")

    def test_forty_children_save_at_once(self):
        self.assert_calls(self.record(self.compile("processes.c"), "all_at_once"), tick=41000, fork_to=40)


@harness.across_compilers
class Threads(RuntimeCase):
    def check(self, scenario, *more):
        profile = self.record(self.compile("threads.c"), scenario)
        self.assert_calls(profile, **dict.fromkeys(["in_main", "in_thread", *more], 1))
        self.assert_times(profile, "in_main", "in_thread", *more)
        return profile

    def test_no_call_is_lost_to_contention(self):
        self.assert_calls(self.record(self.compile("threads.c"), "contending"), ticker=8, tick=8_000_000)

    def test_side_by_side(self):
        self.assert_contains(self.check("side_by_side"), "named_worker", "in_thread")

    @harness.full_only
    def test_thousands_of_short_threads(self):
        profile = self.record(self.compile("threads.c"), "thousands", env={"WORK_SCALE": 2 if self.clock else 1})
        self.assert_calls(profile, short_job=2000)
        self.assert_times(profile, "short_job", "in_main")
        early, late = ([int(word) for word in line.split()] for line in self.done.stdout.splitlines())
        descriptors, timers, mappings, kib = (after - before for before, after in zip(early, late))
        self.assertEqual((descriptors, timers), (0, 0))
        # A leak in each of the 1,500 threads between the two readings would be a page at least.
        self.assertLess(mappings, 15)
        self.assertLess(kib, 1500)

    def test_all_signals_blocked(self):
        self.check("blocking_all")

    def test_pthread_exit_and_key_destructor(self):
        self.check("exiting", "clean_up")

    def test_cancelled(self):
        self.check("cancelled", "clean_up")

    def test_cancelled_at_any_instruction(self):
        profile = self.record(self.compile("threads.c"), "cancelled_anywhere", env={"HPROF_FREQUENCY": 10000})
        self.assert_calls(profile, in_main=1)
        self.assert_times(profile, "in_main")

    def test_still_running_at_exit(self):
        self.check("still_running")

    def test_c11_threads(self):
        self.check("c11")

    def test_thread_started_by_libc(self):
        self.check("started_by_libc")

    def test_openmp(self):
        profile = self.record(self.compile("openmp.c", "-fopenmp"), env={"OMP_WAIT_POLICY": "passive"})
        self.assertEqual(profile.callers("iteration"), {"main": 30})
        self.assert_times(profile, "iteration")


class Narrowing(RuntimeCase):
    def test_one_thread(self):
        program = self.compile("threads.c")
        self.record(program, "side_by_side")
        self.assertIn("labourer", self.hprof("--threads", program).stdout)
        profile = self.profile("--thread=labourer", program)
        self.assert_calls(profile, in_thread=1)
        self.assert_times(profile, "in_thread")
        self.assertEqual([row for row in profile.rows("in_main") if row["calls"] or row["total_seconds"]], [])

    def test_one_process(self):
        program = self.compile("processes.c")
        pids = [process["pid"] for process in self.record(program, "by_fork")["processes"]]
        listing = self.hprof("--processes", program).stdout
        counts = []
        for pid in pids:
            self.assertIn(str(pid), listing)
            profile = self.profile(f"--process={pid}", program)
            counts.append([sum(row["calls"] or 0 for row in profile.rows(name)) for name in ("in_parent", "in_child")])
        self.assertEqual(sorted(counts), [[0, 1], [0, 1], [2, 0]])


@harness.across_compilers
class Ranks(RuntimeCase):
    def check_four_ranks(self, program):
        files = sorted(path.name for path in self.dir.glob("gmon.out*"))
        self.assertEqual(files, [f"gmon.out.{rank}" for rank in range(4)])
        alone = [self.read(program, name).function("unit") for name in files]
        self.assertEqual([row["calls"] for row in alone], [1, 2, 3, 4])
        profile = self.read(program, *files)
        self.assert_calls(profile, unit=10)
        self.assert_times(profile, "unit")
        seconds = [row["total_seconds"] for row in alone]
        spread = profile.function("unit")["rank_total_seconds"]
        for name, expected in (("min", min(seconds)), ("mean", sum(seconds) / 4), ("max", max(seconds))):
            self.assertAlmostEqual(spread[name], expected, places=5)

    @harness.full_only
    def test_slurm(self):
        program = self.compile("ranks.c")
        job = self.variables(SLURM_JOB_ID=77, SLURM_STEP_ID=0, SLURM_NTASKS=4, SLURM_STEP_NUM_TASKS=4)
        for task in [self.start(self.launcher(program), env={**job, "SLURM_PROCID": rank}) for rank in range(4)]:
            self.finish(task)
        self.check_four_ranks(program)

    @harness.full_only
    def test_open_mpi(self):
        harness.require("mpicc", "mpirun")
        program = self.compile("ranks.c", "-DWITH_MPI", *self.command("mpicc", "--showme").stdout.split()[1:])
        local = ["--host", "localhost:4", "--bind-to", "none", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
                 "--mca", "oob_tcp_if_include", "lo", "--mca", "plm", "isolated", "--mca", "mpi_yield_when_idle", "1"]
        self.command("mpirun", "--allow-run-as-root", *local, "-n", 4, *self.launcher(program),
                     env=self.variables(TMPDIR=self.dir))
        self.check_four_ranks(program)
