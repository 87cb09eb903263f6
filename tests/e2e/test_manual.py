"""The manual page names every command, option and variable that the program has, and no others."""
import re

import harness

MANUAL = harness.ROOT / "man" / "hprof.1"


def section(title):
    found = re.search(rf"^\.Sh {title}\n(.*?)(?=^\.Sh |\Z)", MANUAL.read_text(), re.M | re.S)
    return found[1] if found else ""


def documented_options(title):
    heads = " ".join(re.findall(r"^\.It (Fl .*)", section(title), re.M))
    return {"-" + name.replace("\\-", "-") for name in re.findall(r"\bFl (\S+)", heads)} - {"-h", "--help"}


class Manual(harness.Case):
    def test_passes_lint(self):
        harness.require("mandoc")
        # Level "style" would also ask whether the pages referred to are installed, and compare the date with the clock.
        result = self.command("mandoc", "-T", "lint", "-W", "warning", *MANUAL.parent.glob("*.[1-9]"), status=None)
        self.assertEqual([line for line in result.stdout.splitlines() if "date in the future" not in line], [])

    def test_each_command_has_its_options_and_no_others(self):
        shared = documented_options("REPORT OPTIONS") | documented_options("RUN OPTIONS")
        for command, text in harness.command_helps().items():
            with self.subTest(command):
                listed, own = harness.options_in_help(text), documented_options(f"{command.upper()} OPTIONS")
                self.assertEqual(own - listed, set())
                self.assertEqual(listed - own - (set() if command in ("report", "run") else shared), set())

    def test_gprof_options_match_the_help(self):
        listed = harness.options_in_help(self.hprof("--format=gprof", "--help").stdout)
        self.assertEqual(documented_options("GPROF OPTIONS") - listed, set())
        self.assertEqual(listed - documented_options("GPROF OPTIONS") - documented_options("REPORT OPTIONS"), set())

    def test_each_help_fits_a_screen_and_shows_an_example(self):
        for command, text in {"": self.hprof("--help").stdout, **harness.command_helps()}.items():
            with self.subTest(command):
                lines = text.splitlines()
                self.assertLessEqual(len(lines), 44)
                self.assertEqual([line for line in lines if len(line) > 100], [])
                self.assertRegex(text, r"\nExample:\n(  .*\n)*  .*hprof ")

    def test_commands_exist_and_are_all_there(self):
        documented = set(re.findall(r"[a-z]+", " ".join(re.findall(r"^\.It Cm (.*)", section("DESCRIPTION"), re.M))))
        self.assertLessEqual(set(harness.command_helps()), documented)
        for command in documented:
            self.assertNotIn(f"{command}: No such file", self.hprof(command, "--help", status=None).stderr)

    def test_variables_match_the_sources(self):
        folders = [harness.ROOT / name for name in ("analyzer", "base", "compiler_rt", "gmon", "runtime")]
        code = "".join(path.read_text() for folder in folders for path in folder.rglob("*.[ch]"))
        read = set(re.findall(r'"((?:HPROF|GPROF|GMON)_[A-Z_]+)[="]', code))
        documented = set(re.findall(r"\b(?:HPROF|GPROF|GMON)_[A-Z_]+", MANUAL.read_text()))
        self.assertEqual(documented, read)
