"""A whole PPO loop on the vector env, and a verdict on what it has learned.

python examples/ppo.py [UPDATES]
"""

import sys

import gymnasium as gym
import torch
from torch import nn

from drunkard_training import evaluate

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 80
ENVS = 256  # games at once
STEPS = 64  # in each game, before each update
EPOCHS = 2  # passes over those steps
BATCH = 2048  # steps in each gradient step
GAMMA = 0.995  # the discount
LAMBDA = 0.9  # how far an advantage looks ahead
CLIP = 0.2  # how far an update may move an action's probability
ENTROPY = 0.01  # the reward for keeping the choice open

torch.manual_seed(0)
torch.set_num_threads(1)  # The network is too small to gain from more.
# With SAME_STEP a game's last step returns the next game's first observation.
envs = gym.make_vec(
    "drunkard_env:Drunkard-v0", ENVS, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP
)
inputs = envs.single_observation_space.shape[0]
ranks = int(envs.single_action_space.n)
network = nn.Sequential(
    nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, ranks + 1)
)
optimizer = torch.optim.Adam(network.parameters(), 2e-3)


def forward(observations, masks):
    """The chance of each rank on offer, and the value."""
    outputs = network(observations)
    logits = outputs[..., :-1].masked_fill(masks == 0, -1e9)
    return torch.distributions.Categorical(logits=logits, validate_args=False), outputs[..., -1]


@torch.no_grad()
def collect(observation, info):
    """Play STEPS steps in each game. The one after them only gives a last value."""
    steps = []
    advantages = []
    advantage = 0
    for step in range(STEPS + 1):
        seen = torch.as_tensor(observation), torch.as_tensor(info["action_mask"])
        choice, value = forward(*seen)
        if step < STEPS:
            action = choice.sample()
            observation, reward, terminated, _, info = envs.step(action.numpy())
            ends = torch.as_tensor(reward).float(), torch.as_tensor(terminated)
            steps.append((*seen, action, choice.log_prob(action), value, *ends))
    *columns, values, rewards, over = map(torch.stack, zip(*steps, strict=True))
    for step in reversed(range(STEPS)):
        future = GAMMA * ~over[step] * (value + LAMBDA * advantage)
        advantage = rewards[step] + future - values[step]
        value = values[step]
        advantages.insert(0, advantage)
    columns += [torch.stack(advantages), torch.stack(advantages) + values]
    return [column.flatten(0, 1) for column in columns], rewards[over], observation, info


def learn(observations, masks, actions, old_log_probs, advantages, returns):
    """One gradient step on PPO's clipped loss, for one batch."""
    choice, values = forward(observations, masks)
    ratios = (choice.log_prob(actions) - old_log_probs).exp()
    advantages = (advantages - advantages.mean()) / advantages.std()
    gains = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
    loss = (values - returns).square().mean() - gains.mean() - ENTROPY * choice.entropy().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


observation, info = envs.reset(seed=0)
for update in range(1, UPDATES + 1):
    columns, last_rewards, observation, info = collect(observation, info)
    for _ in range(EPOCHS):
        for rows in torch.randperm(ENVS * STEPS).split(BATCH):
            learn(*(column[rows] for column in columns))
    if update % 10 == 0:
        print(f"{update * ENVS * STEPS:>9,} steps: loses {(1 - last_rewards.mean()) / 2:.0%}")


@torch.no_grad()
def policy(observation, info):
    """The trained network as an agent: it takes its likeliest pick."""
    choice, _ = forward(torch.as_tensor(observation), torch.as_tensor(info["action_mask"]))
    return int(choice.mode)


result = evaluate(policy, games=min(10 * UPDATES, 1000))
print(result)
