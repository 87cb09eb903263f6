"""hprof run on static programs without the runtime, which it samples from outside."""
import json

import harness
import watch_case

SOURCE = """
    #include <stdlib.h>
    #include <unistd.h>
    __attribute__((noinline)) void spin(long n) { for (volatile long i = 0; i < n; i++); }
    int main(int argc, char **argv)
    {
        spin(atol(argv[1]));
        if (argc > 2)
            execv(argv[2], argv + 2);
        return 3;
    }"""


class Static(watch_case.WatchCase):
    def setUp(self):
        self.require_event()
        self.write("spin.c", SOURCE)
        self.program = self.build("spin.c", way="glibc", hooks=(), flags=["-static"], output="static")

    def test_it_has_stacks_runs_and_its_status(self):
        result = self.hprof("run", "-r", "2", self.program, 60000000, status=3)
        self.assertIn("sampled from outside", result.stderr)
        profile = self.profile("--fold")
        self.assertEqual([(row["run"], row["ending"]["status"]) for row in profile["processes"]], [(0, 3), (1, 3)])
        self.assertGreater(profile.arc("main", "spin")["seconds"], profile["cpu_seconds"] / 2)

    def test_a_timeout_keeps_the_profile(self):
        self.hprof("run", "--timeout=0.3", self.program, 10**12, status=124)
        self.assertGreater(self.profile().function("spin")["self_seconds"], 0)

    def test_a_dynamic_program_that_it_starts_is_counted_and_not_timed_twice(self):
        dynamic = self.build("spin.c", way="run", output="dynamic")
        self.hprof("run", self.program, 30000000, dynamic, 30000000, status=3)
        rows = self.profile().rows("spin")
        self.assertEqual({(row["module"].split("/")[-1], row["calls"]) for row in rows}, {("static", None), ("dynamic", 1)})
        self.assertEqual(len(self.profile()["processes"]), 2)

    def test_diff_runs_it_too(self):
        commands = f"{self.program.path} 1000000", f"{self.program.path} 60000000"
        result = json.loads(self.hprof("diff", "--format=json", "--run", "-r", "3", *commands).stdout)
        self.assertEqual((result["functions"][0]["name"], result["cpu"]["verdict"]), ("spin", "slower"))

    @harness.full_only
    def test_go_has_whole_stacks(self):
        harness.require("go")
        self.write("sum.go", """package main
            //go:noinline
            func sum(n int) (s int) { for i := 0; i < n; i++ { s += i * i % 7 }; return }
            //go:noinline
            func outer() int { return sum(200000000) + 1 }
            func main() { println(outer()) }""")
        self.command("go", "build", "sum.go", env={"HOME": self.dir, "CGO_ENABLED": "0"})
        self.hprof("run", "./sum")
        profile = self.profile()
        self.assertGreater(profile.function("main.outer")["total_percent"], 70)
        self.assertEqual([text for text in profile["warnings"] if "For 100%" in text], [])
        stacks = self.hprof("--format=folded").stdout.splitlines()
        self.assertEqual({stack.split(";")[0] for stack in stacks if "main.main;main.outer" in stack}, {"runtime.main"})
