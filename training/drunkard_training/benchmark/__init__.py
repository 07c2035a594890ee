"""The benchmark: its plan, its games and its statistics. `report` shows the results."""
