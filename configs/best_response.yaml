# How far can an agent be exploited? Name it with --set opponent=...
format_version: 1
opponent: heuristic
steps: 6e6
envs: 2048
network: forecast
layers: [64]
evaluation_games: 20000
