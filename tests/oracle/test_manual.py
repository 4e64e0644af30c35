"""The links between the Markdown pages."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """As GitHub makes them, which numbers a heading that is repeated."""
    titles = re.findall("^#+ (.*)", prose_of(page), re.MULTILINE)
    plain = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    return {*plain, *(f"{anchor}-{plain[:i].count(anchor)}" for i, anchor in enumerate(plain) if anchor in plain[:i])}


def links_of(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub("`[^`]*`", "", prose_of(page))):
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    anchors = {page: anchors_of(page) for page in PAGES}
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors.get(file, ()))
    ]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {file for file, _ in links_of(page) if file in PAGES and file not in reached}
    assert len(reached) > 1 and set(PAGES) - set(reached) == set()
