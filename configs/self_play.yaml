# The agent self_play: the learner meets a league of its past selves and of bundled agents.
format_version: 2
view: full_memory
opponent: [self, self, self, self, self, self, bundled:tracker, bundled:tracker, bundled:counter]
snapshots: 3
snapshot_steps: 2e5
sample: true
steps: 1e7
envs: 2048
network: forecast
head_start: [0.25, 1]
layers: [64]
n_steps: 16
batch_size: 4096
ent_coef: 0.02  # picks that vary are harder to foresee
evaluation_games: 2000
