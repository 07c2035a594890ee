# The networks of the agent ppo: one for each rule set, on the default view.
format_version: 2
network: forecast
head_start: [1.5, 0]
batch_size: 8192
gamma: 0.98
gae_lambda: 0.93
ent_coef: 0.004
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
  rules.mode, layers, learning_rate, steps:
    - [last_with_cards, [32], 3e-3, 5e6]
    - [first_out, [16], 1.5e-3, 2.5e6]
