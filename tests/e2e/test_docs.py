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

    def test_the_manual_stays_short(self):
        texts = [page.read_text() for page in ROOT.glob("docs/*.md")]
        self.assertLessEqual(len(texts), 16)
        self.assertLessEqual(sum(len(text.split()) for text in texts), 18_000)

    def test_each_page_opens_with_a_command(self):
        self.assertEqual([page.name for page in ROOT.glob("docs/*.md") if not re.match(r"# .*\n\n    \$ ", page.read_text())], [])

    def test_the_sources_that_pages_name_exist(self):
        pattern = r"`((?:analyzer|base|bench|compiler_rt|gmon|man|packaging|runtime|scripts|tests|web)/[\w./-]*)`"
        named = {path for page in PAGES for path in re.findall(pattern, page.read_text()) if "/CPU/" not in path}
        self.assertIn("analyzer/view/view.h", named)
        self.assertEqual({path for path in named if not (ROOT / path).exists()}, set())

    def test_the_pages_that_sources_name_exist(self):
        sources = [path for folder in ("analyzer", "base", "compiler_rt", "gmon", "runtime")
                   for path in (ROOT / folder).rglob("*.[ch]")]
        named = {page for path in sources for page in re.findall(r"docs/[\w-]+\.md|man/[\w-]+\.\d", path.read_text())}
        self.assertIn("man/hprof.7", named)
        self.assertEqual({page for page in named if not (ROOT / page).exists()}, set())
