"""hprof.h and hprof.f90, --paused and --delay, and hprof snapshot."""
import os
import subprocess

import harness
from harness import HPROF
from runtime_case import RuntimeCase

INCLUDE = harness.PREFIX / "include"


class SteeringCase(RuntimeCase):
    def steer(self, *flags, **options):
        return self.compile("../events/steer.c", f"-I{INCLUDE}", *flags, **options)

    def assert_absent(self, profile, name):
        self.assertEqual([row for row in profile.rows(name) if row["calls"] or row["total_seconds"]], [])


@harness.across_compilers
class Header(SteeringCase):
    def test_stop_and_start(self):
        profile = self.record(self.steer(), "window", env={"WORK_SCALE": 6})
        self.assertEqual(profile.calls("tick"), 101)
        self.assert_absent(profile, "unwanted")
        self.assert_pause_left_out(profile)

    def test_dump_and_reset(self):
        program = self.steer()
        profile = self.record(program, "phases")
        self.assertEqual(self.done.stdout, "1 0 -1\n")
        self.assert_calls(self.read(program, "first.out"), tick=6, unwanted=1)
        self.assert_calls(profile, tick=10, wanted=1)
        self.assert_absent(profile, "unwanted")
        self.assertIn("was reset", " ".join(profile["warnings"]))
        self.assertIn("--partial", self.hprof("check", "gmon.out", "--expect", "calls(tick) < 11", status=1).stderr)
        slack = 0.005 + profile["overhead_seconds"]
        self.assertAlmostEqual(profile["cpu_seconds"], self.stopwatch()["wanted"], delta=slack)

    def test_regions(self):
        program = self.steer()
        profile = self.record(program, "regions")
        regions = {region["name"]: region for region in profile["regions"]}
        entries = {name: region["entries"] for name, region in regions.items()}
        self.assertEqual(entries, {"solve <all>": 1, "rest": 3, "never ended": 1})
        solve, rest = regions["solve <all>"], regions["rest"]
        self.assertGreaterEqual(rest["elapsed_seconds"], 0.03)
        self.assertGreaterEqual(solve["elapsed_seconds"], rest["elapsed_seconds"] + self.stopwatch()["wanted"])
        self.assert_contains(profile, "[region solve <all>]", "wanted")
        self.assertLess(solve["cpu_seconds"], profile["cpu_seconds"] - profile.function("unwanted")["total_seconds"])
        self.assertEqual([arc for arc in self.profile("--fold", program)["arcs"] if "region " in arc["caller"]], [])
        self.assertNotIn("[region", self.hprof("-b", program).stdout)
        text = self.hprof(program).stdout
        self.assertRegex(text, r"entries +elapsed per entry  region\n.* solve <all>\n.* 3 .* rest\n")


class Linking(SteeringCase):
    def test_without_the_runtime_the_calls_do_nothing(self):
        for flags in [[], ["-static"], ["-no-pie"]][: 3 if harness.FULL else 1]:
            program = self.steer(*flags, way="glibc", hooks=())
            self.assertEqual(self.command(program, "phases").stdout, "0 -1 -1\n")
            self.assertEqual(list(self.dir.glob("*.out")), [])

    def test_a_plain_program_is_heard_under_hprof_run(self):
        self.record(self.steer("-no-pie", way="run", hooks=()), "phases")
        self.assertEqual(self.done.stdout, "1 0 -1\n")

    @harness.full_only
    def test_static_program_finds_the_header_through_hprof_env(self):
        self.assertEqual(self.record(self.compile("../events/steer.c", "-static"), "window").calls("tick"), 101)

    @harness.full_only
    def test_scoped_region_in_cxx(self):
        source = self.write("steer.cc", f'#include "{harness.PROGRAMS}/events/steer.c"\n')
        profile = self.record(self.build(source, opt="-O0"), "regions")
        self.assertEqual(profile.calls("[region rest]"), 3)
        self.assertEqual([row["name"] for row in profile["functions"] if "hprof" in row["name"] and row["calls"]], [])

    def test_header_is_clean_in_old_dialects(self):
        source = self.write("empty.c", "#include <hprof.h>\nint main(void) { hprof_start(); return 0; }\n")
        strict = "-pedantic", "-Wall", "-Wextra", "-Werror"
        for dialect in ["-std=c89"], ["-xc++", "-std=c++98"]:
            self.command("gcc", *dialect, *strict, f"-I{INCLUDE}", "-fsyntax-only", source)

    def test_fortran(self):
        for way in ("env", "run")[: 2 if harness.FULL else 1]:
            program = self.build(INCLUDE / "hprof.f90", "events/steer.f90", output="steer", opt="-O0", way=way)
            profile = self.record(program)
            self.assertEqual(self.done.stdout, "T 0\n")
            self.assertEqual((profile.calls("tick"), profile.calls("[region nap]")), (1, 1))
            self.assertEqual(self.read(program, "copy.out").calls("tick"), 1)

    @harness.full_only
    def test_regions_past_the_limits_are_harmless(self):
        profile = self.record(self.steer(), "too_many_regions")
        self.assertEqual(len(profile["regions"]), 1024)
        self.assertEqual(sum(region["entries"] for region in profile["regions"]), 1501)


class Pausing(SteeringCase):
    def test_paused_until_the_program_starts(self):
        profile = self.record(self.steer(), "window", env={"HPROF_PAUSED": 1})
        self.assertEqual(profile.calls("tick"), 100)

    @harness.full_only
    def test_a_delay_ends_while_the_program_sleeps(self):
        program = self.steer(way="run")
        self.hprof("run", "--raw", "--delay=0.8s", program, "late")
        self.assertEqual(self.read(program).calls("tick"), 10)


class Snapshots(SteeringCase):
    def serve(self, *command):
        self.server = self.start([*command, "server"], stdin=subprocess.PIPE)
        self.assertEqual(self.server.stdout.readline(), "ready\n")

    def work(self, calls):
        print(calls, file=self.server.stdin, flush=True)
        self.assertEqual(self.server.stdout.readline(), "ready\n")

    def snapshot(self, *options, **more):
        return self.hprof("snapshot", *options, self.server.pid, **more)

    def test_a_server_is_asked_while_it_sleeps(self):
        program = self.steer(way="run")
        self.serve(HPROF, "run", "--raw", "--paused", program)
        self.work(1)
        self.snapshot("--start")
        self.assertFalse((self.dir / "gmon.snapshot").exists())
        self.work(10)
        self.assertIn("is a program", self.snapshot("--reset", "-o", program, status=2).stderr)
        self.assertIn("wrote first.out", self.snapshot("--reset", "-o", "first.out").stderr)
        self.work(100)
        self.snapshot("--stop")
        self.work(1000)
        self.finish(self.server)
        counts = [self.read(program, name).calls("tick") for name in ("first.out", "gmon.snapshot", "gmon.out")]
        self.assertEqual(counts, [10, 100, 100])

    def test_a_linked_server_without_a_watcher_must_be_interrupted(self):
        program = self.steer()
        self.serve(program)
        self.work(7)
        self.assertIn("--interrupt", self.snapshot(status=1).stderr)
        self.snapshot("--interrupt")
        self.assertEqual(self.read(program, "gmon.snapshot").calls("tick"), 7)
        self.finish(self.server)
        self.assertIn("has ended", self.snapshot(status=1).stderr)

    @harness.full_only
    def test_another_user_is_refused(self):
        if os.geteuid() != 0:
            self.skipTest("needs root, to be two users")
        hprof = self.copy_tree("tree")
        self.serve(hprof, "run", "--raw", self.steer(way="run"))
        result = self.command(hprof, "snapshot", self.server.pid, status=1, **self.unprivileged())
        self.assertIn("Ask as the user who runs it", result.stderr)
