"""How far a review can be trusted. `benchmarks/calibration.py` measures that, into a file."""

import json
from pathlib import Path
from typing import NamedTuple

from drunkard_env import Rules
from drunkard_training.reviewing.picks import REFERENCE, points

CALIBRATION_FILE = Path(__file__).with_name("calibration.json")
ASSUMPTION = (
    f"Costs are estimates beside {REFERENCE}'s picks, for random opponents and good play "
    "afterwards; evaluate is the measurement."
)


class Trial(NamedTuple):
    """An agent's cost by the review and its measured gap to the reference, each ± its margin."""

    variant: str
    mode: str
    players: int
    agent: str
    cost: float
    cost_margin: float
    gap: float
    gap_margin: float

    @property
    def rules(self) -> Rules:
        return Rules.from_options(dict(zip(self._fields[:3], self, strict=False)))

    @property
    def miss(self) -> float:
        """Over 1, the cost is off by more than a quarter of the gap and by more than a point."""
        return abs(self.cost - self.gap) / max(abs(self.gap) / 4, 0.01)


def trials() -> list[Trial]:
    return [Trial(*row) for row in json.loads(CALIBRATION_FILE.read_text(encoding="utf-8"))]


def caveats(rules: Rules) -> list[str]:
    here = [trial for trial in trials() if trial.rules.plays_like(rules)]
    if not here:
        return ["Under these rules the costs were never checked, and may be far off."]
    worst = max(here, key=lambda trial: trial.miss)
    if worst.miss <= 1:
        return []
    return [
        f"Under these rules the costs may be far off: {worst.agent} was priced at "
        f"{points(worst.cost)} ± {points(worst.cost_margin)} points, where the measured gap is "
        f"{points(worst.gap)} ± {points(worst.gap_margin)}."
    ]
