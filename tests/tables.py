"""The tables of the docs that come from the code. `python -m tests.tables` rewrites them."""

import json
import re
from pathlib import Path

import yaml

from drunkard_env import Rules, observation_layout
from drunkard_training.config.benchmark import AgentOptions, BenchmarkConfig
from drunkard_training.config.training import SB3_OPTIONS, TrainingConfig

DOCS = Path(__file__).parents[1] / "docs"


HOW = {
    "random": "picks any card on offer",
    "uniform": "`action_space.sample()`",
    "low": "always picks its lowest card",
    "heuristic": "a [rule of thumb](docs/playing.md)",
    "ppo": "a trained network",
    "counter": "counts cards",
    "tracker": "follows both decks, card by card",
    "search": "plays out what might happen",
    "clairvoyant (cheats)": "sees every card",
}


def answer():
    yield "agent", "how it plays", "games lost", "95% interval"
    cells = json.loads((DOCS / "results.json").read_text(encoding="utf-8"))["cells"]
    played = {cell["agent"]: cell for cell in cells if Rules(**cell["rules"]) == Rules()}
    for agent, how in HOW.items():
        interval = "–".join(f"{100 * end:.1f}" for end in played[agent]["interval"])
        yield agent, how, f"{played[agent]['loser_rate']:.1%}", interval


def observation(view="memory", skipped=0):
    yield "index", "part", "shape", "meaning"
    for name, part in list(observation_layout(Rules(), view).items())[skipped:]:
        first, last = part.slice.start, part.slice.stop - 1
        index = f"{first}–{last}" if last > first else str(first)
        yield index, f"`{name}`", " × ".join(map(str, part.shape)), part.meaning


def options(model):
    yield "option", "default", "meaning"
    for name, field in model.model_fields.items():
        default = field.default.changes() if isinstance(field.default, Rules) else field.default
        if name == "agents":
            default = [entry.shown_name for entry in default]
        shown = (
            ""
            if field.is_required()
            else yaml.safe_dump([default], default_flow_style=True, width=999).strip()[1:-1]
        )
        users = [algorithm for algorithm, names in SB3_OPTIONS.items() if name in names]
        only = f" ({', '.join(users)})" if 0 < len(users) < len(SB3_OPTIONS) else ""
        yield f"`{name}`", shown and f"`{shown}`", field.description + only


TABLES = {
    "answer": answer,
    "observation": observation,
    "events": lambda: observation("events", len(observation_layout(Rules(), "table"))),
    "training": lambda: options(TrainingConfig),
    "benchmark": lambda: options(BenchmarkConfig),
    "entry": lambda: options(AgentOptions),
}


def with_fresh_tables(text):
    def table(marked):
        header, *rows = TABLES[marked[1]]()
        lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
        return f"<!-- {marked[1]} -->\n{''.join(lines)}<!-- /{marked[1]} -->"

    return re.sub(r"<!-- (\w+) -->.*?<!-- /\1 -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        page.write_text(with_fresh_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
