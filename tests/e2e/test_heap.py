"""hprof run --heap: exact figures, from the same allocator, in every report."""
import ctypes.util
import json
import re
import signal
import time

import harness

NAMES = ("allocations", "allocated-bytes", "temporary-allocations", "peak-bytes", "leaked-bytes")


def figures(row):
    return tuple(row[name] for name in NAMES)


def totals(profile):
    return figures({event["name"]: event["count"] for event in profile["events"]})


def total_of(profile, name):
    return figures(profile.function(name)["total_events"])


class HeapCase(harness.Case):
    def plain(self, *sources, flags=(), **options):
        return self.build(*sources, flags=[f"-I{harness.PREFIX}/include", *flags], hooks=(), way="glibc", **options)

    def record(self, *command, **options):
        self.output = self.hprof("run", "--heap", *command, **options)
        return self.profile("gmon.out")


@harness.across_compilers
class Figures(HeapCase):
    def test_each_function_and_line_has_its_exact_share(self):
        profile = self.record(self.plain("heap/known.c"))
        self.assertEqual(total_of(profile, "table"), (1, 320_000, 0, 320_000, 0))
        self.assertEqual(total_of(profile, "names"), (200, 4800, 0, 4800, 4800))
        self.assertEqual(total_of(profile, "rows"), (10_000, 1_000_000, 10_000, 100, 0))
        self.assertEqual(total_of(profile, "buffer"), (200, 201_000, 1, 0, 0))
        self.assertEqual(total_of(profile, "every_form"), (8, 71_629, 1, 0, 0))
        self.assertEqual(total_of(profile, "passes_on"), (1, 1, 0, 0, 0))
        # The one more is the buffer of stdout, which is no leak.
        self.assertEqual((totals(profile)[0], *totals(profile)[3:]), (10_410, 324_900, 4800))
        source = (harness.PROGRAMS / "heap/known.c").read_text().splitlines()
        busiest = max(profile["lines"], key=lambda line: line["events"]["allocations"])
        self.assertIn("the temporary one", source[busiest["line"] - 1])

    def test_stacks_that_look_alike_are_told_apart(self):
        profile = self.record(self.plain("heap/stacks.c"), 3000)
        expected = {"left": 100, "right": 200, "variable": 100, "realigned": 200, "signalled": 100, "handler": 100,
                    "coroutine": 100, "branches": 4**8, "leaf": 803 + 4**8, "main": 703 + 4**8}
        self.assertEqual({name: total_of(profile, name)[0] for name in expected}, expected)
        self.assertLess((self.dir / "gmon.out").stat().st_size, 60_000, "recursion is folded")
        self.assertFalse([warning for warning in profile["warnings"] if "allocations" in warning])

    def test_new_and_delete(self):
        profile = self.record(self.plain("heap/objects.cc", flags=["-std=c++17"]))
        self.assertEqual(total_of(profile, "forms"), (6, 520, 5, 24, 24))
        self.assertEqual(totals(profile), (7, 4520, 6, 4024, 24))

    def test_threads(self):
        profile = self.record(self.plain("heap/threads.c"), 300)
        count, size, _, peak, leaked = total_of(profile, "hold")
        self.assertEqual((count, size, leaked), (80_000, 8_000_000, 0))
        self.assertTrue(4_000_000 - 4000 - 5 * 256 <= peak <= 4_000_000, peak)
        self.assertEqual(total_of(profile, "brief"), (300, 300, 0, 0, 300))
        self.assertEqual(totals(profile)[4], 300)
        self.assertEqual(totals(self.profile("--thread=hold", "gmon.out"))[:2], (80_000, 8_000_000))


class Programs(HeapCase):
    def lives(self):
        return self.build("heap/lives.c", flags=["-ldl"])

    def test_a_linked_program_takes_a_variable_and_records_nothing_without_it(self):
        program = self.build("heap/known.c", flags=["-no-pie", "-fno-pie"])
        self.execute(program, env={"HPROF_HEAP": 1})
        profile = self.profile(program)
        self.assertEqual((total_of(profile, "rows")[0], total_of(profile, "every_form")[0]), (10_000, 8))
        self.assertEqual(profile.calls("rows"), 1)
        self.execute(program)
        self.assertIn("hprof run --heap", self.hprof("--event=peak-bytes", program, status=1).stderr)

    def test_fortran(self):
        profile = self.record(self.plain("heap/arrays.f90", opt="-O0"))
        self.assertEqual(total_of(profile, "field"), (2, 400_000, 2, 320_000, 0))
        self.assertEqual(totals(profile)[4], 0, "what the Fortran libraries set up is no leak")

    def test_the_middle_of_a_very_deep_stack_is_marked(self):
        profile = self.record(self.plain("heap/stacks.c"), 20_000)
        self.assertEqual(total_of(profile, "main")[0], 703 + 4**8)
        self.assertIn("4,000 calls deep", " ".join(profile["warnings"]))

    def test_fork_exec_crash_and_reset(self):
        program = self.lives()
        self.assertEqual(totals(self.record(program, "fork")), (2, 4000, 0, 3000, 4000))
        self.assertEqual(totals(self.record(program, "exec")), (2, 2000, 0, 1000, 2000))
        self.assertEqual(totals(self.record(program, "crash", status=-signal.SIGSEGV)), (1, 1000, 0, 1000, 1000))
        self.assertIn("1 kB not yet freed", self.output.stderr)
        self.assertEqual(totals(self.record(program, "reset")), (1, 3000, 0, 4000, 4000))

    def test_a_checkpoint_has_the_heap(self):
        run = self.start([harness.HPROF, "run", "--heap", "--checkpoint=0.05", self.lives(), "hang"])
        run.stdout.readline()
        deadline = time.monotonic() + 30
        while "Heap: 1 kB" not in self.hprof("gmon.out", status=None).stdout:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        self.assertEqual(total_of(self.profile("gmon.out"), "before"), (1, 1000, 0, 1000, 1000))

    def test_libraries_that_take_each_others_place(self):
        source = "#include <stdlib.h>\nvoid *%s(void) { return malloc(%d); }\n"
        libraries = [self.build_library(self.write(f"{name}.c", source % (name, size)).name, hooks=(), opt="-O0")
                     for name, size in (("first", 11), ("second", 22))]
        profile = self.record(self.lives(), "plugin", *libraries)
        self.assertEqual([total_of(profile, name)[1] for name in ("first", "second")], [11, 22])
        self.assertEqual(totals(profile)[4], 1033)


class Allocators(HeapCase):
    def test_the_program_gets_the_same_blocks_and_errno(self):
        program = self.plain("heap/same.c")
        self.assertEqual(totals(self.record(program))[0], 50_002)
        self.assertEqual(self.output.stdout, self.command(program).stdout)

    def try_library(self, name):
        library = ctypes.util.find_library(name)
        if not library:
            self.skipTest(f"lib{name} is not installed")
        flags = ["-Wl,--no-as-needed", f"-l:{library}"]
        profile = self.record(self.plain("heap/objects.cc", flags=["-std=c++17", *flags]), "throw")
        self.assertIn("refused", self.output.stdout)
        self.assertEqual([total_of(profile, "forms")[i] for i in (0, 1, 2, 4)], [6, 520, 5, 24])
        profile = self.record(self.plain("heap/known.c", flags=flags))
        self.assertEqual([total_of(profile, name)[:2] for name in ("buffer", "every_form")], [(200, 201_000), (8, 71_629)])

    def test_jemalloc(self):
        self.try_library("jemalloc")

    def test_tcmalloc(self):
        self.try_library("tcmalloc_minimal")

    def test_an_allocator_that_calls_itself_is_counted_once(self):
        self.write("main.c", "#include <stdlib.h>\nvoid *volatile p;\n"
                             "int main(void) { p = calloc(2, 5); p = realloc(p, 30); return 0; }\n")
        library = self.build_library("heap/bump.c", hooks=())
        profile = self.record(self.plain("main.c", flags=[library]))
        self.assertEqual([totals(profile)[i] for i in (0, 1, 4)], [2, 40, 30])

    def test_one_that_cannot_be_watched_is_named_and_not_shown_as_zero(self):
        self.write("main.c", "#include <stdlib.h>\nvoid *volatile p;\nint main(void) { free(p = malloc(9)); return 0; }\n")
        self.write("hide.map", "{ local: *; };\n")
        for build, reason in ((lambda: self.plain("main.c", "heap/bump.c"), "its own malloc"),
                              (lambda: self.plain("main.c", "heap/bump.c", flags=["-Wl,--version-script=hide.map"]), "its own malloc"),
                              (lambda: self.plain("main.c", flags=["-fsanitize=address", "-static-libasan"]), "AddressSanitizer"),
                              (lambda: self.plain("main.c", flags=["-fsanitize=address"]), "AddressSanitizer"),
                              (lambda: self.build("main.c", flags=["-static"]), "static"),
                              (lambda: self.plain("main.c", flags=["-static"]), "static")):
            with self.subTest(reason):
                self.record(build())
                report = self.hprof("gmon.out").stdout
                self.assertEqual(report.count("The heap was not recorded"), 1)
                self.assertNotIn("Heap:", report)
                self.assertIn(reason, self.hprof("--event=allocations", "gmon.out", status=1).stderr)

    def test_an_operator_new_that_avoids_malloc_is_named(self):
        source = ("#include <cstdlib>\nalignas(16) char pool[64];\nvoid *volatile p;\n"
                  "void *take(size_t size) { return %s; }\nvoid *operator new(size_t size) { return take(size); }\n"
                  "int main() { p = new long; }\n")
        for memory, count in (("size <= sizeof pool ? pool : 0", 0), ("malloc(size)", 1)):
            with self.subTest(memory):
                self.write("main.cc", source % memory)
                profile = self.record(self.plain("main.cc", opt="-O0"))
                self.assertEqual(totals(profile)[0], count)
                self.assertEqual("its own operator new" in " ".join(profile["warnings"]), not count)
                verdict = self.hprof("check", "gmon.out", "--expect", "allocations < 5").stdout
                self.assertEqual("its own operator new" in verdict, not count)

    @harness.full_only
    def test_dhat_agrees(self):
        harness.require("valgrind")
        for source, argument in (("heap/known.c", 200), ("heap/same.c", 0), ("heap/threads.c", 0)):
            program = self.plain(source)
            log = self.command("valgrind", "--tool=dhat", "--dhat-out-file=dhat.out", program, argument).stderr.replace(",", "")
            (size, count), (peak, _) = (map(int, re.search(rf"{label}: +(\d+) bytes in (\d+) blocks", log).groups())
                                        for label in ("Total", "At t-gmax"))
            ours = totals(self.record(program, argument))
            # The loader's table for each new thread has 16 bytes for the runtime's thread-local storage.
            self.assertEqual(ours[:2], (count, size + 4 * 16 * ("threads" in source)), source)
            self.assertAlmostEqual(ours[3], peak, delta=peak / 100)


class Reports(HeapCase):
    def test_the_report_and_the_commands(self):
        program = self.plain("heap/known.c")
        self.record(program)
        for text in (self.output.stderr, self.hprof("gmon.out").stdout):
            self.assertRegex(text, r"Heap: 325 kB at the peak; 10,410 allocations, of 1.6 MB in all; 4.8 kB never freed\n"
                                   r" at the peak +320 kB +98% +table +known.c:\d+\n +4.8 kB +1.5% +names ")
            self.assertRegex(text, r"\n allocations +10,000 +96% +rows +known.c:\d+ +100 B on average, 100% temporary\n")
            self.assertRegex(text, r"\n never freed +4.8 kB +100% +names ")
        self.hprof("check", "gmon.out", "-e", "peak_bytes == 324900", "-e", "own_leaked_bytes(names) == 4.8kB",
                   "-e", "allocations(every_form) == 8", "-e", "peak_resident < 100MB", "-e", "peak_resident > 100kB")
        self.assertRegex(self.hprof("--format=folded", "--event=leaked-bytes", "gmon.out").stdout, r"main;names;\w*strdup 4800\n")

        self.hprof("run", "--heap", "-o", "larger.out", program, 400)
        rows = json.loads(self.hprof("diff", "--format=json", "--event=peak-bytes", "gmon.out", "larger.out").stdout)
        table = next(row for row in rows["functions"] if row["name"] == "table")
        self.assertEqual((table["before_amount"], table["after_amount"], table["verdict"]), (320_000, 1_280_000, "more"))

        scale = self.hprof("scale", "--heap", "--event=peak-bytes", "--format=json", "--sizes=200,400,800,1600", "--",
                           program, "{n}")
        models = {row["name"]: row["amount_model"] for row in json.loads(scale.stdout)["functions"]}
        self.assertEqual((models["table"], models["names"]), ("n^2", "n"))

    def test_the_resident_size_is_always_there_and_explained_when_it_is_far_above_the_heap(self):
        program = self.build("heap/lives.c", flags=["-ldl"])
        self.execute(program, "mmap")
        self.assertRegex(self.hprof(program).stdout, r"; 4\d(\.\d)? MB peak resident")
        counted = self.hprof("stat", "--format=json", "-o", "stat.json", program, "mmap")
        self.assertEqual(counted.stdout, "")
        for report in (self.profile(program), json.loads((self.dir / "stat.json").read_text())):
            self.assertTrue(40e6 < report["peak_resident_bytes"] < 50e6, report["peak_resident_bytes"])
        self.record(program, "mmap")
        self.assertIn("also counts mmap", self.output.stderr)
        self.record(program)
        self.assertNotIn("also counts mmap", self.output.stderr)

    def test_the_page_has_the_heap_over_time(self):
        self.record(self.build("heap/lives.c", flags=["-ldl"]), "phases")
        page = self.hprof("--format=html", "-o", "-", "gmon.out").stdout
        heap = json.JSONDecoder().raw_decode(page, page.index('"heap":{') + len('"heap":'))[0]
        largest = heap["owners"]["bytes"][0]
        changes = [size for step, size in enumerate(largest) if not step or size != largest[step - 1]]
        self.assertEqual(changes, [0, 500_000, 0])
