"""The manual page names every command, option and variable that the program has, and no others."""
import re

import harness

MANUAL = harness.ROOT / "man" / "hprof.1"


def section(title):
    return re.search(rf"^\.Sh {title}\n(.*?)(?=^\.Sh |\Z)", MANUAL.read_text(), re.M | re.S)[1]


def documented_options(title):
    heads = " ".join(re.findall(r"^\.It (Fl .*)", section(title), re.M))
    return {"-" + name.replace("\\-", "-") for name in re.findall(r"\bFl (\S+)", heads)}


class Manual(harness.Case):
    def listed_options(self, *arguments):
        text = self.hprof(*arguments, "--help").stdout
        heads = re.findall(r"^ {2,6}((?:-\w, )?-\S*)", text, re.M)
        return {name for head in heads for name in re.findall(r"--?[A-Za-z][a-z-]*", head)} - {"-h", "--help"}

    def test_passes_lint(self):
        harness.require("mandoc")
        # Level "style" would also ask whether the pages referred to are installed, and compare the date with the clock.
        result = self.command("mandoc", "-T", "lint", "-W", "warning", MANUAL, status=None)
        self.assertEqual([line for line in result.stdout.splitlines() if "date in the future" not in line], [])

    def commands(self):
        listing = self.hprof("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        return re.findall(r"^  ([a-z]+)", listing, re.M)

    def test_report_options_match_the_help(self):
        self.assertEqual(documented_options("REPORT OPTIONS"), self.listed_options("report"))

    def test_run_options_match_the_help(self):
        self.assertEqual(documented_options("RUN OPTIONS") - {"-h", "--help"}, self.listed_options("run"))

    def test_gprof_options_match_the_help(self):
        shared = documented_options("REPORT OPTIONS")
        self.assertEqual(documented_options("GPROF OPTIONS"), self.listed_options("--format=gprof") - shared)

    def test_commands_exist_and_are_all_there(self):
        documented = set(re.findall(r"[a-z]+", " ".join(re.findall(r"^\.It Cm (.*)", section("DESCRIPTION"), re.M))))
        self.assertLessEqual(set(self.commands()), documented)
        for command in documented:
            self.assertNotIn(f"{command}: No such file", self.hprof(command, status=None).stderr)

    def test_variables_match_the_sources(self):
        folders = [harness.ROOT / name for name in ("analyzer", "base", "compiler_rt", "gmon", "runtime")]
        code = "".join(path.read_text() for folder in folders for path in folder.rglob("*.[ch]"))
        read = set(re.findall(r'"((?:HPROF|GPROF|GMON)_[A-Z_]+)[="]', code))
        documented = set(re.findall(r"\b(?:HPROF|GPROF|GMON)_[A-Z_]+", MANUAL.read_text()))
        self.assertEqual(documented, read)
