# The learner mostly meets its own latest copy. This trains the agent self_play.
format_version: 1
opponent: [self, self, self, random]
snapshots: 1
snapshot_steps: 1
sample: true
steps: 1e7
network: forecast
layers: [64]
ent_coef: 0.02
evaluation_games: 20000
