"""Put a finished report into docs/: `python benchmarks/publish.py reports/benchmark_full`."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from drunkard_env import Rules
from drunkard_training.benchmark.folder import RESULTS_FILE, picture_path, read_results
from drunkard_training.benchmark.report.findings import Findings
from drunkard_training.benchmark.report.words import provenance, rule_set_name
from drunkard_training.benchmark.report.writing import markdown, pictures_in

DOCS = Path(__file__).parents[1] / "docs"
_PICTURED = ("Against random play", "Round robin")
_GRIDS = (
    *("Every rule set", "The ladder", "Against the exact optimum", "What the best agents do"),
    "What the deal alone decides",
)


def pages(findings: Findings) -> dict[str, str]:
    """The text of each page that shows the results."""
    opening, *rest = re.split(r"^(?=## )", markdown(findings), flags=re.MULTILINE)
    sections = {section.partition("\n")[0].removeprefix("## "): section for section in rest}
    config = findings.config
    parts = {
        "answer": opening.partition("\n")[2],
        "pictures": "".join(sections[title] for title in _PICTURED),
        "method": (
            f"Each agent played {config['games'] * config['main_factor']:,} games in each main "
            f"rule set, and {config['games']:,} in the others.\nThe agents that plan ahead are "
            f"slow, and played {config['planner_games']:,}.\n"
            + "".join(
                f"`{more['agent']}` played {more['games']:,} in "
                f"“{rule_set_name(Rules(**more['rules']))}”.\n"
                for more in config.get("more_games", ())
            )
            + provenance(findings)
        ),
    }
    page = re.sub(
        r"(<!-- results-(\w+) -->\n).*?(<!-- /results-\2 -->)",
        lambda part: f"{part[1]}{parts[part[2]].strip()}\n\n{part[3]}",
        (DOCS / "results.md").read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    grids = "# Results: the grids\n\n[Results](results.md) has the answer and the method.\n\n"
    grids += "".join(sections[title] for title in _GRIDS).strip() + "\n"
    return {"results.md": page, "results-grids.md": grids}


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
    findings = Findings(read_results(DOCS / RESULTS_FILE))
    for page, text in pages(findings).items():
        (DOCS / page).write_text(text, encoding="utf-8")
        for name, png in pictures_in(text, findings).items():
            picture_path(DOCS, name).write_bytes(png)


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
