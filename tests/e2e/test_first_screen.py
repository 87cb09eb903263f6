"""What a report puts first, and whether its hints and warnings fit the case."""
import re

import harness
from test_report import IDLE, flowing

SPIN = "int main(void) { for (volatile int i = 0; i < 20000000; i++); }\n"


class FirstScreen(harness.Case):
    def test_a_function_with_all_its_time_in_libraries_shows_its_calls(self):
        program = self.build("report/hands_over.c", hooks=(), way="run", opt="-O0")
        summary = self.execute(program).stderr
        text = self.hprof(program).stdout
        samples = self.profile(program)["samples"]
        for shown in summary, "\n".join(text.splitlines()[:24]):
            self.assertIn("Library calls of main", shown)
            for line, name in (14, "snprintf"), (17, "strto"):
                share = re.search(rf"(\d+)% ±\d+ .* hands_over.c:{line} +\w*{name}", shown.split("Library calls")[1])
                self.assert_share(int(share[1]) / 100, 0.5, samples, name, slack=0.05)  # A batch may overrun.
        self.assertNotIn("Library calls", self.hprof("--expand", program).stdout)

        expanded = self.hprof("--expand", program).stdout
        self.assertRegex(expanded, r"children +name\n")
        self.assertNotRegex(expanded, r"0/0|per call")

    def test_waits_of_all_threads_are_ranked_first(self):
        self.require_waits()
        summary = self.hprof("run", "--wall", self.build("report/sleepers.c", way="run", opt="-O0")).stderr
        text = self.hprof().stdout
        self.assertRegex(text, r"Longest waits, over all threads\n.*\n.* 8  waiting in usleep, from crowd .*\n")
        self.assertRegex(text, r"(?s)Longest waits.* 1  waiting in usleep, from main.*Flat profile.*of each thread")
        self.assertIn("Longest waits", summary)

    def test_a_signal_in_library_code_alone_names_the_innermost_frame(self):
        program = self.build("report/library_thread.c", way="run", opt="-O0")
        self.execute(program, status=None)
        self.assertRegex(self.hprof(program).stdout, r"SIGTERM struck in \w*pause")


class Hints(harness.Case):
    def idle(self, source=IDLE, **options):
        self.write("prog.c", source)
        return self.build("prog.c", way="run", opt="-O0", **options)

    def test_a_build_with_hooks_is_never_told_to_use_them(self):
        for hook in "-pg", "-finstrument-functions":
            program = self.idle(SPIN, hooks=[hook])
            self.hprof("run", "-o", "counted", program)
            self.hprof("run", "--no-counts", program)
            for words in (
                [program],
                ["check", "gmon.out", "--expect", "calls(main) == 1"],
                ["diff", "counted", "gmon.out"],
                ["scale", "--no-counts", "--sizes=1,2", "-r", "1", "--", program, "{n}"],
            ):
                with self.subTest(hook=hook, command=words[0]):
                    done = self.hprof(*words, status=None)
                    self.assertNotIn("-pg", done.stdout + done.stderr)
                    self.assertIn("record without --no-counts", flowing(done.stdout + done.stderr))

    def test_a_static_build_with_hooks_is_told_to_link_the_runtime(self):
        program = self.idle(SPIN, flags=["-static"])
        done = self.hprof("run", program, status=None)  # Refused where it cannot be sampled from outside.
        text = flowing(done.stderr if done.returncode else self.hprof().stdout)
        self.assertRegex(text, "again after `?eval")
        self.assertNotIn("-pg", text)

    def test_nobody_is_told_to_compile_the_systems_programs(self):
        self.hprof("run", "/bin/true")
        self.assertNotIn("-pg", self.hprof().stdout)

    def test_a_run_that_failed_is_not_told_to_repeat_itself(self):
        self.execute(self.idle("int main(void) { return 2; }\n"), status=2)
        text = flowing(self.hprof().stdout)
        self.assertIn("exited with status 2", text)
        self.assertNotIn("--repeat", text)

    def test_a_gap_in_the_ranks_is_a_warning(self):
        program = self.idle()
        for rank in 0, 1, 3, 7:
            self.execute(program, env={"PMI_RANK": rank})

        def warnings(*ranks):
            return " ".join(self.profile(*(f"gmon.out.{rank}" for rank in ranks))["warnings"])

        self.assertIn("Ranks 2, 4 to 6 of 0 to 7 are missing", warnings(7, 0, 3, 1))
        self.assertIn("Ranks 0, 2 of 0 to 3 are missing", warnings(1, 3))
        self.assertNotIn("missing", warnings(0, 1))
        self.assertNotIn("missing", warnings(3))
        self.hprof("check", "gmon.out.0", "gmon.out.3", "--expect", "calls(main) > 0", status=1)
        for rank in 0, 1:
            self.execute(program, env={"PMI_RANK": rank, "PMI_SIZE": 3})
        self.assertIn("Rank 2 of 0 to 2 is missing", warnings(0, 1))
