"""Counters on a real kernel driver, and AArch64 with signed return addresses. Each test boots one guest."""
import collections
import json
import re
import signal

import harness
from guest_case import GuestCase

PROTECTION = "-mbranch-protection=standard"
CASES = harness.ROOT.parent / "shared" / "cases"
FACT = re.compile(r"^(?: \*|!) (build|library|calls|arc|self|total|exit): (.*)$", re.M)
OWN_FLAGS = "-O2", "-D_GNU_SOURCE", "-pthread", "-fno-optimize-sibling-calls"
COUNTERS = harness.PROGRAMS / "events" / "counters.c"
POLL_OPTIONS = ["--clock=cycles", "--clock=cycles -F 20000", "--clock=task-clock", "--clock=timer", "-e instructions",
                "-e cycles -c 1", "-e page-faults,cycles,instructions -F 10000"]


class KnownProfiles(GuestCase):
    """The project's phases.c, and where they are present, the programs that state their truth in a comment."""

    def compile_case(self, source, facts, protection):
        flags = [word for key, words in facts if key == "build" for word in words if word != "-mavx"]
        for key, words in facts:
            if key == "library":
                name = words[0].split(".")[0]
                self.cross_compile(f"{source.stem}/lib{name}.so", "-pg", "-fPIC", "-shared", *protection,
                                   source.parent / "lib" / words[0])
                flags += [f"-L{source.stem}", f"-l{name}", "-Wl,-rpath,$ORIGIN"] if "link" in words[1:] else []
        self.cross_compile(f"{source.stem}/prog", "-pg", *protection, source, *flags)

    def check_case(self, name, facts):
        ending = dict(facts).get("exit", ["0"])[0]
        profile = self.profile_of(name, 128 + signal.Signals[ending] if ending.startswith("SIG") else int(ending))
        if profile["clock"] != "cycles":
            self.assertRegex(" ".join(profile["warnings"]), "took over: .*(too short|deeper)")
        found = collections.Counter({("arc", arc["caller"], arc["callee"]): arc["calls"] for arc in profile["arcs"]})
        for row in profile["functions"]:
            found.update({("calls", row["name"]): row["calls"] or 0, ("self", row["name"]): row["self_percent"],
                          ("total", row["name"]): row["total_percent"]})
        for key, words in facts:
            if key in ("calls", "arc"):
                self.assertEqual(found[(key, *words[:-1])], int(words[-1]), f"{key} {words}")
            elif key in ("self", "total"):
                percent = round(found[key, words[0]], 3)
                self.assertTrue(float(words[1]) <= percent <= float(words[2]), f"{key} {words}: {percent}")
        return profile["clock"]

    def check(self, *protection):
        cases = {}
        for source in sorted(CASES.glob("*.c*")):
            text = source.read_text()
            if not re.search(r"%r[a-z]+|immintrin|-mfentry", text):  # Those are for x86-64 alone.
                cases[source.stem] = [(key, rest.split()) for key, rest in FACT.findall(text)]
                self.compile_case(source, cases[source.stem], protection)
        self.cross_compile("phases/prog", "-pg", *OWN_FLAGS, *protection, harness.PROGRAMS / "runtime" / "phases.c")
        self.boot({name: "HPROF_CLOCK=cycles ./prog" for name in [*cases, "phases"]})
        profile = self.profile_of("phases")
        self.assertEqual((profile["clock"], profile["warnings"]), ("cycles", []))
        self.assert_phases(profile)
        clocks = []
        for name, facts in cases.items():
            with self.subTest(name):
                clocks.append(self.check_case(name, facts))
        self.assertGreaterEqual(clocks.count("cycles"), 0.9 * len(clocks), clocks)

    def test_with_branch_protection(self):
        self.check(PROTECTION)

    def test_without_branch_protection(self):
        self.check()


class Commands(GuestCase):
    def test_no_poll_is_interrupted(self):
        program = self.cross_compile("counters", *OWN_FLAGS, COUNTERS, linked=False)
        self.boot({f"{number}": f"hprof run --raw {options} {program} polls" for number, options in enumerate(POLL_OPTIONS)})
        for number, options in enumerate(POLL_OPTIONS):
            with self.subTest(options):
                self.assertEqual(self.output(f"{number}"), "0\n")
                profile = self.profile_of(f"{number}")
                self.assertEqual(profile["clock"], (re.findall(r"--clock=(\S+)", options) or ["task-clock"])[0])
                self.assertEqual([event["name"] for event in profile["events"] if event["reason"]], [])
                self.assertGreater(profile["samples"] + sum(event["samples"] for event in profile["events"]), 20)

    def test_the_programs_handler_decides_whether_a_call_restarts(self):
        program = self.cross_compile("interrupted", *OWN_FLAGS, harness.PROGRAMS / "runtime" / "interrupted.c", linked=False)
        self.boot({"calls": f"hprof run --raw {program}"})
        self.profile_of("calls")
        self.assertEqual(self.output("calls"), "")

    def test_run_stat_and_attach(self):
        program = self.cross_compile("counters", *OWN_FLAGS, PROTECTION, COUNTERS, linked=False)
        stat = "hprof stat --format=json -o stat.out"
        ten_events = "cycles,cycles:u,instructions,instructions:u,r8,r8:u,r11,r11:u,r8:uk,r11:uk"
        devices = "/sys/bus/event_source/devices"
        self.boot({
            "attach": f"{program} forever & sleep 0.05; hprof run -p $! --duration 0.4 -e cycles; kill $!",
            "doctor": "hprof doctor --format=json",
            "events": f"hprof run --raw -e cycles,instructions {program} plain",
            "fork": f"hprof run {program} forking",
            "stat": f"{stat} -e task-clock,cycles,instructions {program} after_exec",
            "turns": f"{stat} -e task-clock,{ten_events} {program} after_exec",
            "user": f"su nobody -c '/opt/hprof/bin/hprof run --raw --clock=cycles {program} after_exec'",
            # Last, since it hides the real list: a second kind of core, whose driver refuses every counter.
            "z_kinds": f"""mkdir -p list/little && cp -rL {devices}/armv8*/events {devices}/armv8*/type list/little
                mkdir list/big && echo 5 >list/big/type && touch list/big/cpus list/little/cpus
                mount --bind list {devices} && {stat} -e task-clock,cycles,instructions {program} after_exec &&
                hprof run --raw --clock=cycles {program} after_exec""",
        })
        for check in (self.check_attach, self.check_doctor, self.check_events, self.check_fork, self.check_stat,
                      self.check_turns, self.check_user, self.check_kinds):
            with self.subTest(check.__name__):
                check()

    def counted(self, job):
        self.output(job)
        return json.loads((self.dir / job / "stat.out").read_text())

    def check_attach(self):
        profile = self.profile_of("attach")
        self.assert_contains(profile, "main", "first", "second")
        self.assertEqual({arc["caller"] for arc in profile["arcs"] if arc["callee"] in ("first", "second")}, {"forever"})
        self.assert_share(profile.function("first")["total_percent"] / 100, 0.25, profile["samples"])
        self.assertGreater(profile.function("second")["events"]["cycles"], 0)

    def check_doctor(self):
        found = {finding["item"]: finding["text"] for finding in json.loads(self.output("doctor"))["findings"]}
        self.assertIn("samples with cycles", found["clock"])
        self.assertNotIn("waits", found)

    def check_events(self):
        profile = self.profile_of("events")
        self.assert_times(profile, "first", "second")
        second = profile.function("second")
        # QEMU can hold back an overflow of instructions until the next system call, so only totals are true.
        self.assertAlmostEqual(second["total_events"]["instructions"] / second["total_events"]["cycles"], 0.5, delta=0.05)
        self.assertIn("instructions_per_cycle", second)
        # The stopwatch also runs while the profiler works, and assert_times has held the CPU time against it.
        self.assertAlmostEqual(second["total_events"]["cycles"] / 1e9, second["total_seconds"], delta=0.03)
        self.assertGreater(profile.function("main")["total_events"]["cycles"], second["total_events"]["cycles"])

    def check_fork(self):
        profile = self.profile_of("fork")
        self.assertEqual(profile["clock"], "cycles")
        self.assert_times(profile, "first", "second")
        self.assert_contains(profile, "main", "first", "second")

    def check_stat(self, job="stat"):
        result = self.counted(job)
        self.assertAlmostEqual(result["instructions_per_cycle"], 0.5, delta=0.005)
        self.assertAlmostEqual(result["ghz"], 1, delta=0.02)

    def check_turns(self):
        """Ten events share seven counters, and each is scaled up to what a steady loop really does."""
        clock, *events = self.counted("turns")["events"]
        self.assertTrue(any(event["scaled"] for event in events))
        for event in events:
            per_ns = 0.5 if re.match("instructions|r8", event["name"]) else 1
            self.assertAlmostEqual(event["count"] / clock["count"] / per_ns, 1, delta=0.1, msg=event["name"])

    def check_user(self):
        profile = self.profile_of("user")
        self.assertEqual(profile["clock"], "timer")
        self.assertRegex(" ".join(profile["warnings"]), "another clock took over: .*CAP_SYS_ADMIN")

    def check_kinds(self):
        """This kernel refuses the extended type, so counting on one kind needs the driver's own numbers."""
        self.check_stat("z_kinds")
        profile = self.profile_of("z_kinds")
        self.assertEqual(profile["clock"], "task-clock")
        self.assertRegex(" ".join(profile["warnings"]), "several kinds of core")
