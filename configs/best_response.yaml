# How far can an agent be exploited? Name it with --set opponent=...
format_version: 1
algorithm: maskable_ppo
opponent: heuristic
steps: 8e6
evaluation_games: 20000
