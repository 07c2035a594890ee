format_version: 1
algorithm: maskable_ppo
rules: {variant: reorder, mode: first_out, players: 2}
steps: 7e6
