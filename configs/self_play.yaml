# The learner meets its own latest copy, and never random play. This trains the agent self_play.
format_version: 1
opponent: self
snapshots: 1
snapshot_steps: 1
sample: true
steps: 1e7
envs: 2048
network: forecast
layers: [64]
ent_coef: 0.015
