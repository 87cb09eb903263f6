"""Every format version still opens whole. The files in tests/profiles are never written again."""
import harness

FOLDER = harness.ROOT / "tests" / "profiles"

# Runs, samples, CPU seconds and step's seconds, as the release that wrote each file reported them.
RECORDED = {
    "v1-plain.gmon": (1, 94, 0.015422543, 0.008449768),
    "v1-repeated.gmon": (2, 173, 0.033486386, 0.016682986),
    "v1-events.gmon": (1, 65, 0.015631238, 0.006453023),
    "v2-superseded.gmon": (1, 68, 0.02569682, 0.006340614),
}


class ReleasedProfiles(harness.Case):
    def test_counts_and_times(self):
        self.assertEqual(sorted(path.name for path in FOLDER.glob("*.gmon")), sorted(RECORDED))
        for name, (runs, samples, cpu, step) in RECORDED.items():
            with self.subTest(name):
                profile = self.profile(FOLDER / name)
                self.assertEqual(profile.callers("step"), {"worker": 600 * runs})
                self.assertEqual([len(profile[key]) for key in ("runs", "processes", "threads")],
                                 [runs, 2 * runs, 3 * runs])
                self.assertEqual([(row["name"], row["entries"]) for row in profile["regions"]], [("pages", runs)])
                self.assertEqual((profile["samples"], profile["ending"]["status"]), (samples, 3))
                self.assertAlmostEqual(profile["cpu_seconds"], cpu, delta=1e-6)
                self.assertAlmostEqual(profile.function("step")["total_seconds"], step, delta=1e-6)
                self.assertEqual([text for text in profile["warnings"] if "offset" in text], [])

    def test_lines_events_waits_and_timeline(self):
        profile = self.profile(FOLDER / "v1-events.gmon")
        self.assertEqual(profile.function("touch")["line"], 22)
        self.assertEqual([row["count"] for row in profile["events"] if row["name"] == "page-faults"], [1037])
        self.assertAlmostEqual(profile["wait_seconds"], 0.045871418, delta=1e-6)
        self.assertIn("step+0x", self.hprof("script", FOLDER / "v1-events.gmon").stdout)
