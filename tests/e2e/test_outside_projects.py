"""A small project with a shared library finds hprof through CMake and through pkg-config."""
import shutil

import harness
from runtime_case import RuntimeCase


class OutsideProject(RuntimeCase):
    def check(self, *tools, script):
        harness.require(*tools)
        hprof = self.copy_tree("course share/hprof")
        shutil.copytree(harness.PROGRAMS / "outside", self.dir, dirs_exist_ok=True)
        self.command("sh", "-ec", script, hprof)
        shutil.rmtree(self.dir / "course share")
        profile = self.record(harness.Program(self.dir / "count", "env"))
        self.assertEqual(profile.callers("smallest_length"), {"main": 50})
        self.assertTrue(profile.function("smallest_length")["module"].endswith("libwords.so"))
        self.assert_contains(profile, "main", "smallest_length")
        self.assert_contains(profile, "smallest_length", "compare")
        self.assertNotIn("course share", self.command("readelf", "-d", "count").stdout)

    def test_cmake_with_a_prefix_path(self):
        self.check("cmake", script='cmake -DCMAKE_PREFIX_PATH="${0%/bin/*}" . && cmake --build .')

    @harness.full_only
    def test_cmake_after_hprof_env(self):
        self.check("cmake", script='eval "$("$0" env)"; cmake -DCMAKE_BUILD_TYPE=Release . && cmake --build .')

    def test_make_with_pkg_config(self):
        self.check("pkg-config", script='PKG_CONFIG_PATH="${0%/bin/*}/lib/pkgconfig" make -f project.mk')
