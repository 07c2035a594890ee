format_version: 1
algorithm: maskable_ppo
rules: {variant: house, mode: last_with_cards, players: 4}
steps: 7e6
