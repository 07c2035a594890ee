# A first look, in about 15 seconds.
format_version: 2
algorithm: ppo
steps: 3e5
envs: 512
n_steps: 16
batch_size: 1024
evaluation_games: 5000
