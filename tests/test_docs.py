import functools
import re
import runpy

import pytest
from stable_baselines3 import PPO

import drunkard_training
from tests.tables import DOCS, with_fresh_tables

PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
}
BLOCKS = {
    page.stem: blocks
    for page, text in PAGES.items()
    if (blocks := re.findall(r"```python\n(.*?)```", text, re.DOTALL))
}


@pytest.fixture
def brief_training(monkeypatch):
    """For pages that train for minutes. benchmarks/learners.py measures what they reach."""
    learn = PPO.learn
    monkeypatch.setattr(PPO, "__init__", functools.partialmethod(PPO.__init__, n_steps=64))
    monkeypatch.setattr(PPO, "learn", lambda model, _steps: learn(model, 64))
    evaluate, compare = drunkard_training.evaluate, drunkard_training.compare
    monkeypatch.setattr(drunkard_training, "evaluate", functools.partial(evaluate, games=200))
    monkeypatch.setattr(drunkard_training, "compare", functools.partial(compare, games=200))


def run_as_a_script(blocks, folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "example.py").write_text("\n".join(blocks), encoding="utf-8")
    return runpy.run_path("example.py")


@pytest.mark.parametrize("name", [name for name in BLOCKS if name not in ("README", "tutorial")])
def test_a_pages_code_runs_and_its_own_assertions_hold(name, tmp_path, monkeypatch):
    run_as_a_script(BLOCKS[name], tmp_path, monkeypatch)


def test_the_readmes_code_runs(brief_training, tmp_path, monkeypatch):
    run_as_a_script(BLOCKS["README"], tmp_path, monkeypatch)


def test_every_block_of_the_tutorial_runs_twice(brief_training, tmp_path, monkeypatch):
    twice = [block for block in BLOCKS["tutorial"] for _ in range(2)]
    game = run_as_a_script(twice, tmp_path, monkeypatch)["game"]
    assert (game.seat, game.to_move) == (0, 1)  # The page shows `seat` as "You".


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_tables_are_current_and_links_lead_somewhere(page):
    assert PAGES[page] == with_fresh_tables(PAGES[page])
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        if section:
            titles = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
