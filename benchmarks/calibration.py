"""Set the review's costs beside measured gaps in loser rate, and write both into the package.

    python benchmarks/calibration.py  # about 25 minutes on one core

It prints the table of docs/review.md. The review reads the file, to say where it is far off.
"""

import itertools
import json
from collections.abc import Iterator
from typing import get_args

from drunkard_env import Mode, Rules
from drunkard_training import evaluate, review
from drunkard_training.reviewing.calibration import CALIBRATION_FILE, Trial
from drunkard_training.reviewing.picks import REFERENCE

SEED = 2101
"""Nothing was tuned on these deals."""
AGENTS = ("counter", "heuristic", "low")
REVIEWED, REVIEWED_IN_DEFAULT_GAME = 600, 4000
MEASURED, MEASURED_IN_DEFAULT_GAME = 20_000, 100_000


def trials_under(variant: str, mode: str, players: int) -> Iterator[Trial]:
    rules = Rules.from_options({"variant": variant, "mode": mode, "players": players})
    reviewed = REVIEWED_IN_DEFAULT_GAME if rules == Rules() else REVIEWED
    measured = MEASURED_IN_DEFAULT_GAME if rules == Rules() else MEASURED
    reference = evaluate(REFERENCE, rules, measured, SEED).outcomes.loser_share
    for agent in AGENTS:
        gaps = evaluate(agent, rules, measured, SEED).outcomes.loser_share - reference
        if not gaps.any():  # Here this agent is the reference.
            continue
        found = review(agent, rules, reviewed, SEED)
        cost = found.cost, found.interval[1] - found.cost
        gap = gaps.mean(), 1.96 * gaps.std() / measured**0.5
        yield Trial(variant, mode, players, agent, *(round(float(x), 4) for x in (*cost, *gap)))


def main() -> None:
    print("| variant | mode | players | agent | cost | measured gap | close |")
    print("| --- | --- | ---: | --- | ---: | ---: | --- |")
    variants, rows = ("house", "tie", "reorder", "deck"), []
    for players, variant, mode in itertools.product((2, 3), variants, get_args(Mode)):
        for trial in trials_under(variant, mode, players):
            rows.append(json.dumps(trial))
            print(
                f"| `{variant}` | `{mode}` | {players} | `{trial.agent}` "
                f"| {100 * trial.cost:.1f} ± {100 * trial.cost_margin:.1f} "
                f"| {100 * trial.gap:.1f} ± {100 * trial.gap_margin:.1f} "
                f"| {'yes' if trial.miss <= 1 else '**no**'} |",
                flush=True,
            )
        CALIBRATION_FILE.write_text("[\n" + ",\n".join(rows) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
