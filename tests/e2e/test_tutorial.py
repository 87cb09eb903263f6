"""A user without privileges types the tutorial's commands into one shell, and sees what it shows."""
import re

import harness

TUTORIAL = (harness.ROOT / "docs" / "tutorial.md").read_text()
# What is the same in every run: names, places, verdicts and counts.
STEADY = r"is_\w+|mirror\.c:\d+|faster|pass\b|\b\d{1,2},?\d{3}(?:/\d+)?\b|\b497\b|70 palindromic primes|if \(number .*"
BREAK = "-- end of step --"


class Tutorial(harness.Case):
    def test_commands_succeed_and_print_what_is_shown(self):
        steps = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", TUTORIAL, re.M | re.S)
        self.assertGreaterEqual(len(steps), 8)
        user, hprof = self.unprivileged(), harness.HPROF
        if self.command("test", "-x", hprof, status=None, **user).returncode:
            hprof = self.copy_tree("tree")
        script = "exec 2>&1\n" + f"echo '{BREAK}'\n".join(commands for commands, _ in steps)
        path = f"{hprof.parent}:{harness.clean_environment()['PATH']}"
        outputs = self.command("sh", "-ec", script, env={"PATH": path, "HOME": self.dir}, **user).stdout.split(BREAK)

        self.assertEqual(len(outputs), len(steps))
        for (commands, shown), output in zip(steps, outputs):
            for fact in re.findall(STEADY, shown):
                self.assertIn(fact, output, commands)
        self.assertIn("is_palindrome", (self.dir / "report.html").read_text())
        self.assertRegex(outputs[-1], r"(?s)Flat profile.* 497 .*is_prime")
        self.assertFalse(self.profile("mirror")["estimated"])
