# The report in under five minutes. docs/config.md lists every option.
format_version: 1
seed: 0
games: 2000
main_factor: 3
planner_games: 240
exact_factor: 5
agents:
  - bundled:random
  - bundled:uniform
  - bundled:high
  - bundled:low
  - bundled:heuristic
  - bundled:self_play
  - bundled:ppo
  - bundled:counter
  - bundled:tracker
  - bundled:search
  - bundled:clairvoyant
  # Add your own, by a path, as module:name, or by a pattern.
  # - {agent: runs/ppo, name: my policy}
  # - my_module:MyAgent
  # - submissions/*.py
