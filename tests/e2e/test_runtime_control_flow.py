"""Counts and stacks stay true when control does not go by plain calls and returns."""
import harness
from runtime_case import RuntimeCase


@harness.across_compilers
class ControlFlow(RuntimeCase):
    mutual_depth = 1000

    def check(self, scenario, caller, *flags, calls=10, **options):
        profile = self.record(self.compile("control_flow.c", *flags, **options), scenario)
        self.assertEqual(profile.callers("unusual"), {caller: calls})
        self.assert_calls(profile, ordinary=1)
        self.assert_times(profile, "unusual", "ordinary")
        self.assert_contains(profile, caller, "unusual")
        return profile

    def test_longjmp(self):
        profile = self.check("jumping", "jump_from")
        self.assertEqual(profile.callers("jump_from"), {"jumping": 10, "jump_from": 40})
        self.assertEqual(profile.callers("ordinary"), {"jumping": 1})

    def test_longjmp_past_exit_hooks(self):
        profile = self.check("jumping", "jump_from", hooks=["-finstrument-functions"], way="pkg-config")
        self.assertEqual(profile.callers("ordinary"), {"jumping": 1})

    def test_exceptions_and_thread_exit_run_destructors(self):
        profile = self.record(self.compile("exceptions.cc"))
        self.assertEqual(profile.callers("thrower"), {"catcher": 10000, "thrower": 30000})
        self.assert_times(profile, "catcher", "afterwards")

    def test_coroutines(self):
        self.assert_calls(self.check("switching", "coroutine"), coroutine=1)

    def test_signal_handler_is_below_what_it_interrupted(self):
        profile = self.check("signalled", "handler")
        self.assert_calls(profile, handler=10)
        self.assert_contains(profile, "interrupted", "unusual")

    def test_signal_handler_reenters_the_hook(self):
        profile = self.record(self.compile("control_flow.c"), "reentering")
        ticks, alarms = map(int, self.done.stdout.split())
        self.assertEqual(profile.callers("tick"), {"reentering": ticks, "on_alarm": alarms})

    @harness.full_only
    def test_outer_callers_keep_their_time_above_deep_recursion(self):
        profile = self.check("deep", "descend", calls=60)
        self.assert_calls(profile, descend=100000)
        self.assert_contains(profile, "above_recursion", "descend")
        self.assert_contains(profile, "main", "descend", "ordinary")

    def test_mutual_recursion_is_charged_once(self):
        profile = self.check("mutual", "even", f"-DMUTUAL_DEPTH={self.mutual_depth}")
        self.assert_calls(profile, even=5 * self.mutual_depth + 10, odd=5 * self.mutual_depth)
        self.assert_contains(profile, "odd", "unusual")
        self.assert_contains(profile, "mutual", "even", "ordinary")

    def test_call_as_last_instruction(self):
        profile = self.check("last_instruction", "never_returns", "-falign-functions=1")
        self.assertEqual(profile.callers("never_returns"), {"ends_with_call": 1})
        self.assert_contains(profile, "ends_with_call", "unusual")
        self.assert_contains(profile, "main", "unusual", "ordinary")

    def test_assembly_without_unwind_tables(self):
        profile = self.record(self.compile("control_flow.c"), "assembly")
        spent = self.stopwatch()
        self.assert_times(profile, "calls_framed")
        self.assert_seconds(profile, profile.function("framed_loop")["self_seconds"], spent["calls_framed"], "framed")
        self.assert_seconds(profile, profile.function("wild_loop")["self_seconds"], spent["calls_wild"], "wild")

    def test_init_section_has_no_unwind_table_but_has_callers(self):
        profile = self.record(self.compile("in_init.c", hooks=(), way="run"))
        self.assert_contains(profile, "_init", "__gmon_start__")
        self.assertEqual([row["name"] for row in profile.rows("[unknown]") if row["total_seconds"]], [])

    def test_tail_call_is_restored(self):
        profile = self.check("tail_calling", "forwarder", "-foptimize-sibling-calls", opt="-O2")
        self.assertEqual(profile.callers("forwarder"), {"tail_calling": 10})
