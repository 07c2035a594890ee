"""The tables of the docs that come from the code. `python -m tests.tables` rewrites them."""

import re
from pathlib import Path

import yaml

from drunkard_env import Rules, observation_layout
from drunkard_training.settings.benchmark import BenchmarkConfig, Entry
from drunkard_training.settings.training import SB3_OPTIONS, TrainingConfig

DOCS = Path(__file__).parents[1] / "docs"


def observation():
    yield "index", "part", "shape", "meaning"
    for name, part in observation_layout(Rules()).items():
        first, last = part.slice.start, part.slice.stop - 1
        index = f"{first}–{last}" if last > first else str(first)
        yield index, f"`{name}`", " × ".join(map(str, part.shape)), part.meaning


def options(model):
    yield "option", "default", "meaning"
    for name, field in model.model_fields.items():
        default = field.default.changes() if isinstance(field.default, Rules) else field.default
        if name == "agents":
            default = [entry.agent for entry in default]
        shown = (
            ""
            if field.is_required()
            else yaml.safe_dump([default], default_flow_style=True, width=999).strip()[1:-1]
        )
        users = [algorithm for algorithm, names in SB3_OPTIONS.items() if name in names]
        only = f" ({', '.join(users)})" if 0 < len(users) < len(SB3_OPTIONS) else ""
        yield f"`{name}`", shown and f"`{shown}`", field.description + only


TABLES = {
    "observation": observation,
    "training": lambda: options(TrainingConfig),
    "benchmark": lambda: options(BenchmarkConfig),
    "entry": lambda: options(Entry),
}


def with_fresh_tables(text):
    def table(marked):
        header, *rows = TABLES[marked[1]]()
        lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
        return f"<!-- {marked[1]} -->\n{''.join(lines)}<!-- /{marked[1]} -->"

    return re.sub(r"<!-- (\w+) -->.*?<!-- /\1 -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(with_fresh_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
