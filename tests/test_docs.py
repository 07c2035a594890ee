import re
import runpy

import pytest

from tests.tables import DOCS, with_fresh_tables

PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
}
EXAMPLES = {
    page.stem: "\n".join(blocks)
    for page, text in PAGES.items()
    if (blocks := re.findall(r"```python\n(.*?)```", text, re.DOTALL))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_pages_code_runs_and_its_own_assertions_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(EXAMPLES[name], encoding="utf-8")
    runpy.run_path("example.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_tables_are_current_and_links_lead_somewhere(page):
    assert PAGES[page] == with_fresh_tables(PAGES[page])
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        if section:
            titles = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
