"""The binary tarball on a system that holds glibc 2.28 and nothing else. packaging/check runs this."""
import json
import os
import shutil
import unittest
from pathlib import Path

import harness
from runtime_case import RuntimeCase

TOOLCHAIN = os.environ.get("HPROF_TEST_TOOLCHAIN")
ENTER = 'mount --rbind /proc "$0/proc" && exec chroot "$0" "$@"'
SOURCES = [harness.PROGRAMS / "outside" / name for name in ("count.c", "words.c")]


@unittest.skipUnless(TOOLCHAIN, "needs the binary tarball: run packaging/check binary")
class BareSystem(RuntimeCase):
    def setUp(self):
        super().setUp()
        harness.require("unshare")
        self.require_command("user namespaces are not allowed here", "unshare", "-rm", "true")
        self.root = self.dir / "root"
        shutil.copytree(Path(TOOLCHAIN, "x86_64-conda-linux-gnu/sysroot/lib64"), self.root / "lib64", symlinks=True)
        (self.root / "proc").mkdir()
        self.tree = self.copy_tree("root/course share").parents[1]
        self.command("chmod", "-R", "u+w", self.root)

    def inside(self, *command):
        path = {"PATH": os.environ["PATH"] + ":/usr/sbin"}
        return self.command("unshare", "-rm", "sh", "-c", ENTER, self.root, *command, env=path)

    def make_program(self, *flags, env=None):
        self.command(f"{TOOLCHAIN}/bin/gcc", "-O2", "-g", "-pg", f"-I{self.tree}/include", *SOURCES, *flags,
                     "-o", self.root / "count", env=env)

    def assert_whole_stacks(self, hprof):
        profile = harness.Profile(json.loads(self.inside(hprof, "--format=json", "/gmon.out").stdout))
        self.assertFalse(profile["estimated"])
        self.assertEqual(profile.callers("smallest_length"), {"main": 50})
        self.assert_contains(profile, "main", "smallest_length")
        self.assert_contains(profile, "smallest_length", "compare")  # qsort lies between.
        self.assertGreater(profile.function("main")["total_percent"], 95)

    def test_hprof_run(self):
        self.make_program()
        self.assertIn("smallest_length", self.inside("/course share/bin/hprof", "run", "/count").stderr)
        self.assert_whole_stacks("/course share/bin/hprof")

    def test_top_finds_the_systems_terminal_descriptions(self):
        harness.require("script")
        # Outside the bare root, which has none.
        screen = self.command("script", "-qec", '"$HPROF" top sleep 0.5', "/dev/null", status=None,
                              env={"HPROF": harness.HPROF, "TERM": "xterm"}).stdout
        self.assertIn("\033[?1049h", screen)  # xterm's way to the full screen.

    def check_outlives_the_tree(self, *flags):
        self.make_program(*flags, env=harness.hprof_environment(self.tree / "bin/hprof"))
        self.tree.rename(self.dir / "gone")
        self.assertEqual(self.inside("/count").stderr, "")
        (self.dir / "gone").rename(self.root / "moved")
        self.assert_whole_stacks("/moved/bin/hprof")

    def test_a_linked_program_outlives_the_tree(self):
        self.check_outlives_the_tree()

    def test_a_static_program_without_threads(self):
        self.check_outlives_the_tree("-static")
