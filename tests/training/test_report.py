import base64
import csv
import runpy
import shutil
from pathlib import Path

import pytest

from drunkard_training.benchmark.report import findings, writing
from drunkard_training.benchmark.report.results import Results
from drunkard_training.benchmark.report.words import verdict_of
from tests.training.runs import ROOT, read, settings

STORED = ROOT / "tests" / "stored" / "results.json"
SMALL = settings(agents="low", rules="[{}]", games=20)


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr(writing, "draw", lambda blocks: {b.name: b"png" for b in blocks if b.draw})


def test_the_answer_follows_the_results():
    document = read(STORED)
    assert findings.answer(Results(document)).startswith("Yes")
    for cell in document["cells"]:
        cell["verdict"] = "better" if cell["control"] else "inconclusive"
    assert findings.answer(Results(document)).startswith("No strategy in this benchmark")
    *_, orders, warning = findings.overview(Results(document))
    assert warning.startswith("Warning:")
    assert "it was not shown" in orders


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


def test_results_of_format_1_are_drawn_and_never_overwritten(drunkard):
    shutil.copy(STORED, ".")
    assert drunkard("benchmark", "--redraw", "results.json").startswith("Yes")
    with Path("results.csv").open(encoding="utf-8") as table:
        better = [row for row in csv.DictReader(table) if row["verdict"] == "better"]
    assert max(float(row["difference"]) for row in better) < 0
    assert "another --out" in drunkard("benchmark", "--out", ".", *SMALL, fails=True)
    Path("results.json").write_text('{"format_version": 1}')
    assert "not the results of a benchmark" in drunkard("benchmark", "--redraw", ".", fails=True)
    assert "other results" in drunkard("benchmark", "--redraw", STORED, "--out", ".", fails=True)


@pytest.mark.parametrize("name", ["report.html", "report.md", "results.csv", "pictures/deal.png"])
@pytest.mark.parametrize("flags", [SMALL, ["--redraw", STORED]])
def test_other_peoples_files_are_not_replaced(drunkard, name, flags):
    Path("out/pictures").mkdir(parents=True)
    Path("out", name).write_text("mine")
    assert "in the way" in drunkard("benchmark", "--out", "out", *flags, fails=True)
    assert Path("out", name).read_text() == "mine"


def test_a_folder_of_the_first_release_is_used_again(drunkard, no_drawing):
    for folder in ("cells", "pictures"):
        Path(folder).mkdir()
    shutil.copy(STORED, ".")
    Path("pictures/deal.png").write_bytes(b"an old picture")
    Path("pictures/mine.png").write_bytes(b"mine")
    Path("report.html").write_bytes(
        b"<title>Drunkard: does any strategy beat random play?</title>"
        + base64.b64encode(b"an old picture")
    )
    drunkard("benchmark", "--out", ".", *SMALL)
    assert read("results.json")["config"]["games"] == 20
    pictures = {path.stem for path in Path("pictures").iterdir()}
    assert pictures == {"intervals", "round_robin", "mine"}


def test_the_docs_show_the_stored_results():
    pages = runpy.run_path(str(ROOT / "benchmarks" / "publish.py"))["pages"]
    for name, text in pages(Results(read(ROOT / "docs" / "results.json"))).items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text
