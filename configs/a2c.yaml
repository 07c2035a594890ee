format_version: 1
algorithm: a2c
steps: 4e6
envs: 256
n_steps: 8
