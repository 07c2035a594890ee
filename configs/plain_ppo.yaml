# PPO with a plain network and no forecast, in under two minutes.
format_version: 2
algorithm: ppo
rules:
  players: 2
  mode: last_with_cards
view: memory
opponent: random
seed: 0
steps: 4e6
envs: 512
layers: [48]
activation: tanh
n_steps: 64
batch_size: 2048
n_epochs: 2
learning_rate: 4e-3
gamma: 0.94
gae_lambda: 0.95  # high, since a card that is put back is played many picks later
ent_coef: 0.06  # high, since several actions mean the same card
shaping: 60
