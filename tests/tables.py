"""The tables of the docs that come from the code. `python -m tests.tables` rewrites them."""

import json
import re
from pathlib import Path

import yaml

from drunkard_env import Rules, observation_layout
from drunkard_env.layout import FORECAST_TERMS
from drunkard_training.config.benchmark import AgentOptions, BenchmarkConfig
from drunkard_training.config.training import SB3_OPTIONS, TrainingConfig

DOCS = Path(__file__).parents[1] / "docs"


HOW = {
    "random": ("picks any card on offer", "chance"),
    "uniform": ("`action_space.sample()`", "chance"),
    "low": ("always picks its lowest card", "hand-made"),
    "heuristic": ("a [rule of thumb](docs/playing.md)", "hand-made"),
    "ppo": ("a network on `counter`'s forecast", "hand-made, then trained"),
    "counter": ("counts cards", "hand-made, with fitted weights"),
    "tracker": ("follows both decks, card by card", "hand-made, then trained"),
    "search": ("plays out what might happen", "hand-made"),
    "clairvoyant (cheats)": ("sees every card", "hand-made"),
}


def answer():
    yield "agent", "how it plays", "where its skill comes from", "games lost", "95% interval"
    cells = json.loads((DOCS / "results.json").read_text(encoding="utf-8"))["cells"]
    played = {cell["agent"]: cell for cell in cells if Rules(**cell["rules"]) == Rules()}
    for agent, (how, origin) in HOW.items():
        interval = "–".join(f"{100 * end:.1f}" for end in played[agent]["interval"])
        yield agent, how, origin, f"{played[agent]['loser_rate']:.1%}", interval


def forecast_terms():
    yield "term", "what is compared"
    for number, meaning in enumerate(FORECAST_TERMS):
        yield str(number), meaning


def observation(view="memory", skipped=0):
    yield "index", "part", "shape", "meaning"
    for name, part in list(observation_layout(Rules(), view).items())[skipped:]:
        first, last = part.slice.start, part.slice.stop - 1
        index = f"{first}–{last}" if last > first else str(first)
        yield index, f"`{name}`", " × ".join(map(str, part.shape)), part.meaning


def takers(option):
    return [algorithm for algorithm, names in SB3_OPTIONS.items() if option in names]


def options(model):
    yield "option", "default", "meaning"
    for name, field in model.model_fields.items():
        if name == "format_version" or 0 < len(takers(name)) < len(SB3_OPTIONS):
            continue
        default = field.default.changes() if isinstance(field.default, Rules) else field.default
        if name == "agents":
            shown = "the bundled ones"
        elif field.is_required():
            shown = ""
        else:
            shown = f"`{yaml.safe_dump([default], default_flow_style=True).strip()[1:-1]}`"
        yield f"`{name}`", shown, field.description


def algorithms():
    yield "algorithms", "options, with their defaults"
    rows = {}
    for name, field in TrainingConfig.model_fields.items():
        if 0 < len(takers(name)) < len(SB3_OPTIONS):
            rows.setdefault(", ".join(takers(name)), []).append(f"`{name}={field.default}`")
    yield from ((names, ", ".join(defaults)) for names, defaults in rows.items())


TABLES = {
    "answer": answer,
    "observation": observation,
    "events": lambda: observation("events", len(observation_layout(Rules(), "table"))),
    "forecast": lambda: observation("forecast", len(observation_layout(Rules(), "table"))),
    "forecast_terms": forecast_terms,
    "full_memory": lambda: observation("full_memory", len(observation_layout(Rules()))),
    "training": lambda: options(TrainingConfig),
    "algorithms": algorithms,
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
