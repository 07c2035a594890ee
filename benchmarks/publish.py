"""Put a finished report into docs/: `python benchmarks/publish.py reports/benchmark_full`."""

import json
import re
import sys
from pathlib import Path

from drunkard_env import Rules
from drunkard_training.benchmark.folder import RESULTS_FILE, Document, picture_path, read_results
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
    parts = {
        "answer": opening.partition("\n")[2],
        "pictures": "".join(sections[title] for title in _PICTURED),
        "method": _method(findings),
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


def _method(findings: Findings) -> str:
    config = findings.config
    lines = [
        f"Each agent played {config['games'] * config['main_factor']:,} games in each main "
        f"rule set, and {config['games']:,} in the others.",
        f"The agents that plan ahead are slow, and played {config['planner_games']:,}.",
    ]
    for more in config.get("more_games", ()):
        rule_set = rule_set_name(Rules(**more["rules"]))
        lines.append(f"`{more['agent']}` played {more['games']:,} in “{rule_set}”.")
    return "\n".join([*lines, provenance(findings)])


def _shortened(value: object, key: str = "") -> object:
    """With six digits, and only the rules that differ from the defaults."""
    if key == "rules" and isinstance(value, dict):
        return Rules(**value).changes()
    if isinstance(value, dict):
        return {name: _shortened(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_shortened(inner) for inner in value]
    if isinstance(value, float):
        return float(f"{value:.6g}")
    return value


def _compact(document: Document) -> str:
    """JSON with one row a line."""
    text = json.dumps(_shortened(document), separators=(",", ":"), ensure_ascii=False)
    return text.replace('{"agent"', '\n{"agent"').replace('{"rules"', '\n{"rules"') + "\n"


def publish(report: Path) -> None:
    """Copy a report's results into docs/, and draw the pages and pictures from that copy."""
    document = read_results(report / RESULTS_FILE)
    (DOCS / RESULTS_FILE).write_text(_compact(document), encoding="utf-8")
    findings = Findings(read_results(DOCS / RESULTS_FILE))
    for page, text in pages(findings).items():
        (DOCS / page).write_text(text, encoding="utf-8")
        for name, png in pictures_in(text, findings).items():
            picture_path(DOCS, name).write_bytes(png)


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
