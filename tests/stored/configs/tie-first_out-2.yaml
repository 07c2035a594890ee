format_version: 1
algorithm: maskable_ppo
rules: {variant: tie, mode: first_out, players: 2}
steps: 3e6
