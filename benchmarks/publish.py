"""Put a finished report into docs/: `python benchmarks/publish.py reports/benchmark_full`."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from drunkard_env import Rules
from drunkard_training.benchmark.folder import RESULTS_FILE, picture_path, read_results
from drunkard_training.benchmark.report.findings import provenance
from drunkard_training.benchmark.report.outline import Block, outline
from drunkard_training.benchmark.report.results import Results
from drunkard_training.benchmark.report.writing import draw, markdown

DOCS = Path(__file__).parents[1] / "docs"
_PICTURED = ("against_random", "round_robin")
_GRIDS = ("every_rule_set", "ladder", "exact", "habits", "deal")


def pages(results: Results) -> dict[str, str]:
    """The text of each page that shows the results."""
    sections = outline(results)

    def joined(names: tuple[str, ...]) -> str:
        return markdown(block for name in names for block in sections[name])

    config = results.config
    games = (
        f"Each agent played {config['games'] * config['main_factor']:,} games in each main rule "
        f"set and {config['games']:,} in the others, and the planners {config['planner_games']:,}. "
    )
    parts = {
        "answer": joined(("opening",)),
        "pictures": joined(_PICTURED),
        "method": markdown([Block("text", games + provenance(results))]),
    }
    page = re.sub(
        r"(<!-- results-(\w+) -->\n).*?(<!-- /results-\2 -->)",
        lambda part: f"{part[1]}{parts[part[2]].strip()}\n\n{part[3]}",
        (DOCS / "results.md").read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    grids = "# Results: the grids\n\n[Results](results.md) has the answer and the method.\n"
    return {"results.md": page, "results-grids.md": grids + joined(_GRIDS)}


def _compact(document: dict[str, Any]) -> str:
    """One row a line, with six digits and only the rules that differ from the defaults."""

    def short(value: Any, name: str = "") -> Any:
        if name == "rules" and isinstance(value, dict):
            return Rules(**value).changes()
        if isinstance(value, dict):
            return {key: short(inner, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [short(inner) for inner in value]
        return float(f"{value:.6g}") if isinstance(value, float) else value

    text = json.dumps(short(document), separators=(",", ":"), ensure_ascii=False)
    return text.replace('{"agent"', '\n{"agent"').replace('{"rules"', '\n{"rules"') + "\n"


def publish(report: Path) -> None:
    document = read_results(report / RESULTS_FILE)
    (DOCS / RESULTS_FILE).write_text(_compact(document), encoding="utf-8")
    results = Results(read_results(DOCS / RESULTS_FILE))
    for name, text in pages(results).items():
        (DOCS / name).write_text(text, encoding="utf-8")
    sections = outline(results)
    for name, png in draw(block for part in _PICTURED + _GRIDS for block in sections[part]).items():
        picture_path(DOCS, name).write_bytes(png)


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
