# A sweep: three seeds for each of two learning rates.
format_version: 2
algorithm: ppo
steps: 1e6
network: forecast
layers: [64]
evaluation_games: 20000
seeds: [0, 1, 2]
grid:
  learning_rate: [1e-3, 3e-3]
