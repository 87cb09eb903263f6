"""The program's own signals arrive as they would have, and it is sampled all the same."""
import harness
from runtime_case import RuntimeCase

FAST = {"HPROF_FREQUENCY": 5000}


@harness.across_compilers
class Signals(RuntimeCase):
    def check(self, scenario, **options):
        profile = self.record(self.compile("signals.c"), scenario, env=FAST, **options)
        self.assert_times(profile, "work")

    def test_masks_come_back_in_any_way(self):
        self.check("masks_come_back")

    def test_a_mask_that_hides_the_sampling_signal(self):
        self.check("hidden_mask_comes_back")

    def test_a_mask_that_was_saved_before_the_handler_was_set(self):
        self.check("mask_is_older_than_the_handler")

    def test_a_long_list_of_signals_is_no_blanket_mask(self):
        self.check("blocks_those_that_kill")

    def test_none_is_lost_when_every_signal_is_handled(self):
        self.check("catches_everything")

    def test_handler_that_is_set_while_a_thread_waits(self):
        self.check("handler_comes_after_the_threads")

    def test_a_spawned_program_inherits_the_mask(self):
        self.check("spawn_inherits_the_mask")

    def test_a_handler_keeps_its_stack(self):
        self.check("handler_stays_on_the_stack")

    def test_the_programs_handler_decides_whether_a_call_restarts(self):
        self.record(self.compile("interrupted.c"))
        self.assertEqual(self.done.stdout, "")


class FirstProcess(RuntimeCase):
    def test_signals_that_cannot_kill_it_change_nothing(self):
        namespace = ["unshare", "--pid", "--fork", "--kill-child"]
        harness.require("unshare")
        self.require_command("pid namespaces need root", *namespace, "true")
        profile = self.record(self.compile("signals.c"), "outlives_fatal_signals", wrapper=namespace)
        self.assertEqual(profile["ending"]["status"], 0)
        self.assert_times(profile, "work")
