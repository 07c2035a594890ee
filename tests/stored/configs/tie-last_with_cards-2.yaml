format_version: 1
algorithm: maskable_ppo
rules: {variant: tie, mode: last_with_cards, players: 2}
steps: 3e6
