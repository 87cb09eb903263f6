"""The runtime gets into every kind of executable, and follows code as it comes and goes."""
import re

import harness
from runtime_case import SOURCES, RuntimeCase


@harness.across_compilers
class Executables(RuntimeCase):
    def check(self, *flags, **options):
        self.assert_phases(self.record(self.compile("phases.c", *flags, **options)))

    def test_static(self):
        self.check("-static", way="env")

    def test_no_pie(self):
        self.check("-fno-pie", "-no-pie")

    def test_static_pie(self):
        self.compile("phases.c", "-c", "-fPIE", output="phases.o")
        # clang links -pg -static-pie with a start file for fixed addresses, so gcc links.
        self.assert_phases(self.record(self.build("phases.o", flags=["-static-pie"], cc="gcc")))

    def test_pkg_config(self):
        self.check(way="pkg-config")

    def test_branch_protection(self):
        """Optimised code without hooks or frame pointers leaves nothing to guess from but the tables."""
        option = "-mbranch-protection=standard" if self.cpu == "aarch64" else "-fcf-protection"
        self.check(option)
        profile = self.record(self.compile("phases.c", option, "-fomit-frame-pointer", hooks=(), way="run"))
        self.assert_times(profile, "many_cheap_calls", "few_costly_calls")
        self.assert_contains(profile, "main", "many_cheap_calls", "few_costly_calls")
        callers = {arc["caller"] for arc in profile["arcs"] if arc["callee"] == "compute"}
        self.assertEqual(callers - {"many_cheap_calls"}, {"few_costly_calls"})  # The cheap calls are seldom sampled.

    def test_lto(self):
        self.check("-flto")

    def test_address_sanitizer(self):
        self.check("-fsanitize=address")

    def test_gold(self):
        harness.require("ld.gold")
        self.check("-fuse-ld=gold", way="env")

    def test_lld(self):
        harness.require("ld.lld")
        self.check("-fuse-ld=lld", way="env")

    def test_unused_sections_removed(self):
        self.check("-ffunction-sections", "-Wl,--gc-sections", "-Wl,--as-needed", way="env")

    def test_env_and_pkg_config_together(self):
        self.check(*harness.pkg_config(), way="env")

    def test_linked_runtime_under_hprof_run_counts_once(self):
        program = self.compile("phases.c", way="env")
        self.assert_phases(self.record(harness.Program(program.path, "run")))

    def test_static_threads_and_exceptions(self):
        profile = self.record(self.compile("exceptions.cc", "-static", way="env"))
        self.assert_calls(profile, thrower=40000, leaver=1)
        self.assert_times(profile, "catcher", "afterwards")


@harness.across_compilers
class Libraries(RuntimeCase):
    def test_linked_library(self):
        library = self.compile_plugin("plugin")
        profile = self.record(self.compile("linked.c", library))
        self.assertEqual(profile.callers("plugin_entry"), {"main": 2})
        self.assertEqual(profile.callers("called_back"), {"plugin_entry": 2})
        self.assertEqual(profile.function("plugin_work")["module"], str(library))
        self.assert_times(profile, "plugin_work", "called_back")
        self.assert_contains(profile, "main", "plugin_work", "called_back")

    @harness.full_only
    def test_another_library_at_the_same_address(self):
        self.compile_plugin("first")
        self.compile_plugin("other")
        profile = self.record(self.compile("loader.c", "-Wl,-rpath,$ORIGIN"), "in_turn")
        self.assert_calls(profile, first_work=2, other_work=1, called_back=3)
        self.assert_times(profile, "first_work", "other_work", "called_back")
        self.assert_contains(profile, "use", "first_work", "other_work", "called_back")
        if self.done.stdout != "same address\n":
            self.skipTest("the loader did not reuse the address")

    def test_library_loaded_by_a_relative_path(self):
        library = self.compile_plugin("first")
        profile = self.record(self.compile("loader.c"), "by_relative_path")
        self.assertEqual(profile.function("first_work")["module"], str(library))
        self.assert_times(profile, "first_work")


class Footprint(RuntimeCase):
    def test_program_needs_no_more_libraries_and_no_executable_stack(self):
        def layout(way):
            program = self.compile("phases.c", way=way, output=way)
            return re.findall(r"NEEDED .*\[(lib.*)\]|GNU_STACK.* (RWE?) ", self.command("readelf", "-dlW", program).stdout)

        self.assertEqual(layout("env"), layout("glibc"))

    def test_hprof_env_leaves_builds_without_pg_alone(self):
        with_env, without = (self.compile("phases.c", hooks=(), way=way, output=way) for way in ("env", "glibc"))
        self.assertTrue(with_env.path.read_bytes() == without.path.read_bytes())

    def test_unchanged_makefile(self):
        self.write("Makefile", f"VPATH = {SOURCES}\nCFLAGS = -pg -g -D_GNU_SOURCE\nLDFLAGS = -pg\nphases: phases.o\n")
        self.command("make", env=harness.hprof_environment())
        self.assert_phases(self.record(harness.Program(self.dir / "phases", "env")))

    def test_header_serves_c_and_cpp(self):
        source = "#include <hprof.h>\nint main(void) { moncontrol(0); moncontrol(1); return 0; }\n"
        for name, standard in (("use.c", "c89"), ("use.cc", "c++98")):
            self.write(name, source)
            flags = [f"-std={standard}", "-pedantic", "-Wall", "-Werror"]
            self.assert_calls(self.record(self.build(name, flags=flags, way="pkg-config")), main=1)
