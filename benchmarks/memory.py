"""The learners of docs/memory.md, and their picture. It trains memory.yaml, or goes on with it.

python benchmarks/memory.py [FOLDER]
"""

import sys
from pathlib import Path

from drunkard_training import Sweep, train
from drunkard_training.plotting import COLOURS, new_figure, percent_axis, picture_bytes

PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "memory.png"
LABELS = ("table", "events", "events\nand LSTM", "events\nand ranks", "memory", "open\n(cheats)")


def main(folder: str = "runs/memory") -> None:
    """Train the sweep in this folder, print its table and draw the picture."""
    sweep = train("memory.yaml", out=folder)
    if not isinstance(sweep, Sweep) or sweep.failed:
        sys.exit(str(sweep))
    print(sweep)
    figure, (panel,) = new_figure(3.2)
    for place, setting in enumerate(sweep.settings):
        rates = setting["loser_rates"]
        mean = setting["loser_rate"]
        assert mean is not None  # No run has failed.
        panel.bar(place, mean, 0.6, color=COLOURS[5])
        panel.plot([place - 0.15, place, place + 0.15], rates, "k.")
        panel.text(place, 0.02, f"{mean:.1%}", ha="center")
    panel.axhline(0.5, color="0.3", linestyle="--", linewidth=1, label="fair rate")
    panel.set_xticks(range(len(LABELS)), LABELS)
    panel.legend(frameon=False)
    percent_axis(panel, "loser rate (dots: seeds)")
    PICTURE.write_bytes(picture_bytes(figure))


if __name__ == "__main__":
    main(*sys.argv[1:])
