"""Fit the networks of `tracker`, and write them into the agents' package.

    python fitting/fit_tracker.py [MODE ...]  # by default both

The counter plays on the projected cards, and each rank on offer is tried in a few of search's
rollouts. So few say next to nothing about one pick, but the network is regressed on millions.
"""

import dataclasses
import sys
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.torch_layers import create_mlp

from drunkard_agents.counting.projection import project
from drunkard_agents.counting.rules import counting_rules
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.rollouts import (
    LAYS_AFTER_PILE,
    RolloutSettings,
    roll_out,
    rollout_settings,
)
from drunkard_agents.strategies.tracker import TrackerInputs, tracker_file
from drunkard_env import Decisions, Rules
from drunkard_env._engine import for_agents
from drunkard_env._engine.batch import Batch
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.players import bind, play
from drunkard_env.policies import resolve
from drunkard_training.evaluation.matches import dealt_batch
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning.models import layers_of

GAMES = {
    "last_with_cards": {
        Rules(): 20_000,
        Rules(tie_choice=False): 4000,
        Rules(tie_break="face_up"): 2000,
    },
    "first_out": {Rules(): 12_000},
}
WORLDS = 8
STEPS, BATCH, RATE = 14_000, 1024, 3e-3


class Recorder(Counter):
    """Notes each rank's inputs and risk, and pairs it with another rank of the same offer."""

    plans = True

    def __init__(self, notes: list[tuple[Any, ...]]) -> None:
        self.notes, self.chance = notes, np.random.default_rng(0)

    def bind(self, rules: Rules) -> Policy:
        counter, inputs = super().bind(rules), TrackerInputs(rules)
        settings, counting = rollout_settings(rules), counting_rules(rules)

        def usual_picks(batch: Batch, rows: Any) -> Any:
            pending = batch.pending(rows)
            seen = batch.observe(rows, pending.seats, "memory")
            seen = project(counting, batch.records[rows], seen)[0]
            bits: Any = {"seeds": pending.seeds, "game_seeds": pending.game_seeds}
            return counter(Decisions(observations=seen, offers=pending.offers, **bits))

        def whole_orders(worlds: Any, ranks: Any, offers: Any) -> Any:
            """Each rank, and then the usual picks for the rest of its pile. -1 fills the rows."""
            batch, orders = Batch(rules, worlds), np.full((len(ranks), rules.cards), -1)
            rows = batch.rows
            for place in range(rules.cards):
                batch.pick(rows, ranks)
                orders[rows, place] = ranks
                offers[rows, ranks] -= 1
                if not len(rows := rows[np.count_nonzero(offers[rows], axis=1) > 1]):
                    break
                ranks = usual_picks(batch, rows)
            return orders

        def policy(decisions: Decisions) -> Any:
            picks, all_worlds = np.array(counter(decisions)), worlds_of(decisions)
            ordering = np.flatnonzero(decisions.observations[:, counting.in_tie_at] == 0)
            if not len(ordering):
                return picks
            worlds = all_worlds.records[ordering]
            offered, rows = inputs(worlds, decisions.observations[ordering])
            game, ranks = (np.ascontiguousarray(each) for each in offered.nonzero())
            orders = whole_orders(worlds[game], ranks, decisions.offers[ordering[game]])
            risks, copies = np.zeros(len(game)), np.empty(2, worlds.dtype)
            _add_risks(settings, worlds, decisions.seeds[ordering], orders, copies, risks)
            choices, place = offered.sum(axis=1)[game], offered.cumsum(axis=1)[offered] - 1
            to_other = (place + self.chance.integers(1, choices)) % choices - place
            # Gains and their noise both grow with the risk.
            scale = np.sqrt(np.bincount(game, risks)[game] / choices + 0.01)
            gains = (risks[np.arange(len(risks)) + to_other] - risks) / scale
            self.notes.append((rows.astype(np.float16), to_other, gains, scale))
            picks[ordering] = usual_picks(all_worlds, ordering)
            return picks

        return policy


@for_agents.kernel
def _add_risks(
    settings: RolloutSettings, games: Any, seeds: Any, orders: Any, copies: Any, risks: Any
) -> None:
    first = row = 0
    for index in range(len(games)):
        game = games[index]
        seat = for_agents.to_move(game)
        lays = for_agents.lays_through_offer(game, seat) + LAYS_AFTER_PILE
        for world in range(WORLDS):
            copies[0], row = game, first
            for_agents.draw_world(
                game, copies[0], seat, False, for_agents.branch(seeds[index], world)
            )
            for _ in for_agents.each_bit(for_agents.ranks_on_offer(game, seat)):
                copies[1], place = copies[0], 0
                while orders[row, place + 1] >= 0:
                    for_agents.pick(copies[1], orders[row, place])
                    place += 1
                risks[row] += roll_out(settings, copies[1], seat, orders[row, place], lays) / WORLDS
                row += 1
        first = row


def record(rules: Rules, games: int) -> tuple[Any, ...]:
    notes: list[tuple[Any, ...]] = []
    players = [bind(resolve(Recorder(notes)), rules), None]
    batch = dealt_batch(rules, players, stream(0, "fitting"), np.arange(games))
    play(batch, batch.rows, players)
    rows, to_other, gains, scale = map(np.concatenate, zip(*notes, strict=True))
    print(f"{len(rows):,} ranks at {rules.changes()}", flush=True)
    return rows, to_other, gains / gains.std(), scale / scale.mean()


def fit(mode: Any) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    records = [record(dataclasses.replace(r, mode=mode), games) for r, games in GAMES[mode].items()]
    rows, to_other, gains, weights = (
        torch.from_numpy(np.concatenate(column)) for column in zip(*records, strict=True)
    )
    network = torch.nn.Sequential(*create_mlp(rows.shape[1], 1, [64, 64]))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        some = torch.randint(len(rows), (BATCH,))
        one, other = network(rows[torch.stack([some, some + to_other[some]])].float())[..., 0]
        optimizer.zero_grad()
        (weights[some] * (one - other - gains[some]) ** 2).mean().backward()
        optimizer.step()
    arrays: dict[str, Any] = {}
    for number, layer in enumerate(layers_of(network)):
        arrays |= layer.arrays(number)
    np.savez_compressed(tracker_file(mode), **arrays)


if __name__ == "__main__":
    for mode in sys.argv[1:] or GAMES:
        fit(mode)
