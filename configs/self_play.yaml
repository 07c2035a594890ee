# The learner meets its own latest copy. This trains the agent self_play.
format_version: 1
opponent: self
snapshots: 1
snapshot_steps: 1
sample: true
steps: 3e7
network: forecast
layers: [64]
batch_size: 4096
ent_coef: 0.03  # picks that vary are harder to foresee
evaluation_games: 20000
