"""The counts behind the report's pictures, each against a plain loop or a known answer."""

import numpy as np
import pytest

from drunkard_env import Agent, Rules
from drunkard_env.game import saved_form
from drunkard_env.policies.resolving import resolve
from drunkard_env.recording import replay
from drunkard_training.benchmark import cells, references


def in_detail(agent, rules, games):
    arguments = {"rules": rules, "games": games, "seed": 0, "deal_seed": 0}
    return cells.play_cell(resolve(agent), **arguments, counts_habits=True)


def book_games(rules, count, seed):
    for number in range(count):
        seat = number % rules.players
        yield seat, replay(rules, (seed, number, seat), [True] * rules.players, ([], []))


@pytest.mark.parametrize("players", [2, 3])
def test_losses_by_aces_are_those_of_a_plain_loop(players, monkeypatch):
    monkeypatch.setattr(references, "_DEALS_AT_ONCE", 25)
    rules = Rules.from_options({"variant": "classic", "players": players})
    shares = {}
    for seat, game in book_games(rules, 60, seed=3):
        aces = sum(card.startswith("A") for card in saved_form(game).hands[seat])
        shares.setdefault(aces, []).append(game.loser_share[seat])
    rows = references.losses_by_aces(rules, 60, seed=3)["by_aces"]
    assert {row["aces"]: (row["games"], row["loser_rate"]) for row in rows} == {
        aces: (len(each), pytest.approx(np.mean(each))) for aces, each in shares.items()
    }


def test_game_lengths_are_those_of_a_plain_loop():
    rules = Rules.from_options({"variant": "classic"})
    tricks = [game.tricks for _, game in book_games(rules, 40, seed=3)]
    found = references.game_lengths(rules, 40, seed=3)
    assert (found["mean"], found["longest"]) == (np.mean(tricks), max(tricks))
    edges = found["bin"] * np.arange(len(found["counts"]) + 1) - 0.5
    assert found["counts"] == np.histogram(tricks, edges)[0].tolist()


@pytest.mark.parametrize(("mode", "in_ties"), [("last_with_cards", 0), ("first_out", 1)])
def test_the_heuristics_habits_are_its_rule_of_thumb(mode, in_ties):
    """It follows a card below the ten with the higher of a pair, and any other with the lower."""
    habits = in_detail("heuristic", Rules(mode=mode), 200)["habits"]
    one_before, two_before = np.array(habits["pairs"]) > 0
    assert np.nonzero(habits["ties"])[0].tolist() == [in_ties]
    assert one_before.tolist() == [[False, True]] * 4 + [[True, False]] * 5
    assert two_before[1:-1].all()


def test_habits_are_counted_before_an_agent_writes_to_its_decisions():
    class Scribbler(Agent):
        view = "memory"

        def __init__(self, scribbles):
            self.scribbles = scribbles

        def bind(self, rules):
            def policy(decisions):
                picks = decisions.offers.argmax(axis=1)
                decisions.observations[:] -= self.scribbles
                decisions.offers[:] += self.scribbles
                return picks

            return policy

    clean, scribbled = (in_detail(Scribbler(by), Rules(), 50) for by in (0, 1))
    assert clean == scribbled
    assert sum(clean["habits"]["ties"]) > 0
