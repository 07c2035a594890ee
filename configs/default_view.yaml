# As ppo.yaml, but for longer and on the default view of gym.make("Drunkard-v0"), which knows less.
format_version: 2
algorithm: ppo
rules:
  players: 2
  mode: last_with_cards
view: memory
opponent: random
seed: 0
steps: 3e6
envs: 1024
network: forecast  # scores each rank on offer, and is given the counter's hand-made terms for it
layers: [64]
n_steps: 32
batch_size: 2048
n_epochs: 1
learning_rate: 3e-3
gamma: 0.96
ent_coef: 0.01
shaping: 20
evaluation_games: 20000
