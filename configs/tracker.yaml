# The networks of the agent tracker: one for each game of two in which won cards are ordered.
format_version: 2
view: full_memory
envs: 512
network: forecast
layers: [32]
batch_size: 16384
learning_rate: 5e-4  # the head start plays well already, and larger steps spoil it
gamma: 0.97
gae_lambda: 0.95
ent_coef: 0.005
evaluation_games: 500
grid:
  rules.variant, rules.tie_break, rules.mode, head_start, caution, steps:
    - [house, face_down, last_with_cards, [0.25, 8], 5, 1.4e7]
    - [house, face_down, first_out, [0.25, 8], 5, 3e6]
    - [reorder, face_down, last_with_cards, [0.25, 8], 3, 3e6]
    - [reorder, face_down, first_out, [0.25, 8], 4, 2e6]
    - [reorder, face_up, last_with_cards, [0.5, 8], 3, 3e6]
    - [reorder, face_up, first_out, [0.5, 8], 3, 2e6]
