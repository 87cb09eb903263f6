"""`hprof run --simulate`, held against misses worked out by hand and against Valgrind run by hand."""
import collections
import json
import os
import platform
import re
import signal

import harness

EVENTS = {
    "instructions": ["Ir"],
    "L1-dcache-loads": ["Dr"],
    "L1-dcache-load-misses": ["D1mr"],
    "L1-dcache-stores": ["Dw"],
    "L1-dcache-store-misses": ["D1mw"],
    "LLC-load-misses": ["DLmr"],
    "LLC-store-misses": ["DLmw"],
    "branches": ["Bc", "Bi"],
    "branch-misses": ["Bcm", "Bim"],
}
MISSES = "L1-dcache-load-misses"
KNOWN = ("by_rows", "by_columns", "toss_coins", "copy_all", "spin", "often", "once", "mix_stack_and_data", "main")
FEW = 4  # A function also loads its return address, and saves a register or two.
LOCALITY = harness.ROOT.parent / "shared" / "labs" / "locality.c"


class Simulating(harness.Case):
    opt = "-O1"

    def setUp(self):
        harness.require("valgrind")

    def plain(self, source, **options):
        return self.build(source if "/" in str(source) else f"simulate/{source}", hooks=(), way="glibc", **options)

    def simulate(self, *arguments, **options):
        return self.hprof("run", "--simulate", *arguments, **options)

    def small(self, text, **options):
        self.write("small.c", text)
        return self.build("small.c", **{"hooks": (), "way": "glibc", **options})

    def by_hand(self, tool, program, *options, inclusive=False):
        """Each function's events, as Valgrind's own annotator adds them up."""
        caches = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
        self.command(
            "valgrind", f"--tool={tool}", "--cache-sim=yes", "--branch-sim=yes", "--vex-guest-chase=no", *caches,
            f"--{tool}-out-file=hand.out", *options, program,
            env={"LD_PRELOAD": harness.PREFIX / "lib" / "hprof" / "libhprof-simulate.so"},
        )  # fmt: skip
        names = [name for names in EVENTS.values() for name in names]
        words = ["--threshold=100", "--auto=no", "--show-percs=no", f"--show={','.join(names)}"]
        text = self.command("callgrind_annotate", *words, *["--inclusive=yes"] * inclusive, "hand.out").stdout
        figures = collections.defaultdict(dict)
        for numbers, function in re.findall(r"^([\d,. ]+) \S*\.c:(\w+)(?: \[.*)?$", text, re.M):
            counts = dict(zip(names, (int(word.replace(",", "").replace(".", "0")) for word in numbers.split())))
            figures[function] = {event: sum(counts[part] for part in parts) for event, parts in EVENTS.items()}
        return figures

    def assert_near(self, count, truth):
        self.assertAlmostEqual(count, truth, delta=FEW)


class Recording(Simulating):
    def test_known_misses_totals_and_reports(self):
        program = self.plain("known.c")
        summary = self.simulate(program).stderr
        self.assertRegex(summary, r"Simulated by Callgrind. L1 cache: 32 KiB, 8-way, 64-byte lines")
        self.assertRegex(summary, r"65,53\d  100% .* by_columns")
        self.assertIn("toss_coins has the most branch misses", summary)
        self.assertNotRegex(self.hprof("--threads", "--processes").stdout, r"CPU|elapsed|\d [mun]?s\b|samples")

        profile = self.profile()
        self.assertEqual({event["name"]: event["source"] for event in profile["events"]}, dict.fromkeys(EVENTS, "simulated"))
        self.assertEqual(profile["simulation"]["D1"], {"size": 32768, "ways": 8, "line": 64})
        self.assertEqual(profile["warnings"], [])
        own = {name: profile.function(name)["events"] for name in KNOWN}
        self.assert_near(own["by_rows"]["L1-dcache-loads"], 65536)
        self.assert_near(own["by_rows"][MISSES], 4096)
        self.assert_near(own["by_columns"][MISSES], 65536)
        self.assertAlmostEqual(own["toss_coins"]["branch-misses"], 2**14, delta=4 * 2**6.5)  # Four standard errors.
        self.hprof("check", "-e", "own_L1_dcache_load_misses(copy_all) >= 4096")
        self.assertAlmostEqual(profile.function("by_rows")["miss_percents"]["L1"], 6.25, delta=0.01)
        self.assertEqual(profile.callers("spin"), {"often": 99, "once": 1})
        stores = {name: profile.function(name)["total_events"]["L1-dcache-stores"] for name in ("often", "once")}
        self.assert_near(stores["often"], 2 * 99)
        self.assert_near(stores["once"], 20000)

        number = 1 + (harness.PROGRAMS / "simulate/known.c").read_text().split("// by columns")[0].count("\n")
        self.assertEqual([line["events"][MISSES] for line in profile["lines"] if line["line"] == number], [65536])
        self.assertRegex(self.hprof("annotate", "by_columns").stdout, rf"65,536  100% +{number} ")
        self.hprof("check", "-e", "own_L1_dcache_load_misses(by_rows) < 4200", "-e", "calls(spin) == 100")
        self.hprof("check", "-e", "own_L1_dcache_load_misses(by_columns) < 4200", status=3)

        # A real run of the same build adds its time to the same rows, and nothing counts twice.
        self.hprof("run", "-o", "real.out", program)
        for files in ("real.out", "gmon.out"), ("gmon.out", "real.out"):
            both = self.profile(*files)
            self.assertEqual((len(both["runs"]), both.calls("spin")), (1, 100))
            self.assertEqual(both.function("by_columns")["events"], own["by_columns"])
            self.assertEqual(both["cpu_seconds"], self.profile("real.out")["cpu_seconds"])
        self.assertRegex(self.hprof("real.out", "gmon.out").stdout, r"CPU time +calls +L1 misses +LL misses +branch misses")

        os.unlink(program)
        self.assertEqual(self.profile().function("by_columns")["events"], own["by_columns"])

    def test_figures_are_those_of_valgrind_run_by_hand(self):
        self.compare_with_valgrind(self.plain("known.c"), KNOWN, "callgrind")

    @harness.full_only
    def test_cachegrinds_too(self):
        self.compare_with_valgrind(self.plain("known.c"), KNOWN, "cachegrind")
        self.assertTrue(all(event["estimated"] for event in self.profile()["events"]))
        self.assertIn("own_instructions(main)", self.hprof("check", "-e", "instructions(main) > 0", status=None).stdout)

    @harness.full_only
    def test_the_shared_lab(self):
        if not LOCALITY.exists():
            self.skipTest(f"{LOCALITY} is not there")
        names = ("by_rows", "by_columns", "count_sorted", "count_shuffled", "main")
        profile = self.compare_with_valgrind(self.plain(LOCALITY), names, "callgrind")
        self.assert_near(profile.function("by_rows")["events"][MISSES], 65536)
        self.assert_near(profile.function("by_columns")["events"][MISSES], 2**20)

    def compare_with_valgrind(self, program, names, tool):
        self.simulate(f"--simulator={tool}", program)
        profile, truth = self.profile("--expand"), self.by_hand(tool, program)
        self.assertEqual({name: profile.function(name)["events"] for name in names}, {name: truth[name] for name in names})
        return profile

    @harness.full_only
    def test_totals_through_recursion_and_callbacks(self):
        program = self.plain("recursion.c")
        self.simulate(program)
        truth = self.by_hand("callgrind", program, inclusive=True)
        for profile in self.profile(), self.profile("hand.out"):  # The latter knows only each function's caller.
            self.assertEqual(profile["warnings"], [])
            for name in "cheap", "costly", "sort", "compare", "even", "odd":
                self.assertEqual(profile.function(name)["total_events"]["instructions"], truth[name]["instructions"], name)
            self.assertEqual(profile.callers("odd"), {"cheap": 1, "even": 1010})

    def test_the_folder_and_the_environment_change_nothing(self):
        program, results = self.plain("known.c"), []
        for turn in range(10 if harness.FULL else 2):
            folder = self.write(f"{'a folder%p' * (turn + 1)}/.valgrindrc", "--branch-sim=no\n").parent
            os.link(program, folder / "known")
            env = {f"PAD{i}": "x" * 100 * turn for i in range(5 * turn)} | {"TMPDIR": folder, "VALGRIND_OPTS": "--bad"}
            self.simulate("--D1=1K,1,32", folder / "known", cwd=folder, env=env)
            profile = self.profile("--expand", cwd=folder)
            results.append({name: profile.function(name)["events"] for name in KNOWN})
            self.assertEqual(sorted(path.name for path in folder.iterdir()), [".valgrindrc", "gmon.out", "known"])
        self.assertEqual(results[1:], results[:-1])
        self.assert_near(results[0]["by_rows"][MISSES], 8192)

    def test_threads_children_and_input(self):
        result = self.simulate(self.plain("family.c"), input="7\n", status=7)
        self.assertEqual(result.stdout, "first\n")
        profile = self.profile()
        self.assertEqual((profile.callers("work"), profile["warnings"]), ({"main": 6, "helper": 1}, []))
        self.assertEqual(profile.function("work")["events"]["L1-dcache-stores"], 127000)
        self.assertEqual([process["ending"]["kind"] for process in profile["processes"]], ["exec", "exit", "ended", "ended"])
        self.assertEqual(self.profile("--thread=helper").function("work")["events"]["L1-dcache-stores"], 2000)
        self.hprof("check", "--exit-status=7", "-e", "calls(work) == 7")

    @harness.full_only
    def test_cachegrind_counts_no_parent_twice(self):
        self.simulate("--simulator=cachegrind", self.plain("family.c"), "again", input="0\n")
        profile = self.profile()
        self.assertEqual(profile.function("work")["events"]["L1-dcache-stores"], 32000)
        self.assertIn("children are left out", profile["warnings"][0])

    def test_a_pg_build_starts_no_sampler(self):
        source = """#include <sys/time.h>
            __attribute__((noinline)) int leaf(void) { struct itimerval t; getitimer(ITIMER_PROF, &t); return t.it_interval.tv_usec; }
            int main(void) { int sum = 0; for (int i = 0; i < 5; i++) sum += leaf(); return sum != 0; }"""
        for way in ("glibc", "env") if harness.FULL else ("glibc",):
            self.write("gmon.out", "an older profile")
            summary = self.simulate("-o", "sim.out", self.small(source, hooks=["-pg"], way=way)).stderr
            self.assertIn("-pg or other instrumentation changes the", " ".join(summary.split()))
            self.assertEqual((self.dir / "gmon.out").read_text(), "an older profile")
            profile = self.profile("sim.out")
            self.assertEqual((profile.calls("leaf"), profile["samples"]), (5, 0))
            self.assertEqual({row["name"] for row in profile["functions"] if not row["library"]}, {"main", "leaf"})

    @harness.full_only
    def test_a_static_pg_build(self):
        self.simulate("-o", "sim.out", self.build("simulate/known.c", way="glibc", flags=["-static"]))
        self.assertFalse((self.dir / "gmon.out").exists())
        profile = self.profile("--expand", "sim.out")
        self.assert_near(profile.function("by_rows")["events"][MISSES], 4096)
        self.assertEqual([row["name"] for row in profile["functions"] if "profil_count" in row["name"]], [])

    @harness.full_only
    def test_a_long_run_shows_progress_and_can_be_stopped(self):
        program = self.small("int main(void) { for (volatile long i = 0;; i++); }")
        process = self.start([harness.HPROF, "run", "--simulate", program])
        self.assertIn("still simulating", process.stderr.readline())
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process, status=-signal.SIGINT)
        profile = self.profile()
        self.assertEqual(profile["ending"]["signal"], "SIGINT")
        self.assertGreater(profile.function("main")["events"]["instructions"], 10000)


class Comparing(Simulating):
    @harness.full_only
    def test_diff_is_exact_and_knows_the_cache(self):
        naive = self.plain("transpose.c", output="naive")
        blocked = self.plain("transpose.c", output="blocked", flags=["-DBLOCK=8"])
        for name, *words in ("a.sim", naive), ("b.sim", blocked), ("c.sim", "--D1=16K,4,64", blocked):
            self.simulate("-o", name, *words)
        before, after = (self.profile(name).function("transpose")["events"][MISSES] for name in ("a.sim", "b.sim"))
        self.assertAlmostEqual(before, 4 * 128 * 128, delta=4 * FEW)
        diff = json.loads(self.hprof("diff", "--format=json", f"--event={MISSES}", "a.sim", "b.sim").stdout)
        (row,) = (row for row in diff["functions"] if row["name"] == "transpose")
        self.assertEqual((row["before_amount"], row["after_amount"], row["verdict"]), (before, after, "less"))
        self.assertNotIn("caches differ", str(diff))
        self.assertIn("D1 caches differ", self.hprof("diff", "b.sim", "c.sim").stdout)

    def test_scale_finds_the_jump(self):
        words = ["scale", "--simulate", "--sizes=32,128", "--", self.plain("transpose.c"), "{n}"]
        self.assertIn("The L1 miss rate of transpose jumps at n = 128", self.hprof(*words).stdout)

    def test_stat_has_totals_and_rates_but_no_times(self):
        stat = json.loads(self.hprof("stat", "--simulate", "--format=json", "-o", "-", self.plain("known.c")).stdout)
        events = {event["name"]: event for event in stat["events"]}
        self.assertEqual({name: event["source"] for name, event in events.items()}, dict.fromkeys(EVENTS, "simulated"))
        self.assertGreater(events[MISSES]["count"], 65536 + 2 * 4096)
        self.assertAlmostEqual(events[MISSES]["ratio"], 100 * events[MISSES]["count"] / events["L1-dcache-loads"]["count"], 3)
        self.assertIsNone(stat["elapsed_seconds"])


class Failing(Simulating):
    def test_bad_options(self):
        for words, message in (
            (["--D1=32768,8,64"], "add --simulate"),
            (["--simulate", "--D1=32768"], "SIZE,WAYS,LINE"),
            (["--simulate", "--D1=3000,8,64"], "number of sets"),
            (["--simulate", "--LL=1M,0,64"], "number of sets"),
            (["--simulate", "--LL=1M,8,48"], "LINE must be a power of two"),
            (["--simulate", "--wall"], "--wall does not go with --simulate"),
            (["--simulator=qemu"], "callgrind or cachegrind"),
        ):
            self.assertIn(message, self.hprof("run", *words, "true", status=125).stderr)
        self.assertIn("not found", self.simulate("./absent", status=127).stderr)

    def test_without_valgrind(self):
        env = {"PATH": self.dir}
        self.assertRegex(self.simulate("/bin/true", env=env, status=125).stderr, r"needs Valgrind.*\n.*install the package")
        self.assertRegex(self.hprof("doctor", env=env, status=None).stdout, r"simulator +no Valgrind")

    def test_a_missing_counter_offers_simulation(self):
        deny = self.without_perf()
        for words in ["stat", "true"], ["run", "-e", "cache-misses", "true"]:
            self.assertIn("--simulate", self.command(deny, harness.HPROF, *words).stderr)

    @harness.full_only
    def test_an_instruction_that_valgrind_lacks(self):
        if platform.machine() != "x86_64":
            self.skipTest("AVX-512 is x86-64's")
        self.write("gmon.out", "an older profile")
        program = self.small('int main(void) { __asm__("vpxorq %zmm0, %zmm0, %zmm0"); }')
        self.assertRegex(self.simulate(program, status=125).stderr, r"AVX-512.* in main \(small.c:1\)\n.*-mno-avx512f")
        self.assertEqual((self.dir / "gmon.out").read_text(), "an older profile")
        self.simulate(self.small("int main(void) { __builtin_trap(); }"), status=-signal.SIGILL)
