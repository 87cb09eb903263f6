"""However a program ends, its status is its own and its profile is whole."""
import os
import signal

import harness
from runtime_case import RuntimeCase


@harness.across_compilers
class Endings(RuntimeCase):
    def check(self, scenario, status, *functions, **options):
        self.program = self.compile("endings.c")
        profile = self.record(self.program, scenario, status=status, **options)
        self.assert_calls(profile, **dict.fromkeys([scenario, *functions], 1))
        self.assert_times(profile, *functions)
        return profile

    def assert_report_says(self, *words):
        heading = self.hprof(self.program).stdout.split("Flat profile")[0]
        for word in words:
            self.assertIn(word, heading)

    def check_outside_signal(self, number, send):
        self.program = self.compile("endings.c")
        process = self.start([*self.launcher(self.program), "by_outside_signal"], env=self.variables(),
                             preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        process.stdout.readline()
        send(process.pid, number)
        self.finish(process, status=-number)
        profile = self.read(self.program)
        self.assert_calls(profile, before=1)
        self.assert_times(profile, "before")
        self.assert_report_says(number.name, "by_outside_signal")

    def test_exit(self):
        self.check("by_exit", 3, "before", "after")
        self.assert_report_says("exit 3")

    def test_underscore_exit(self):
        self.check("by_underscore_exit", 4, "before")
        self.assert_report_says("exit 4")

    def test_capital_exit(self):
        self.check("by_capital_exit", 5, "before")

    def test_quick_exit(self):
        self.check("by_quick_exit", 6, "before", "after")
        self.assert_report_says("exit 6")

    def test_exit_from_a_thread(self):
        self.check("by_exit_in_thread", 7, "before", "after")

    def test_main_thread_leaves_first(self):
        self.check("by_last_thread", 0, "before", "after")

    def test_abort(self):
        self.check("by_abort", -signal.SIGABRT, "before")
        self.assert_report_says("SIGABRT", "by_abort")

    def test_crash(self):
        self.check("by_bad_pointer", -signal.SIGSEGV, "before")
        self.assert_report_says("SIGSEGV", "by_bad_pointer")

    def test_stack_overflow(self):
        profile = self.check("by_overflow", -signal.SIGSEGV, "before")
        self.assertGreater(profile.calls("bottomless"), 1000)
        self.assert_report_says("SIGSEGV", "bottomless")

    def test_stack_overflow_in_a_thread(self):
        self.check("by_overflow_in_thread", -signal.SIGSEGV, "before")
        self.assert_report_says("SIGSEGV", "bottomless")

    def test_control_c(self):
        self.check_outside_signal(signal.SIGINT, os.killpg)

    def test_sigterm(self):
        self.check_outside_signal(signal.SIGTERM, os.kill)

    @harness.full_only
    def test_cpu_limit(self):
        self.check("by_cpu_limit", -signal.SIGXCPU, "before")
        self.assert_report_says("SIGXCPU", "endless")

    def test_own_handler_runs_and_raises_again(self):
        self.check("by_own_handler", -signal.SIGTERM, "before", "after")

    def test_one_shot_handler_returns_to_the_fault(self):
        self.check("by_one_shot_handler", -signal.SIGSEGV, "before", "after")

    def test_abort_goes_on_after_a_handler(self):
        self.check("by_abort_after_handler", -signal.SIGABRT, "before", "after")

    def test_ignored_signal_stays_ignored(self):
        self.check("ignoring_hangup", 0, "before", "after", wrapper=["nohup"])

    def test_exit_from_a_library_constructor(self):
        self.write("early.c", """
            #include <stdlib.h>
            __attribute__((noinline)) void early(void) { __asm__ volatile(""); }
            __attribute__((constructor)) static void start(void) { early(); early(); exit(3); }""")
        library = self.build("early.c", flags=["-shared", "-fPIC"], way="glibc", output="libearly.so")
        self.write("late.c", "void early(void);\nint main(void) { early(); }\n")
        profile = self.record(self.build("late.c", library.path, way=self.way), status=3)
        self.assertEqual((profile.calls("early"), profile["ending"]["status"]), (2, 3))

    def test_exec(self):
        self.check("by_exec", 8, "before")

    def test_exec_of_a_profiled_program_adds_up(self):
        self.check("by_exec_of_itself", 0, "before", "after")

    def test_failed_exec_counts_nothing_twice(self):
        self.check("after_failed_exec", 0, "before", "after")

    def test_chdir(self):
        self.check("elsewhere", 0, "before", "after")

    def test_daemon(self):
        self.check("as_daemon", 0, "before", "after")

    def test_constructors_and_destructors(self):
        profile = self.record(self.compile("outside_main.cc"))
        self.assert_calls(profile, earliest=1, construct=1, destroy=1, latest=1)
        self.assert_times(profile, "earliest", "construct", "destroy", "latest")

    @harness.full_only
    def test_sigkill_under_hprof_run_loses_at_most_a_second(self):
        self.program = self.compile("endings.c", way="run")
        self.execute(self.program, "by_kill", status=-signal.SIGKILL, env=self.variables())
        profile = self.read(self.program)
        self.assert_calls(profile, by_kill=1, before=1)
        spent = sum(self.stopwatch().values())
        self.assertTrue(spent - 1 <= profile["cpu_seconds"] <= spent * 1.03, (spent, profile["cpu_seconds"]))
        self.assert_report_says("SIGKILL")
