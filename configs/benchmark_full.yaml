# The figures of docs/results.md, in under half an hour.
format_version: 1
seed: 1
games: 40000
planner_games: 3000
deal_games: 1e6
exact_factor: 5
round_robin_share: 0.1
