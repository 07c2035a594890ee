# Can a network learn to count cards? See docs/memory.md.
format_version: 1
rules: {variant: reorder}
steps: 1e6
envs: 512
batch_size: 1024
layers: [64]
evaluation_games: 3000
seeds: [0, 1, 2]
grid:
  view, algorithm:
    - [table, ppo]
    - [events, ppo]
    - [events, recurrent_ppo]
    - [memory, ppo]
    - [open, ppo]
