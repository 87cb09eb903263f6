"""Hot calls of hooks are rewritten where that is safe, and counts are exact either way."""
import harness
from runtime_case import RuntimeCase

LEAVES, ROUNDS = 16, 20000


@harness.across_compilers
class Rewriting(RuntimeCase):
    def setUp(self):
        super().setUp()
        if self.cpu != "x86_64":
            self.skipTest("calls are rewritten only on x86-64")

    def run_scenario(self, scenario, *flags, env=None, **options):
        """Returns the profile, and how many leaves the program found changed."""
        program = self.compile("rewriting.c", "-falign-functions=1", "-pthread", *flags, **options)
        profile = self.record(program, scenario, env=env)
        return profile, int(self.done.stdout.split()[0])

    def assert_leaves(self, profile, once, thrice):
        self.assertEqual([profile.callers(f"leaf_{n}") for n in range(LEAVES)],
                         [{"once": once, "thrice": 3 * thrice}] * LEAVES)

    def check(self, scenario, *flags, times=1, rewritten=True, **options):
        profile, changed = self.run_scenario(scenario, *flags, **options)
        self.assert_leaves(profile, times * ROUNDS, times * ROUNDS)
        # A call that meets the end of a page stays.
        self.assertIn(changed, (LEAVES - 1, LEAVES) if rewritten else (0,))

    def test_mcount(self):
        self.check("alone")

    def test_fentry(self):
        self.check("alone", "-mfentry")

    def test_instrument_functions(self):
        self.check("alone", hooks=["-finstrument-functions"], way="run" if self.way == "run" else "pkg-config")

    def test_calls_through_the_plt(self):
        self.check("alone", "-fno-pie", "-no-pie", way="run")

    def test_while_threads_run_the_code(self):
        self.check("in_threads", times=5)

    def test_paused_calls_are_not_counted(self):
        self.check("pausing", times=2)

    def test_a_child_counts_only_its_own_calls(self):
        self.check("forking", times=3)

    def test_handlers_count_and_unwind_above_stubs(self):
        profile, _ = self.run_scenario("interrupted")
        turns, interruptions = map(int, self.done.stdout.split()[1:])
        self.assert_leaves(profile, turns * ROUNDS + interruptions, turns * ROUNDS)
        self.assert_contains(profile, "interrupted", "rounds")
        self.assertEqual([row["name"] for row in profile.rows("[unknown]") if row["total_seconds"]], [])

    def test_a_signal_at_any_instruction_of_a_stub(self):
        for flags in ([], ["-mfentry"]):
            profile = self.record(self.compile("stepping.c", *flags))
            calls = int(self.done.stdout)
            self.assert_calls(profile, plain=calls, realigned=calls)

    def test_code_that_the_program_may_write_is_left_alone(self):
        self.check("with_writable_code", rewritten=False)

    def test_a_refusal_is_silent(self):
        self.check("without_new_code", rewritten=False)

    def test_asynchronous_cancellation_puts_the_calls_back(self):
        self.check("cancellable", times=2, rewritten=False)
        self.check("cancellable", "-static", times=2, rewritten=False, way="env")

    def test_no_rewrite(self):
        self.check("alone", rewritten=False, env={"HPROF_NO_REWRITE": "1"})

    def test_no_counts_erases_the_calls_and_reports_none(self):
        profile, changed = self.run_scenario("in_threads", env={"HPROF_NO_COUNTS": "1"})
        self.assertGreaterEqual(changed, LEAVES - 1)
        self.assertEqual([row["name"] for row in profile["functions"] if row["calls"] is not None], [])
        self.assertEqual([text for text in profile["warnings"] if "-pg" in text], [])

    def test_more_hot_sites_than_a_group_holds(self):
        self.write("sites.c", "void leaf(void) {}\nint main(void) { for (int i = 0; i < 20000; i++) {"
                              + "leaf();" * 1500 + "} }\n")
        profile = self.record(self.build("sites.c", way=self.way, opt="-O0"))
        self.assertEqual(profile.callers("leaf"), {"main": 1500 * 20000})

    def test_one_hook_call_that_serves_two_functions(self):
        # Written out, since compilers merge the calls of two inlined functions only now and then.
        self.write("merged.c", """
            void __cyg_profile_func_enter(void *function, void *site);
            int up(int n) { return n + 1; }
            int down(int n) { return n - 1; }
            int main(void) {
                for (volatile int i = 0; i < 30000; i++)
                    __cyg_profile_func_enter(i % 3 ? up : down, __builtin_return_address(0));
            }""")
        program = self.build("merged.c", way="pkg-config", hooks=[])
        self.assert_calls(self.record(program), up=20000, down=10000)

    def test_a_frame_that_returns_to_address_0(self):
        self.write("rootless.c", """
            #include <setjmp.h>
            static jmp_buf back;
            static _Alignas(16) char stack[1 << 16];
            __attribute__((noinline)) void entry(void) { longjmp(back, 1); }
            int main(void) {
                for (volatile int i = 0; i < 20000; i++) {
                    if (setjmp(back))
                        continue;
                    if (i % 4)
                        entry();
                    __asm__ volatile("mov %0, %%rsp; push $0; jmp entry" : : "r"(stack + sizeof stack));
                }
            }""")
        program = self.build("rootless.c", flags=["-U_FORTIFY_SOURCE"], way=self.way)
        self.assert_calls(self.record(program), entry=20000)

    def test_a_library_that_is_loaded_again(self):
        for name in ("first", "other"):
            self.write(f"{name}.c", f"""
                __attribute__((noinline)) static void {name}_leaf(void) {{ __asm__ volatile(""); }}
                void entry(void) {{ for (int i = 0; i < 9000; i++) {name}_leaf(); }}""")
            self.build(f"{name}.c", flags=["-shared", "-fPIC"], way="glibc", output=f"lib{name}.so")
        self.write("reload.c", """
            #include <dlfcn.h>
            int main(void) {
                for (int i = 0; i < 7; i++) {
                    void *library = dlopen(i % 2 ? "./libother.so" : "./libfirst.so", RTLD_LAZY);
                    ((void (*)(void))dlsym(library, "entry"))();
                    dlclose(library);
                }
            }""")
        self.assert_calls(self.record(self.build("reload.c", way=self.way)), first_leaf=36000, other_leaf=27000)
