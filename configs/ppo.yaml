# PPO on Drunkard-v0, in under a minute. docs/config.md lists every option.
format_version: 2
algorithm: ppo
rules:
  players: 2
  mode: last_with_cards
view: full_memory  # its model needs gym.make("Drunkard-v0", view="full_memory")
opponent: random
seed: 0
steps: 1.2e5
envs: 256
network: forecast  # scores each rank on offer, and is given hand-made forecasts for it
layers: [64]
n_steps: 16
batch_size: 512
n_epochs: 2
learning_rate: 3e-3
gamma: 0.96
ent_coef: 0.01
shaping: 20
caution: 2
evaluation_games: 20000
