"""Cachegrind's and Callgrind's own files are profiles, for every command."""
import json
import random

import harness

DATA = harness.ROOT / "tests" / "data" / "grind"
CALLGRIND, CACHEGRIND = DATA / "callgrind.out", DATA / "cachegrind.out"
MISSES = "L1-dcache-load-misses"


def random_run(seed):
    """The text that Callgrind would write for a random tree of calls, and each function's true total."""
    chance, own, arcs, totals = random.Random(seed), {}, {}, {}

    def call(stack):
        name = stack[-1]
        context = name + "'2" * (name in stack[:-1])
        spent = chance.randrange(1, 1000)
        own[context] = own.get(context, 0) + spent
        for _ in range(chance.randrange(1, 4) if len(stack) < 6 else 0):
            number = chance.randrange(8) if seed % 2 else len(stack) * 3 + chance.randrange(3)
            callee, cost = call([*stack, f"f{number}"])
            arcs.setdefault(context, []).append(f"cfn={callee}\ncalls=1 1\n2 {cost}\n")
            spent += cost
        totals[name] = totals.get(name, 0) + spent * (name == context)
        return context, spent

    call(["main"])
    blocks = (f"fn={context}\n1 {cost}\n{''.join(arcs.get(context, []))}" for context, cost in own.items())
    return "events: Ir\nfl=a.c\n" + "".join(blocks), totals


class Reading(harness.Case):
    def test_callgrind(self):
        profile = self.profile(CALLGRIND)
        self.assertEqual(profile["warnings"], [])
        self.assertEqual(profile["simulation"]["D1"], {"size": 1024, "ways": 1, "line": 32})
        figures = {
            row["name"]: (row["calls"], row["events"]["instructions"], row["total_events"]["instructions"], row["library"])
            for row in profile["functions"]
        }
        self.assertEqual(figures, {
            "main": (None, 10, 1500, False),
            "walk": (6, 190, 1290, False),
            "Grid<int>::area": (100, 800, 1300, False),
            "memcpy": (100, 500, 500, True),
        })  # fmt: skip
        self.assertEqual([profile.function("walk")["events"][name] for name in ("branches", "branch-misses")], [22, 6])
        lines = {(line["file"], line["line"]): line["events"]["instructions"] for line in profile["lines"]}
        self.assertEqual((lines["/home/pat/shapes.cc", 5], lines["/home/pat/shapes.h", 2]), (700, 100))
        self.hprof("check", CALLGRIND, "-e", "own_L1_dcache_load_misses(Grid<int>::area) == 100", "-e", "L1_dcache_load_misses(walk) == 90")

    def test_cachegrind(self):
        profile = self.profile(CACHEGRIND)
        self.assertEqual((profile["warnings"], profile["simulation"]["simulator"]), ([], "Cachegrind"))
        self.assertEqual(profile.function("main")["events"][MISSES], 30)  # With what was inlined from the header.
        self.assertEqual(sorted(row["events"][MISSES] for row in profile.rows("helper")), [1, 2])
        self.assertTrue(profile.function("__memcpy_avx_unaligned_erms")["library"])
        twice = self.profile(CACHEGRIND, CACHEGRIND)
        self.assertEqual((len(twice["runs"]), twice.function("main")["events"][MISSES]), (2, 60))

    def test_every_command_takes_them(self):
        for file in CALLGRIND, CACHEGRIND:
            for name in "text", "json", "csv", "html", "folded", "dot", "callgrind", "speedscope":
                self.assertIn("main", self.hprof(f"--format={name}", file).stdout)
            self.assertIn("L1 misses", self.hprof("annotate", "main", file).stdout)
            self.assertIn("main", self.hprof("-", input=file.read_text()).stdout)
            self.hprof("table", "-e", "instructions > 0", file)
        better = self.write("better", CACHEGRIND.read_text().replace("60 15 0", "60 0 0"))
        diff = json.loads(self.hprof("diff", "--format=json", f"--event={MISSES}", CACHEGRIND, better).stdout)
        (row,) = (row for row in diff["functions"] if row["name"] == "main")
        self.assertEqual((row["before_amount"], row["after_amount"], row["verdict"]), (30, 15, "less"))
        self.assertIn("D1 caches differ", self.hprof("diff", CACHEGRIND, CALLGRIND).stdout)

    def test_beside_a_real_run(self):
        source = self.write("shapes.c", "int main(void) { for (volatile int i = 0; i < 9999999; i++); }")
        self.hprof("run", self.build("shapes.c", hooks=(), way="run"))
        text = CACHEGRIND.read_text().replace("/home/pat/a b.c", str(source))
        main = self.profile(self.write("cachegrind.out.1", text), "gmon.out").function("main")
        self.assertEqual((main["events"][MISSES], main["self_seconds"]), (30, self.profile().function("main")["self_seconds"]))

    def test_text_as_people_save_it(self):
        text, clean = CALLGRIND.read_text(), self.profile(CALLGRIND)
        for variant in (
            text.replace("\n", "\r\n").encode(),
            text.encode("utf-8-sig"),
            text.encode("utf-16"),
            ("\n\n" + text.replace("\n", " \t\n\n")).encode(),
            text.rstrip().encode(),
        ):
            self.assertEqual(self.profile(self.write("saved as", variant)), clean)

    def test_totals_of_random_runs(self):
        for seed in range(12):  # The odd ones are recursive.
            text, totals = random_run(seed)
            profile = self.profile(self.write("random", text))
            errors = [abs(profile.function(name)["total_events"]["instructions"] - total) for name, total in totals.items()]
            self.assertEqual(profile["events"][0]["count"], totals["main"])
            if seed % 2:
                self.assertEqual(bool(profile["warnings"]), max(errors) >= totals["main"] / 100, seed)
            else:
                self.assertEqual((max(errors), profile["warnings"]), (0, []), seed)

    @harness.full_only
    def test_paths_that_double_at_every_level(self):
        levels = 5000
        calls = "".join(
            f"fn={side}{i}\n" + "".join(f"cfn={other}{i + 1}\ncalls=1 1\n1 {2**20}\n" for other in "ab")
            for i in range(levels)
            for side in "ab"
        )
        file = self.write("ladder", f"events: Ir\n{calls}fn=a{levels}\n1 {2**21}\nfn=b{levels}\n1 {2**21}\n")
        self.assertEqual(self.profile(file, timeout=60)["events"][0]["count"], 2**22)


class Refusing(harness.Case):
    def test_errors_name_the_line_and_the_cause(self):
        for text, message in (
            ("events: Ir\n1 2\n", 'line 2: costs come before any "fn="'),
            ("events: Ir\nfn=f\n1 2 3\n", "line 3: there are more counts"),
            ("events: Ir\nfn=f\n1 -2\n", "line 3: a count is negative, as in the output of cg_diff"),
            ("events: Ir\nfn=f\n1 1,000\n", "line 3: expected a number"),
            ("events: Ir\nfn=f\n1 99999999999999999999\n", "line 3: expected a number below 2^64"),
            (f"events: Ir\nfn=f\n1 {2**62}\n2 {2**62}\n", "line 4: the counts add up to more than 2^63"),
            ("events: Ir\nfn=(3)\n", "line 2: no earlier line gives a name this number"),
            ("events: Ir\nfn=f\ncalls=1 1\n", 'line 3: "calls=" comes before any "cfn="'),
            ("events: Ir\nfn=f\ncfn=g\ncalls=1 1\nfn=g\n", "line 5: expected the costs of a call"),
            ("events: " + " ".join(f"e{i}" for i in range(17)) + "\n", "line 1: more than 16 events"),
            (f"events: Ir\nfn={'f' * 2**21}\n", "line 2: more than 4000000 names, or one longer"),
            ("version: 2\n", "line 1: this hprof reads version 1"),
            ("cmd: prog\n", 'has no line "events:"'),
            ("events: Ir\n", "holds no costs"),
        ):
            self.assertIn(f"bad: {message}", self.hprof(self.write("bad", text + "# end\n"), status=1).stderr)

    def test_a_file_that_is_cut_short_says_so(self):
        for file in CALLGRIND, CACHEGRIND:
            text = file.read_text()
            for end in text.index("fn=", 500), text.rindex("\n", 0, -1) - 3:
                cut = self.write("cut", text[:end])
                self.assertIn("is damaged", self.profile(cut)["warnings"][0])
                self.hprof("check", cut, "-e", "instructions > 0", status=1)
