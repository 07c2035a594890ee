# The networks of the agent ppo: one for each rule set, on the default view.
format_version: 2
steps: 8e5
network: forecast
head_start: [2, 0]
layers: [16]
n_steps: 16
batch_size: 4096
learning_rate: 1.5e-3
gamma: 0.97
ent_coef: 0.005
caution: 2
evaluation_games: 500
grid:
  rules.players: [2, 3, 4]
  rules.variant, rules.tie_break:
    - [house, face_down]
    - [tie, face_down]
    - [reorder, face_down]
    - [deck, face_down]
    - [reorder, face_up]
    - [deck, face_up]
  rules.mode: [last_with_cards, first_out]
