# PPO that is told which ranks are on offer.
format_version: 2
algorithm: maskable_ppo
steps: 6e6
