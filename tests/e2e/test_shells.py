"""`hprof env` and the completions, in the shells that they are for."""
import re
import shlex
from pathlib import Path

import harness
from runtime_case import RuntimeCase

AWKWARD = "it's  $HOME `x` \"é\" [a]* {b,c} !1;#"
VARIABLES = ("LIBRARY_PATH", "COMPILER_PATH", "PKG_CONFIG_PATH", "PATH")
SHOW = "printenv " + "; printenv ".join(VARIABLES)
MODULES = Path("/usr/share/modules/init/sh")


class Environment(RuntimeCase):
    def check(self, shell, apply):
        """Applied twice, in a tree with an awkward name, the commands give exactly these lists."""
        harness.require(shell[0])
        hprof = self.copy_tree(AWKWARD)
        tree = hprof.parents[1]
        (self.dir / "hprof").symlink_to(hprof)
        env = {"PATH": "/usr/bin:/bin", "LIBRARY_PATH": "/a b", "PKG_CONFIG_PATH": "", "HOME": self.dir}
        done = self.command(*shell, "-c", f"{apply}; {apply}; {SHOW}", env=env)
        self.assertEqual(done.stderr, "")
        lists = [f"{tree}/lib/hprof/lib:/a b", f"{tree}/lib/hprof/lib", f"{tree}/lib/pkgconfig",
                 f"{tree}/lib/hprof/bin:{tree}/bin:/usr/bin:/bin"]
        self.assertEqual(done.stdout.splitlines(), lists)

    def test_sh(self):
        self.check(["sh"], 'eval "$(./hprof env)"')

    def test_csh(self):
        self.check(["tcsh", "-f"], 'eval "`./hprof env --shell=csh`"')

    def test_fish(self):
        self.check(["fish", "--no-config"], "./hprof env --shell=fish | source")

    def test_module_file_loads_and_unloads(self):
        if not MODULES.exists():
            self.skipTest("environment-modules is not installed")
        hprof = self.copy_tree("course share")
        self.write("modules/hprof", self.command(hprof, "env", "--shell=module", env={"LIBRARY_PATH": "/mine"}).stdout)
        script = f""". {MODULES}; module use modules; module load hprof; command -v hprof gprof; echo "$LIBRARY_PATH"
                     module unload hprof; echo "$PATH|$LIBRARY_PATH" """
        lines = self.command("bash", "-c", script, env={"PATH": "/usr/bin:/bin", "LIBRARY_PATH": "/a"}).stdout.splitlines()
        tree = hprof.parents[1]
        self.assertEqual(lines, [str(hprof), f"{tree}/lib/hprof/bin/gprof", f"{tree}/lib/hprof/lib:/a", "/usr/bin:/bin|/a"])

    def test_a_bin_folder_that_is_on_the_path_keeps_its_place(self):
        tree = harness.PREFIX.resolve()
        script = 'eval "$(hprof env)"; echo "$PATH"'
        path = self.command("sh", "-c", script, env={"PATH": f"/mine:{tree}/bin/:/bin"}).stdout
        self.assertEqual(path, f"{tree}/lib/hprof/bin:/mine:{tree}/bin/:/bin\n")

    def test_an_unknown_shell_is_refused(self):
        self.assertIn("sh, csh, fish or module", self.hprof("env", "--shell=cmd", status=2).stderr)


class Completions:
    """Each subclass says what its shell offers at the end of each line."""

    def offers(self, lines):
        raise NotImplementedError

    def script(self, shell):
        harness.require(shell)
        self.write("gmon.out", "")
        return self.write(f"script.{shell}", self.hprof("completions", shell).stdout)

    def test_commands_options_values_and_files(self):
        expected = {
            "hprof compl": ["completions"],
            "hprof gmo": ["gmon.out"],
            "hprof --no-inli": ["--no-inlines"],
            "hprof --format=js": ["json"],
            "hprof prog --format js": ["json"],
            "hprof report --format js": ["json"],
            "hprof record --freq": ["--frequency"],
            "hprof --flat-p": ["--flat-profile"],
            "hprof run --clock ta": ["task-clock"],
            "hprof run -e page-f": ["page-faults"],
            "hprof run -o gmo": ["gmon.out"],
            "hprof run --raw printen": ["printenv"],
            "hprof env --shell fi": ["fish"],
            "hprof completions z": ["zsh"],
        }
        offers = [[word.removeprefix("--format=").rstrip("=") for word in sorted(set(words))]
                  for words in self.offers(expected)]
        self.assertEqual(dict(zip(expected, offers)), expected)

    def test_every_option_of_every_command_is_offered(self):
        helps = harness.command_helps()
        for (command, text), words in zip(helps.items(), self.offers([f"hprof {name} --" for name in helps])):
            options = {name for name in harness.options_in_help(text) if name.startswith("--")}
            self.assertLessEqual(options, {word.split("=")[0] for word in words}, command)


class Bash(Completions, harness.Case):
    def offers(self, lines):
        script = f"source {self.script('bash')}\n"
        for line in lines:
            words = re.findall(r"=|[^= ]+", line)
            script += f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1} COMPREPLY=()\n"
            script += '_hprof; echo "${COMPREPLY[@]}"\n'
        return [line.split() for line in self.command("bash", "-c", script).stdout.splitlines()]

    def test_options_end_at_the_program(self):
        self.assertEqual(self.offers(["hprof run -F 99 ./prog --ra", "hprof run -F 99 --ra"]), [[], ["--raw"]])


class Fish(Completions, harness.Case):
    def offers(self, lines):
        script = f"source {self.script('fish')}\n"
        script += "".join(f"echo (complete -C '{line}' | cut -f1)\n" for line in lines)
        done = self.command("fish", "--no-config", "-c", script, env={"HOME": self.dir})
        self.assertEqual(done.stderr, "")
        # fish adds matches in the middle of a word.
        typed = [re.split("[ =]", line)[-1] for line in lines]
        return [[word for word in line.split() if word.split("=")[-1].startswith(start) or start == "--"]
                for start, line in zip(typed, done.stdout.splitlines())]


# zsh completes only in its line editor, so this types at one, and has compadd write down its matches.
ZSH_DRIVER = r"""
cat >setup <<END
autoload compinit; compinit -u -D; source script.zsh; unsetopt autolist automenu
compadd() {
    local -a found
    [[ \${@[1,(i)(-|--)]} == *-[OAD]\ * ]] || { builtin compadd -O found "\$@"; print -rn -- " \$found" >>offers }
    builtin compadd "\$@"
}
finish() { zle complete-word; print >>offers; BUFFER= }
zle -N finish; bindkey % finish
END
zmodload zsh/zpty
zpty editor zsh -f -i
zpty -w editor 'source ./setup'
for line; do zpty -w editor $line%; done
zpty -w editor exit
zpty -r editor >/dev/null
"""


class Zsh(Completions, harness.Case):
    def offers(self, lines):
        self.script("zsh")
        self.command("zsh", "-f", "-c", ZSH_DRIVER, "driver", *lines, env={"TERM": "vt100"}, status=None)
        return [line.split() for line in (self.dir / "offers").read_text().splitlines()]
