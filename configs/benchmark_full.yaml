# The figures of docs/results.md, in about a quarter of an hour. Then: make publish
format_version: 1
seed: 1
games: 10000
main_factor: 4
planner_games: 1500
deal_games: 2e5
exact_factor: 3
round_robin_share: 0.1
