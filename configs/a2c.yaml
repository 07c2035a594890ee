format_version: 2
algorithm: a2c
steps: 2e6
network: forecast
layers: [64]
envs: 256
n_steps: 8
