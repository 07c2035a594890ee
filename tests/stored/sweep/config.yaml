format_version: 1
algorithm: ppo
rules: {players: 2, mode: last_with_cards, tie_break: face_down, tie_choice: true,
  reorder: trick, put_back: random, face_down_cards: 1, tie_players: all, six_beats_ace: true,
  ranks: 9, suits: 4, max_tricks: 10000}
view: memory
opponent: [random]
seed: 0
steps: 1024
envs: 32
evaluation_games: 100
checkpoint_seconds: 15
layers: [4]
activation: tanh
learning_rate: 0.004
anneal: true
gamma: 0.94
reward_scale: 1.0
shaping: 60.0
n_steps: 16
batch_size: 2048
n_epochs: 2
clip_range: 0.2
gae_lambda: 0.95
ent_coef: 0.06
vf_coef: 0.5
buffer_size: 500000
learning_starts: 50000
gradient_steps: 1
target_update_interval: 20000
exploration_fraction: 0.3
exploration_final_eps: 0.05
snapshots: 8
snapshot_steps: 500000
seeds: [0, 1]
grid: null
