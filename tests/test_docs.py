import re
import runpy
from pathlib import Path

import pytest

from sentinel.cli.main import sentinel
from sentinel.settings import Settings, variable_name

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_settings_page_lists_exactly_the_settings():
    listed = set(re.findall(r"SENTINEL_\w+", (ROOT / "docs" / "settings.md").read_text()))

    assert listed == set(map(variable_name, Settings.__struct_fields__))


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()

    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def test_the_generated_files_match_the_code():
    generated = runpy.run_path(str(ROOT / "scripts/generate"))["generated_files"]()

    stale = [name for name, text in generated.items() if (ROOT / name).read_text("utf-8") != text]
    assert stale == [], "Run scripts/generate."
    assert all(f"## sentinel {name}" in generated["docs/commands.md"] for name in sentinel.commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
