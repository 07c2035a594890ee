format_version: 1
algorithm: maskable_ppo
rules: {variant: house, mode: last_with_cards, players: 2, ranks: 4, suits: 3}
steps: 3e6
shaping: 0
gamma: 1
reward_scale: 5
