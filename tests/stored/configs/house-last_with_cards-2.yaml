format_version: 1
algorithm: maskable_ppo
rules: {variant: house, mode: last_with_cards, players: 2}
steps: 3.2e7
n_steps: 48
batch_size: 4096
