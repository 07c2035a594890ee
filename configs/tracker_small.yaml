# More networks of the agent tracker, for the manual's small decks. Their games end in a few tricks,
# so the result counts for more than the shaped reward.
format_version: 2
view: full_memory
envs: 512
network: forecast
head_start: [0.1, 1]
layers: [16]
n_steps: 16
learning_rate: 1e-2
gamma: 1
gae_lambda: 0.8
shaping: 3
reward_scale: 2
evaluation_games: 500
grid:
  rules.ranks, rules.suits, steps: [[4, 3, 1.5e6], [3, 2, 5e5]]
  rules.mode: [last_with_cards, first_out]
