format_version: 1
algorithm: dqn
steps: 2e6
envs: 256
n_steps: 3
batch_size: 256
learning_rate: 1e-3
buffer_size: 2e5
