# The report in under five minutes. docs/config.md lists every option.
format_version: 1
seed: 0
games: 6000
planner_games: 240
agents:
  - random
  - high
  - low
  - heuristic
  - ppo
  - counter
  - search
  - clairvoyant
  # Add your own, by the path of a policy or as module:callable.
  # - {agent: runs/ppo, name: my policy}
  # - my_module:MyAgent
