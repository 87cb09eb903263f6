"""What tests of pages share: reading their data, and driving them in Chromium and Firefox."""
import html
import json
import re
import unittest

import harness

WEB = harness.ROOT / "web"
BROWSERS = ("chromium", "firefox-esr") if harness.FULL else ("chromium",)


def require_browser():
    harness.require("node", "pdftotext", BROWSERS[0])
    if not (WEB / "node_modules" / "puppeteer-core").exists():
        raise unittest.SkipTest("puppeteer-core is not installed: npm ci --prefix web")


def page_data(path):
    """A page's data. Reading fails unless the page is valid UTF-8."""
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', path.read_text("utf-8"))[1])


class Case(harness.Case):
    opt = "-O0"

    def page(self, name, *arguments, **options):
        """Writes a page and returns its data. The text that the page carries must be the command's own, and
        a report's other views must say what the text says with --event."""
        self.hprof(*arguments[:1], "-o", name, *arguments[1:], **options)
        if arguments[0] != "scale":  # Which would measure anew.
            carried = re.search(r'<pre id="plain">\n(.*)</pre>', (self.dir / name).read_text("utf-8"), re.S)[1]
            self.assertEqual(html.unescape(carried), self.hprof(*arguments, **options).stdout.replace("\f", " "))
        data = page_data(self.dir / name)
        for view in data.get("views", [])[1:]:
            text = self.hprof(*arguments, f"--event={view['metric']['name']}", **options).stdout
            self.assert_says(text, view["result"])
        return data

    def assert_says(self, text, result):
        """The text report's first paragraph and its headline must be those of a page's result."""
        header = [*result["facts"], *result["notes"], *(f"Warning: {each}" for each in result["warnings"])]
        self.assertEqual(text.split("\n\n")[0].split(), " ".join(header).split())
        self.assertIn(result["headline"] or "", " ".join(text.split()))

    def browse(self, script):
        """Runs web/tests/SCRIPT on the pages in the test's folder, in each browser."""
        for browser in BROWSERS:
            with self.subTest(browser):
                harness.require(browser)
                command = "node", "--test-reporter=tap", WEB / "tests" / script
                framed = "1" if harness.FULL and browser == "chromium" else ""
                result = self.command(*command, env={"BROWSER": browser, "FRAMED": framed}, status=None, timeout=600)
                found = re.findall(r"^(not ok[^\n]*).*?^  error:(.*?)^  \.\.\.$", result.stdout, re.M | re.S)
                failures = [f"{name}:{error}" for name, error in found]
                self.assertEqual(result.returncode, 0, "\n".join(failures) or result.stdout + result.stderr)
                self.assertRegex(result.stdout, r"# pass [1-9]")
