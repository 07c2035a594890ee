"""The archive of events: at its limit, and in resampled games."""

import numpy as np
import pytest

from drunkard_env import Game, Rules
from drunkard_env._engine.batch import Batch
from drunkard_env._engine.events import NO_CARD, unpack_event
from drunkard_env._engine.history import History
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


def long_batch(history):
    batch = Batch(Rules(players=3), 1, history)
    batch.set_views([["memory"]] * 3)
    batch.keep_history()
    batch.seed(batch.rows, 59, seats=0)
    batch.deal(batch.rows)
    batch.run_on(batch.rows)
    while batch.state(0).tricks < 150:
        batch.pick(batch.rows, np.array(batch.state(0).offered_ranks[:1]))
        batch.run_on(batch.rows)
    return batch


def test_a_game_outlives_its_history_and_refuses_only_the_lost_events():
    whole = long_batch(History())
    limited = long_batch(History(limit=600))
    assert limited.state(0) == whole.state(0)
    seat = whole.state(0).to_move
    assert limited.events(0, seat).tolist() == whole.events(0, seat).tolist() != []
    assert len(whole.events(0, seat, since_pick=False)) > 600
    (sample,) = limited.samples(0, seat, cheat=False, count=1)
    for batch in (limited, sample):
        with pytest.raises(ValueError, match="history may have 600 events"):
            batch.events(0, seat, since_pick=False)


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


def cards_lifted_by_seat_0(game):
    """By all that the game stores, whether or not it would tell."""
    batch = batch_of(game)
    archived = batch.history.archived(0).tolist()
    assert archived
    events = map(unpack_event, archived + batch.records["events"][0].tolist())
    return {card for kind, seat, card in events if seat == 0 and kind in (Event.LOOK, Event.PUT)}


def test_a_resampled_archive_holds_no_card_that_another_seat_lifted():
    game = long_game()
    assert len(cards_lifted_by_seat_0(game)) > 1
    assert cards_lifted_by_seat_0(game.resample(1, seed=0)) == {NO_CARD}


def test_a_sample_of_a_game_with_no_history_refuses_to_tell_one():
    batch = Batch(Rules(), 1)
    batch.set_views([["memory"], []])
    batch.deal(batch.rows)
    batch.run_on(batch.rows)
    with pytest.raises(ValueError, match="only if the original kept its history"):
        batch.samples(0, 0, False, 1)[0].events(0, 0, since_pick=False)
