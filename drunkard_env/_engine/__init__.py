"""The compiled game. It is for this project's own packages, and checks no arguments.

To follow a game, read `record.py` (what a game holds), `deal.py`, `play.py` and `decisions.py`.

The rest of `drunkard_env` reaches the engine through `batch.py` and `learner_batch.py`. The other
two packages each have one door: `for_agents.py` and `for_training.py`. Nothing outside the engine
reads a record's fields, but for `tabular/`.
"""
