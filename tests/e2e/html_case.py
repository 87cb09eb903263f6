"""What the tests and the benchmark of the HTML pages share."""
import json
import re
import unittest

import harness

WEB = harness.ROOT / "web"


def require_browser():
    harness.require("node", "chromium")
    if not (WEB / "node_modules" / "playwright-core").exists():
        raise unittest.SkipTest("playwright-core is not installed: npm ci --prefix web")


def page_data(path):
    """A page's data. Reading fails unless the page is valid UTF-8."""
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def many_functions(count):
    """A C program with that many functions, which call each other in ever new stacks for argv[1] milliseconds."""
    return "\n".join(
        [
            "#include <stdlib.h>\n#include <time.h>",
            f"extern void (*const all[{count}])(int);",
            "static unsigned long seed;",
            "#define F(i) static void f##i(int d) { \\",
            f"    if (d) all[(7 * i + 1 + ((seed = seed * 6364136223846793005 + 1) >> 40) % 3) % {count}](d - 1); \\",
            "    else for (volatile int k = 0; k < 5000; k++); }",
            *(f"F({i})" for i in range(count)),
            f"void (*const all[{count}])(int) = {{{','.join(f'f{i}' for i in range(count))}}};",
            "int main(int argc, char **argv) {",
            f"    for (long i = 0; i < {count} || clock() < atol(argv[1]) * 1000; i++) all[i % {count}](12);",
            "}\n",
        ]
    )


class Case(harness.Case):
    opt = "-O0"

    def page(self, name, *arguments, **options):
        self.hprof(*arguments[:1], "-o", name, *arguments[1:], **options)
        return page_data(self.dir / name)

    def browse(self, script):
        """Runs web/tests/SCRIPT on the pages in the test's folder."""
        result = self.command("node", "--test-reporter=tap", WEB / "tests" / script, status=None, timeout=300)
        failures = re.findall(r"^not ok.*?^  \.\.\.$", result.stdout, re.M | re.S)
        self.assertEqual(result.returncode, 0, "\n".join(failures) or result.stdout + result.stderr)
        self.assertRegex(result.stdout, r"# pass [1-9]")
