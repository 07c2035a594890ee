# The networks of the agent tracker: one for each game of two in which won cards are ordered.
format_version: 2
view: full_memory
envs: 512
network: forecast
layers: [64]
n_steps: 16
batch_size: 4096
gamma: 0.97
ent_coef: 0.005
caution: 3
evaluation_games: 500
grid:
  rules.variant, rules.tie_break, rules.mode, head_start, learning_rate, steps:
    - [house, face_down, last_with_cards, [0.5, 2], 2e-3, 8e6]
    - [house, face_down, first_out, [0.5, 2], 2e-3, 2e6]
    - [reorder, face_down, last_with_cards, [0.25, 8], 5e-4, 1e6]
    - [reorder, face_down, first_out, [0.5, 2], 2e-3, 2e6]
    - [reorder, face_up, last_with_cards, [0.25, 1], 3e-3, 3e6]
    - [reorder, face_up, first_out, [0.5, 2], 2e-3, 1e6]
