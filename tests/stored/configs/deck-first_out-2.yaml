format_version: 1
algorithm: maskable_ppo
rules: {variant: deck, mode: first_out, players: 2}
steps: 7e6
gamma: 0.98
gae_lambda: 0.95
