# The networks of the agent tracker: one for each game of two in which won cards are ordered.
format_version: 1
view: full_memory
steps: 4e6
envs: 512
network: forecast
head_start: 0.5
layers: [64]
n_steps: 16
batch_size: 4096
learning_rate: 2e-3
gamma: 0.97
ent_coef: 0.005
caution: 3
evaluation_games: 2000
grid:
  rules.variant, rules.tie_break: [[house, face_down], [reorder, face_down], [reorder, face_up]]
  rules.mode: [last_with_cards, first_out]
