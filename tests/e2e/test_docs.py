"""Links in the documentation lead somewhere, and the README leads to every page."""
import re
import unittest

from harness import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]


def links(page):
    """Each (file, anchor) that the page links to within the project."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_no_link_is_dead(self):
        self.assertIn((ROOT / "docs/installing.md", "build-systems"), links(ROOT / "docs/tutorial.md"))
        dead = [
            f"{page.name}: {target.name}#{anchor}"
            for page in PAGES
            for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))
        ]
        self.assertEqual(dead, [])

    def test_the_readme_links_every_page(self):
        linked = {target for target, _ in links(ROOT / "README.md")}
        self.assertEqual(set(ROOT.glob("docs/*.md")) - linked, set())

    def test_the_sources_that_pages_name_exist(self):
        pattern = r"`((?:analyzer|base|bench|compiler_rt|gmon|man|packaging|runtime|scripts|tests|web)/[\w./-]*)`"
        named = {path for page in PAGES for path in re.findall(pattern, page.read_text()) if "/CPU/" not in path}
        self.assertIn("analyzer/view/view.h", named)
        self.assertEqual({path for path in named if not (ROOT / path).exists()}, set())
