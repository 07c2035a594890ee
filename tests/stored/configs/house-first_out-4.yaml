format_version: 1
algorithm: maskable_ppo
rules: {variant: house, mode: first_out, players: 4}
steps: 3e6
