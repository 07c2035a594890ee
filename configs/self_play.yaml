# The learner meets frozen copies of itself, and never random play.
format_version: 1
algorithm: maskable_ppo
opponent: self
snapshots: 4
snapshot_steps: 2.5e5
steps: 6e6
