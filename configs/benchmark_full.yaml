# The figures of docs/results.md, in about twenty minutes of one core. Then: make publish
format_version: 1
seed: 2
games: 10000
main_factor: 4
planner_games: 600
deal_games: 2e5
exact_factor: 3
round_robin_share: 0.1
# These gaps are under a point, and need more games to show.
more_games:
  - {agent: search, games: 15000}
  - {agent: counter, games: 1e6, rules: {players: 4, variant: reorder, mode: first_out}}
  - {agent: counter, games: 1e6, rules: {players: 4, variant: reorder, mode: first_out, tie_break: face_up}}
