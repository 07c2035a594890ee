import csv
import html
import json
import re
import runpy
import shutil
from pathlib import Path

import pytest

from drunkard_training.benchmark.report import figures
from drunkard_training.benchmark.report.findings import Findings
from drunkard_training.benchmark.report.words import verdict_of
from drunkard_training.benchmark.report.writing import markdown
from drunkard_training.plotting import literal, short_names
from tests.training.runs import ROOT, read, settings

STORED = ROOT / "tests" / "stored" / "results.json"
SMALL = settings(agents="low", rules="[{}]", games=20)


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr(figures, "draw", lambda findings, name: b"png")


def test_the_answer_follows_the_results():
    document = read(STORED)
    report = markdown(Findings(document))
    assert "Yes, a strategy" in report
    assert not re.search("Warning:|it was not shown", report)
    for cell in document["cells"]:
        cell["verdict"] = "better" if cell["control"] else "inconclusive"
    report = markdown(Findings(document))
    assert "No strategy in this benchmark" in report
    assert "- Warning:" in report
    assert "it was not shown" in report


def with_own_agent(name):
    """The published results for two players, with `counter` as the user's agent."""
    text = (ROOT / "docs" / "results.json").read_text(encoding="utf-8")
    document = json.loads(text.replace('"counter"', json.dumps(name)))
    next(each for each in document["agents"] if each["name"] == name).update(own=True)
    document["cells"] = [cell for cell in document["cells"] if "players" not in cell["rules"]]
    return document


def fail(document, name, **why):
    """Make the agent fail in its last cell."""
    cell = next(cell for cell in reversed(document["cells"]) if cell["agent"] == name)
    kept = {key: cell[key] for key in ("agent", "rules", "control")}
    cell.clear()
    cell.update(kept, **why)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"<b>*a* _b_ `c` [d](e) ![f](g) &lt; \| $h$ ~~i~~ http://j.k \\", None),
        ("1. Ann\u3000Li\xa0", None),
        ("a\x1b[2K\u202eb\r\0\n## c", r"a\x1b[2K\u202eb\r\x00"),
    ],
)
def test_users_text_stays_text(drunkard, no_drawing, text, shown):
    def redrawn(text):
        document = with_own_agent(text)
        fail(document, text, not_played=text, failure={"place": text, "cause": text})
        Path("results.json").write_text(json.dumps(document))
        printed = drunkard("benchmark", "--redraw", ".")
        files = ("report.html", "report.md", "results.csv")
        return printed, *(Path(name).read_bytes().decode() for name in files)

    plain_page = redrawn("PLAIN")[1]
    printed, page, report, table = redrawn(text)
    assert re.findall("<.*?>", page) == re.findall("<.*?>", plain_page)
    assert html.unescape(page).count(shown or text) == plain_page.count("PLAIN")
    assert printed.count(shown or text) == 3
    assert (shown or text) in table
    assert re.sub("[\n\u3000\xa0\ufeff]", "", "".join([printed, page, report, table])).isprintable()


def test_a_label_in_a_picture_is_plain_text():
    assert literal("$a\x1b\u202e") == r"\$a\x1b\u202e"


def test_a_label_names_the_student_and_not_the_folder_above():
    names = ["class/anna/agent.py", "class/ben.py (cheats)", "a/x/Agent.py", "b/x/agent.py", "1/2"]
    assert list(short_names(names).values()) == ["anna", "ben.py (cheats)", *names[2:]]


@pytest.mark.parametrize(
    ("why", "told"),
    [
        ({"not_played": "it failed: the agent a failed in a.py, line 3: E: x"}, " in a.py, line 3"),
        ({"not_played": "it failed: the agent a failed: E: x"}, ""),
        ({"not_played": "it failed: E: x"}, ""),
        ({"not_played": "it failed: no", "failure": {"place": None, "cause": "E: x"}}, ""),
        ({"not_played": "no", "failure": {"place": "b, line 1", "cause": "E: x"}}, " in b, line 1"),
    ],
)
def test_failures_of_old_and_new_results_are_told(why, told):
    document = with_own_agent("a")
    fail(document, "a", **why)
    assert f"Under other rules it failed{told}: E: x\n" in markdown(Findings(document))


def test_the_notes_of_stored_results_are_told():
    document = read(STORED)
    document["agents"][1]["assumed"] = ["It sees the memory view."]
    assert "\n- It sees the memory view.\n" in markdown(Findings(document))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"interval": [0.47, 0.49], "fair_rate": 0.5}, "the interval alone says better"),
        ({"interval": [0.01, 0.03]}, "the interval alone says worse"),
        ({"interval": [-0.01, 0.03]}, "a gap under 4.0 points"),
    ],
)
def test_an_inconclusive_row_says_why(row, reason):
    assert reason in verdict_of(row | {"verdict": "inconclusive", "smallest_edge": 0.04})


def test_results_of_format_1_are_drawn(drunkard):
    shutil.copy(STORED, ".")
    assert drunkard("benchmark", "--redraw", "results.json").startswith("Yes")
    with Path("results.csv").open(encoding="utf-8") as table:
        better = [row for row in csv.DictReader(table) if row["verdict"] == "better"]
    assert max(float(row["difference"]) for row in better) < 0
    Path("results.json").write_text('{"format_version": 1}')
    assert "not the results of a benchmark" in drunkard("benchmark", "--redraw", ".", fails=True)


@pytest.mark.parametrize("name", ["report.html", "report.md", "results.csv", "pictures/deal.png"])
@pytest.mark.parametrize("flags", [SMALL, ["--redraw", STORED]])
def test_other_peoples_files_are_not_replaced(drunkard, name, flags):
    Path("out/pictures").mkdir(parents=True)
    Path("out", name).write_text("mine")
    assert "in the way" in drunkard("benchmark", "--out", "out", *flags, fails=True)
    assert Path("out", name).read_text() == "mine"


def test_a_new_report_keeps_the_one_that_it_replaces(drunkard, no_drawing):
    Path("pictures").mkdir()
    shutil.copy(STORED, ".")
    for name in ("pictures/deal.png", "pictures/mine.png", "report.md"):
        Path(name).write_text("mine")
    drunkard("benchmark", "--out", ".", *SMALL)
    (kept,) = Path("replaced").iterdir()
    assert (kept / "results.json").read_bytes() == STORED.read_bytes()
    assert (kept / "report.md").read_text() == (kept / "pictures/deal.png").read_text() == "mine"
    assert read("results.json")["config"]["games"] == 20
    pictures = {path.stem for path in Path("pictures").iterdir()}
    assert pictures == {"intervals", "round_robin", "mine"}


def test_the_docs_show_the_stored_results():
    pages = runpy.run_path(str(ROOT / "benchmarks" / "publish.py"))["pages"]
    for name, text in pages(Findings(read(ROOT / "docs" / "results.json"))).items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text
