"""configure and make keep the GNU conventions, and the installed tree can be moved."""
import os
import shutil

import harness
from runtime_case import RuntimeCase

CONFIGURE = harness.ROOT / "configure"


class Build(RuntimeCase):
    def check_tree(self, prefix):
        """All three ways in work from the tree at `prefix`."""
        hprof = prefix / "bin" / "hprof"
        runs = [
            [self.compile("phases.c", way="glibc", env=harness.hprof_environment(hprof), output="by-env")],
            [self.compile("phases.c", *harness.pkg_config(prefix), way="glibc", output="by-pkg-config")],
            [hprof, "run", self.compile("phases.c", way="glibc", output="by-run")],
        ]
        for command in runs:
            self.command(*command, env=self.variables())
            self.assert_phases(self.read(command[-1]))
            (self.dir / "gmon.out").unlink()

    @harness.full_only
    def test_moved_tree_with_a_space_in_its_path(self):
        self.check_tree(self.copy_tree("my tools/hprof 1").parents[1])

    @harness.full_only
    def test_out_of_tree_build_installs_under_destdir(self):
        sources, build, stage = (self.dir / name for name in ("the sources", "the build", "the stage"))
        shutil.copytree(harness.ROOT, sources, ignore=shutil.ignore_patterns(".git", "build", "build-*", "Makefile"))
        before = sorted(sources.rglob("*"))
        build.mkdir()
        self.command(sources / "configure", "--prefix=/opt/hprof", "CFLAGS=-O0 -g", cwd=build)
        self.command("make", "-j2", "install", f"DESTDIR={stage}", cwd=build, timeout=600)
        self.assertEqual(sorted(sources.rglob("*")), before)
        self.assertIn("CFLAGS=-O0 -g", (build / "config.log").read_text())
        self.assertTrue((stage / "opt/hprof/share/man/man1/hprof.1").exists())

        moved = shutil.copytree(stage / "opt/hprof", self.dir / "moved", symlinks=True)
        self.command("make", "uninstall", f"DESTDIR={stage}", cwd=build)
        self.assertEqual([path for path in stage.rglob("*") if not path.is_dir()], [])
        shutil.rmtree(build)
        self.check_tree(moved)

    def test_every_missing_library_is_named_with_its_packages(self):
        for header in ("zlib.h", "bfd.h"):
            self.write(f"absent/{header}", "#error absent\n")
        done = self.command(CONFIGURE, f"CPPFLAGS=-I{self.dir}/absent", status=1)
        for package in ("zlib1g-dev", "zlib-devel", "binutils-dev "):
            self.assertIn(package, done.stderr)
        self.assertIn("#error absent", (self.dir / "config.log").read_text())
        self.assertFalse((self.dir / "Makefile").exists())

    @harness.full_only
    def test_cmocka_is_needed_only_for_tests(self):
        self.write("absent/cmocka.h", "#error absent\n")
        self.assertIn("libcmocka-dev", self.command(CONFIGURE, f"CPPFLAGS=-I{self.dir}/absent").stdout)
        self.assertTrue((self.dir / "Makefile").exists())

    def test_compiler_that_does_not_work_is_named(self):
        self.assertIn("no-such-cc", self.command(CONFIGURE, env={"CC": "no-such-cc"}, status=1).stderr)

    def test_unknown_option_is_refused(self):
        self.assertIn("--prefx", self.command(CONFIGURE, "--prefx=/opt", status=2).stderr)
        self.assertEqual(os.listdir(self.dir), [])
