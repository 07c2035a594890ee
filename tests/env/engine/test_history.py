"""The archive of events: at its limit, and in resampled games."""

import numpy as np
import pytest

from drunkard_env import Game, Rules
from drunkard_env._engine import history
from drunkard_env._engine.batch import Batch
from drunkard_env._engine.record import MAX_EVENTS
from drunkard_env.game import batch_of
from drunkard_env.layout import Event

pytestmark = pytest.mark.bounds


def play_on(game, tricks):
    while not game.over and game.tricks < tricks:
        game.choose(game.offer[0])
    return game


def long_game():
    game = play_on(Game(Rules(players=3), seed=59), 150)
    assert not game.over
    assert len(game.events(0)) > 2 * MAX_EVENTS
    return game


def test_a_game_outlives_its_history_and_refuses_only_the_lost_events(monkeypatch):
    whole = long_game()
    monkeypatch.setattr(history, "MAX_HISTORY", 600)
    game = play_on(Game(Rules(players=3), seed=59), 150)
    assert (game.observe(0) == whole.observe(0)).all()
    latest = [batch_of(each).events(0, game.to_move).tolist() for each in (game, whole)]
    assert latest[0] == latest[1] != []
    for each in (game, game.resample(0, seed=0)):
        with pytest.raises(ValueError, match="history may have 600 events"):
            each.events(0)


def test_a_resampled_game_has_the_past_of_its_seat_alone_and_goes_on_from_it():
    game = long_game()
    past = game.events(1)
    (sample,) = batch_of(game).samples(0, 1, False, 1)
    assert (sample.events(0, 1, since_pick=False, ranks=True) == past).all()
    world = game.resample(1, seed=0).resample(1, seed=1)
    assert (world.events(1) == past).all()
    later = play_on(world, 400).events(1)
    assert len(later) > len(past) + MAX_EVENTS
    assert (later[: len(past)] == past).all()
    assert (game.events(1) == past).all()
    for other, seat in ((world, 0), (world.resample(0), 0), (world.resample(0), 1)):
        with pytest.raises(ValueError, match=f"no past for seat {seat}"):
            other.events(seat)


def test_a_resampled_archive_holds_no_card_that_another_seat_lifted():
    def lifted_by_seat_0(game):
        batch = batch_of(game)
        events = batch._history.seen(batch.records, 0, 0, False, True)
        return set(events[np.isin(events[:, 0], (Event.LOOK, Event.PUT)), 2].tolist())

    game = long_game()
    world = game.resample(1, seed=0)
    batch_of(world)._history._past_for = None
    assert len(lifted_by_seat_0(game)) > 1
    assert lifted_by_seat_0(world) == {-1}


def test_a_sample_of_a_game_with_no_history_refuses_to_tell_one():
    batch = Batch(Rules(), 1)
    batch.seat([["memory"], []])
    batch.deal(batch.rows)
    batch.run_on(batch.rows)
    with pytest.raises(ValueError, match="only if the original kept its history"):
        batch.samples(0, 0, False, 1)[0].events(0, 0, since_pick=False)
