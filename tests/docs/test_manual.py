"""The manual's generated tables are current, and its links lead somewhere."""

import re
from dataclasses import replace

import mixexp
from mixexp.data.findings import FINDINGS, FIXES
from scripts import manual

ROOT = manual.DOCS.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(manual.DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if not re.match("[a-z]+:", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_the_generated_tables_are_up_to_date():
    texts = [page.read_text("utf-8") for page in PAGES]
    assert {found[2] for text in texts for found in manual.REGION.finditer(text)} == {
        *manual.TABLES
    }
    for text in texts:
        assert manual.refreshed(text) == text, "Run python -m scripts.manual"


def test_a_new_option_reaches_the_manual(monkeypatch):
    options = mixexp.options()
    options["taper"] = replace(options["gates"], name="taper")
    monkeypatch.setattr(mixexp, "options", lambda: options)
    assert "`taper`, `TAPER`" in manual.refreshed((manual.DOCS / "options.md").read_text("utf-8"))


def test_every_link_and_anchor_exists():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links(ROOT / "README.md")}
    assert not set(manual.DOCS.glob("*.md")) - listed


def test_every_page_that_the_source_names_exists():
    sources = [
        path for part in ("mixexp", "ui", "scripts") for path in ROOT.glob(f"{part}/**/*.py")
    ]
    text = "".join(path.read_text("utf-8") for path in sources)
    assert not [name for name in re.findall(r"docs/[\w-]+\.md", text) if not (ROOT / name).exists()]


def test_every_finding_and_remedy_is_named():
    text = "".join(map(prose, manual.DOCS.glob("*.md")))
    assert not [name for name in (*FINDINGS, *FIXES) if f"`{name}`" not in text]
