"""hprof scale --threads, --span and the Perfetto export, on made-up profiles of up to 64 threads."""
import csv
import json

import harness
from made_up_run import FUNCTIONS, WORK_MS, Run, evenly, team


def line_of(function):
    return 10 * (FUNCTIONS.index(function) + 1) + 1


class Case(harness.Case):
    def scale(self, make, *options, counts=(1, 64), format="json"):
        for threads in counts:
            self.write(f"run{threads}.out", make(threads).encode())
        threads = ",".join(map(str, counts))
        text = self.hprof("scale", "--threads", threads, "--profiles=run{p}.out", f"--format={format}", *options).stdout
        return json.loads(text) if format == "json" else text

    def assert_losses(self, result, *expected):
        """Each is a cause, a function and seconds. Whatever else is listed must be rounding."""
        found = [loss for loss in result["losses"] if abs(loss["seconds"]) > 1e-6]
        self.assertEqual([(loss["cause"], loss["function"], loss["line"], round(loss["seconds"], 5)) for loss in found],
                         [(cause, name, line_of(name), round(seconds, 5)) for cause, name, seconds in expected])
        for count in result["counts"]:
            self.assertAlmostEqual(sum(loss["seconds"] for loss in count["losses"]), count["lost_seconds"])
            self.assertAlmostEqual(sum(count["causes"].values()), count["lost_seconds"])


class Losses(Case):
    def test_even_work_loses_nothing(self):
        result = self.scale(lambda threads: team(threads, evenly), counts=(1, 8, 64))
        self.assertEqual((result["threads"], result["speedup"], result["efficiency"]), ([1, 8, 64], [1, 8, 64], [1, 1, 1]))
        self.assertEqual(result["serial_fraction"], 0)
        self.assert_losses(result)

    def test_serial_code_follows_amdahls_law(self):
        result = self.scale(lambda threads: team(threads, evenly, serial_ms=640), counts=(1, 2, 16, 64))
        self.assertAlmostEqual(result["serial_fraction"], 0.2)
        self.assertAlmostEqual(result["speedup"][-1], 3200 / 680)
        self.assertEqual(result["predictions"][0]["threads"], 128)
        self.assertAlmostEqual(result["predictions"][0]["speedup"], 1 / (0.2 + 0.8 / 128))
        self.assert_losses(result, ("serial", "prepare", 63 * 0.64))

    def test_the_base_need_not_be_one_thread(self):
        result = self.scale(lambda threads: team(threads, evenly, serial_ms=640), counts=(4, 64))
        self.assertAlmostEqual(result["serial_fraction"], 0.2)
        self.assert_losses(result, ("serial", "prepare", 60 * 0.64))

    def test_a_function_can_be_serial_in_one_place_and_parallel_in_another(self):
        def make(threads):
            run = Run(FUNCTIONS)
            run.thread("main").work("main;shade", 200).wait("main;pthread_join", WORK_MS / threads)
            for index in range(threads):
                evenly(run.thread("worker", 200), index, threads)
            return run

        self.assert_losses(self.scale(make), ("serial", "shade", 63 * 0.2))

    def test_imbalance(self):
        def body(worker, index, threads):
            worker.work("worker;shade", WORK_MS * (2 * index + 1) / threads**2)

        self.assert_losses(self.scale(lambda threads: team(threads, body)), ("imbalance", "shade", 2.56 * 63 / 64))

    def test_threads_that_finish_late_because_of_a_lock_are_no_imbalance(self):
        def body(worker, index, threads):
            worker.wait("worker;update;pthread_mutex_lock", index * WORK_MS / threads).work("worker;update", WORK_MS / threads)

        result = self.scale(lambda threads: team(threads, body))
        self.assertEqual(result["speedup"], [1, 1])
        self.assert_losses(result, ("lock", "update", 63 * 2.56))

    def test_more_calls_and_slower_calls(self):
        def body(worker, index, threads):
            worker.work("worker;setup", 20, calls=1)
            worker.work("worker;tally", WORK_MS / threads * (3 if threads > 1 else 1), calls=WORK_MS // threads)

        self.assert_losses(self.scale(lambda threads: team(threads, body)), ("slower-work", "tally", 5.12), ("more-work", "setup", 1.26))

    def test_calls_that_were_too_quick_for_a_sample_are_no_more_work(self):
        def body(worker, index, threads):
            evenly(worker, index, threads)
            worker.work("worker;tally", 20 if threads > 1 else 0, calls=640 // threads)

        self.assert_losses(self.scale(lambda threads: team(threads, body)), ("slower-work", "tally", 1.28))

    def test_without_counts_added_time_is_other(self):
        def make(threads):
            run = team(threads, lambda worker, *_: worker.work("worker;tally", 100))
            run.processes[-1].arcs.clear()
            return run

        result = self.scale(make)
        self.assert_losses(result, ("other", "tally", 6.3))
        self.assertIn("-pg", result["advice"][0])

    def test_threads_that_share_two_cpus(self):
        def body(worker, index, threads):
            for _ in range(WORK_MS // threads):
                worker.work("worker;shade", 1)
                if threads > 2:
                    worker.queue(threads / 2 - 1)

        result = self.scale(lambda threads: team(threads, body))
        self.assertEqual(result["speedup"], [1, 2])
        self.assertEqual([(loss["cause"], round(loss["seconds"], 2)) for loss in result["losses"]][0], ("no-cpu", round(62 * 1.28, 2)))
        self.assertRegex(result["warnings"][0], "did not always get a CPU")

    def test_a_busy_machine_is_not_taken_for_serial_code(self):
        def body(worker, index, threads):
            for _ in range(WORK_MS // threads):
                worker.work("worker;shade", 1)
                if threads > 1:
                    worker.queue(threads - 1)

        text = " ".join(self.scale(lambda threads: team(threads, body), counts=(1, 2), format="text").split())
        self.assertIn("100%. It includes the wait for a free CPU", text)
        self.assertNotIn("will not help", text)
        self.assertTrue(text.endswith("The largest loss is the wait for a free CPU."), text)

    def test_the_headline_names_the_largest_cause_though_it_is_spread_over_functions(self):
        def make(threads):
            run = Run(FUNCTIONS)
            main = run.thread("main").work("main;prepare", 240).work("main;load", 200).work("main;setup", 200)
            main.wait("main;pthread_join", 1440 if threads > 1 else WORK_MS)
            for ms in (1440, 1120) if threads > 1 else (WORK_MS,):
                run.thread("worker", 640).work("worker;shade", ms, calls=ms)
            return run

        self.assertEqual(self.scale(make, counts=(1, 2))["losses"][0]["cause"], "imbalance")
        text = " ".join(self.scale(make, counts=(1, 2), format="text").split())
        self.assertIn("The largest loss is serial code, most of all in prepare", text)

    def test_spinning_is_blamed_on_the_serial_code_that_it_waits_for(self):
        def make(threads):
            run = Run(FUNCTIONS)
            lanes = [run.thread("GOMP_idle" if index else "main") for index in range(threads)]
            for _ in range(20):
                lanes[0].work("main;prepare", 3).work("main;GOMP_parallel;shade", 64 / threads)
                for lane in lanes[1:]:
                    lane.work("GOMP_idle", 3).work("GOMP_idle;shade", 64 / threads)
            return run

        self.assert_losses(self.scale(make), ("serial", "prepare", 63 * 0.06))
        report = self.hprof("--event=wall", "run64.out").stdout
        self.assertRegex(report, r"74% .*\[spinning in libgomp\]")
        self.assertIn("Spinning aside, shade has the most time: 96% of the work.", report)

    def test_ranks_that_wait_for_messages_and_for_one_another(self):
        def make(ranks):
            run = Run(FUNCTIONS)
            for rank in range(ranks):
                lane = run.thread("main", rank=rank).work("main;shade", WORK_MS / ranks)
                if ranks > 1:
                    lane.work("main;update;MPI_Allreduce", 40).work("main;load" if rank == 5 else "main;MPI_Barrier", 80)
            return run

        losses = self.scale(make)["losses"]
        self.assertEqual([(loss["cause"], loss["function"], round(loss["seconds"], 5)) for loss in losses[:2]],
                         [("serial", "load", 5.04), ("communication", "update", 2.56)])

    def test_reading_in_parallel_is_no_loss_but_reading_alone_is(self):
        def make(threads):
            run = Run(FUNCTIONS)
            run.thread("main").wait("main;load;read", 120).wait("main;pthread_join", 2 * WORK_MS / threads)
            for _ in range(threads):
                run.thread("worker", 120).wait("worker;setup;read", WORK_MS / threads).work("worker;shade", WORK_MS / threads)
            return run

        self.assert_losses(self.scale(make), ("serial", "load", 63 * 0.12))

    def test_weak_scaling(self):
        def make(threads):
            return team(threads, lambda worker, *_: worker.work("worker;shade", 80, calls=10), serial_ms=2 * threads)

        result = self.scale(make, "--sizes=1000,64000")
        self.assertEqual(result["scaling"], "weak")
        self.assertAlmostEqual(result["efficiency"][-1], 82 / 208)
        self.assertAlmostEqual(result["serial_fraction"], (64 - 64 * 82 / 208) / 63)
        self.assert_losses(result, ("serial", "prepare", 63 * 0.128))

    def test_text_and_csv(self):
        def make(threads):
            return team(threads, evenly, serial_ms=640)

        text = self.scale(make, counts=(1, 2, 64), format="text")
        self.assertRegex(text, r"\n +64 +1 +680 ms +4\.71 +7\.4% +40\.3 s\n")
        self.assertIn("Lost on 64 threads: 64 x 680 ms - 3.20 s = 40.3 s", text)
        self.assertIn("The largest loss is serial code in prepare (prog.c:31)", " ".join(text.split()))
        self.assertRegex(text, r"20%\. Amdahl's law predicts 4\.85 on 128 CPUs")
        rows = list(csv.DictReader(self.scale(make, format="csv").splitlines()))
        self.assertAlmostEqual(float(rows[1]["lost_serial"]), 40.32)

    def test_mistakes_are_explained(self):
        self.write("run1.out", team(1, evenly).encode())
        for words, status, message in (
            ("--threads=4 true", 2, "at least two counts"),
            ("--threads=1,x true", 2, 'not "x"'),
            ("--threads=0,1 true", 2, 'not "0"'),
            ("--threads=2,2 true", 2, "has 2 twice"),
            ("--threads=1,2", 2, "needs a command"),
            ("--threads=1,2 true {n}", 2, "needs --sizes"),
            ("--threads=1,2 --sizes=1,2,3 true {n}", 2, "one size for each count"),
            ("--threads=1,2 --predict=8 true", 2, "does not go with --threads"),
            ("--threads=1,2 --profiles=run1.out", 2, "needs {p}"),
            ("--sizes=1,2 --profiles=run{p}.out", 2, "needs --threads"),
            ("--threads=1,2 --profiles=run{p}.out", 1, "run2.out: no such file"),
        ):
            self.assertIn(message, self.hprof("scale", *words.split(), status=status).stderr)


class Timeline(Case):
    def setUp(self):
        self.write("gmon.out", team(4, evenly, serial_ms=200).encode())

    def test_a_span_has_only_its_own_time(self):
        profile = self.profile("--span=0.1,250.5ms")
        self.assertAlmostEqual(profile.function("prepare")["self_seconds"], 0.1)
        self.assertAlmostEqual(profile.function("shade")["self_seconds"], 4 * 0.0505)
        self.assertAlmostEqual(profile.function("main")["total_wait_seconds"], 0.0505)
        self.assertIsNone(profile.calls("shade"))
        self.assertEqual(self.profile("--span=0.3,").rows("prepare"), [])
        self.assertIn("Only stacks with shade from 0 s to 0.3 s: 14% of the run", self.hprof("--span=,0.3", "--focus=shade").stdout)

    def test_spans_that_cannot_be(self):
        for span, status, message in (("1", 2, "two times"), ("2,1", 2, "ends before"), ("-1,1", 2, "two times"),
                                      ("nan,1", 2, "two times"), ("1h,2h", 2, "two times"), ("5,6", 1, "ends after 0.840")):
            self.assertIn(message, self.hprof(f"--span={span}", status=status).stderr)
        self.hprof("run", "--raw", "true")
        for option in ("--span=0,1", "--format=perfetto"):
            self.assertIn("--timeline", self.hprof(option, status=1).stderr)

    def test_perfetto_gets_nested_slices_for_each_thread(self):
        self.hprof("-o", "trace.json")
        events = json.loads((self.dir / "trace.json").read_text())["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        self.assertEqual((len(names), names[1001]), (5, "thread 1001 (worker)"))

        def slices(tid):
            return [(event["name"], event["ts"], event["dur"]) for event in events if event["ph"] == "X" and event["tid"] == tid]

        self.assertEqual(slices(1000), [("main", 0, 840000), ("prepare", 0, 200000), ("pthread_join", 200000, 640000), ("[waiting]", 200000, 640000)])
        self.assertEqual(slices(1004), [("worker", 200000, 640000), ("shade", 200000, 640000)])
