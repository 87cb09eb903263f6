"""What the runtime shows to programs, and how it does without what newer C libraries offer."""
import re

import harness
from runtime_case import RuntimeCase

# The runtime refers to these weakly, so renaming them at link time leaves it with none.
AS_ON_OLD_GLIBC = "-Wl,--wrap=_dl_find_object,--wrap=__libc_single_threaded"

HOOKS = {"mcount", "_mcount", "__fentry__", "__cyg_profile_func_enter", "__cyg_profile_func_exit", "__gmon_start__"}
HOOKS |= {"__hprof_add_blocks", "__hprof_remove_blocks"}  # What `hprof instrument` makes each module call.
MARK = "__hprof_runtime"  # By which the linker pulls the runtime out of its archive.


class Exports(RuntimeCase):
    def defined(self, *arguments):
        listing = self.command("nm", "-P", "--defined-only", "--extern-only", *arguments).stdout
        return {line.split()[0].split("@")[0] for line in listing.splitlines() if not line.endswith(":")}

    def test_only_hooks_interposed_functions_and_the_header_are_exported(self):
        def of_libc(name):
            return self.command("gcc", f"-print-file-name={name}").stdout.strip()

        libc = self.defined(of_libc("libc.a")) | self.defined("-D", of_libc("libc.so.6"))
        interposers = "".join(path.read_text() for path in (harness.ROOT / "runtime/entry/interpose").glob("*.c"))
        interposed = libc & set(re.findall(r"\w+", interposers))
        header = set(re.findall(r"(\w+)\(", (harness.PREFIX / "include/hprof.h").read_text()))
        folder = harness.PREFIX / "lib/hprof"
        archives = sorted(folder.glob("lib/hprof-*.a"))
        self.assertEqual(len(archives), 2)
        for arguments in [["-D", folder / "libhprof-preload.so"], *([path] for path in archives)]:
            exported = self.defined(*arguments)
            self.assertLessEqual({"_mcount", "moncontrol", "__cyg_profile_func_enter", "pthread_create"}, exported)
            self.assertEqual(exported - HOOKS - interposed - header - {MARK}, set(), arguments[-1])


class WithoutFindObject(RuntimeCase):
    def compile_loader(self):
        program = self.compile("loader.c", "-Wl,-rpath,$ORIGIN", AS_ON_OLD_GLIBC, way="env")
        self.assertNotRegex(self.command("nm", "-D", program).stdout, r" _dl_find_object\b")
        return program

    def test_libraries_loaded_in_turn_keep_their_calls_and_stacks(self):
        self.compile_plugin("first")
        self.compile_plugin("other")
        profile = self.record(self.compile_loader(), "in_turn")
        self.assert_calls(profile, first_work=2, other_work=1, called_back=3)
        self.assert_times(profile, "first_work", "other_work", "called_back")
        self.assert_contains(profile, "use", "first_work", "other_work", "called_back")

    @harness.full_only
    def test_threads_that_load_and_unload_while_being_sampled(self):
        self.compile_plugin("plugin")
        program = self.compile("stress.cc", AS_ON_OLD_GLIBC, way="env")
        profile = self.record(program, env={"HPROF_FREQUENCY": 10000})
        self.assert_calls(profile, load=64 * 20, plugin_entry=64 * 20)
