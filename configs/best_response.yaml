# How far can an agent be exploited? Name it with --set opponent=...
format_version: 2
view: full_memory
opponent: heuristic
steps: 3e6
envs: 1024
network: forecast
head_start: [0.25, 1]
layers: [64]
n_steps: 16
evaluation_games: 20000
