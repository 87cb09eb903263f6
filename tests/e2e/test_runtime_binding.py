"""Counts stay exact however a library is loaded, and whenever it goes."""
import harness
from runtime_case import RuntimeCase


@harness.across_compilers
class Binding(RuntimeCase):
    def load(self, scenario, hooks=("-pg",)):
        for name in "first", "second":
            self.compile("binding.c", "-shared", "-fPIC", f"-DNAME={name}", output=f"lib{name}.so", hooks=hooks)
        program = self.compile("binding.c", "-ldl", f"-Wl,--enable-new-dtags,-rpath,{self.dir}")
        return self.record(program, scenario)

    def test_rtld_deepbind(self):
        self.assert_calls(self.load("deeply_bound"), first=5000)
        self.assert_calls(self.load("deeply_bound", hooks=["-finstrument-functions"]), first=5000)

    def test_dlmopen(self):
        profile = self.load("own_namespace")
        self.assert_calls(profile, first=5000)
        self.assertNotIn("dlmopen", " ".join(profile["warnings"]))

    def test_the_callers_run_path_is_searched_and_a_miss_is_reported(self):
        profile = self.load("by_run_path")
        self.assert_calls(profile, first=5000)
        self.assertIn("dlmopen", " ".join(profile["warnings"]))

    def test_a_worker_that_runs_during_dlclose(self):
        self.assert_calls(self.load("worker_outlasts_dlclose"), first=10000, second=5000)

    def test_two_threads_load_at_the_same_addresses(self):
        self.assert_calls(self.load("two_threads_load_in_turns"), first=500000, second=500000)

    def test_a_library_that_is_replaced_while_loaded(self):
        profile = self.load("replaced_while_loaded")
        self.assert_calls(profile, first=5000)
        self.assertEqual(profile.rows("second"), [])
