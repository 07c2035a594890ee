# Can a network learn to count cards? See docs/memory.md.
format_version: 2
rules: {variant: reorder}
steps: 6e6
envs: 512
batch_size: 1024
layers: [64]
ent_coef: 0.002
evaluation_games: 10000
seeds: [0, 1, 2]
grid:
  view, algorithm, network:
    - [table, ppo, plain]
    - [events, ppo, plain]
    - [events, recurrent_ppo, plain]
    - [events, ppo, ranks]
    - [memory, ppo, plain]
    - [open, ppo, plain]
