import gymnasium as gym
import numpy as np
import pytest

from drunkard_env import Event, Game, observation_layout
from drunkard_env._engine import history
from tests.games import KING, NINE, SEVEN, TEN, rules_of

pytestmark = pytest.mark.bounds


def window(observation, rules):
    """The events as (kind, seat, rank), oldest first; how many are new; whether any was lost."""
    layout = observation_layout(rules, "events")
    events, (new,), (lost,) = (
        observation[layout[name].slice] for name in ("events", "new_events", "lost_events")
    )
    rows = np.rint(events.reshape(-1, 3) * (7, rules.players - 1, rules.ranks)) - (1, 0, 1)
    return rows[rows[:, 0] >= 0][::-1].astype(int).tolist(), round(new * len(rows)), bool(lost)


@pytest.mark.fast
def test_the_window_holds_what_the_seat_saw_and_not_what_the_other_lifted():
    game = Game(rules_of("tie"), hands=[[NINE, KING, SEVEN], [NINE, TEN, TEN]])
    opened = [[Event.OPEN, 0, NINE], [Event.OPEN, 1, NINE]]
    lifted = [[Event.LOOK, 0, KING], [Event.LOOK, 0, SEVEN]]
    assert window(game.observe(0, "events"), game.rules) == (opened + lifted, 4, False)
    assert (game.observe(0, "events")[:30] == game.observe(0, "table")).all()
    game.choose(KING)
    events, new, _ = window(game.observe(0, "events"), game.rules)
    assert events[-new:] == [
        *([Event.PUT, 0, SEVEN], [Event.PUT, 0, KING]),
        *([Event.FACE_DOWN, 0, -1], [Event.FACE_DOWN, 1, -1]),
        *([Event.FACE_UP, 0, KING], [Event.FACE_UP, 1, TEN]),
        *([Event.TAKE, 0, -1], [Event.OUT, 1, -1]),
    ]


@pytest.mark.fast
def test_the_picks_of_an_unfinished_order_lead_the_window():
    hands = [[NINE, SEVEN, KING], [NINE, TEN, TEN, SEVEN]]
    game = Game(rules_of("reorder"), hands=hands)
    game.choose(KING)
    game.choose(SEVEN)
    events, new, _ = window(game.observe(0, "events"), game.rules)
    assert (events[-2:], new) == ([[Event.PUT, 0, KING], [Event.PUT, 0, SEVEN]], 2)
    theirs, _, _ = window(game.observe(1, "events"), game.rules)
    assert theirs[-1] == [Event.TAKE, 1, -1]


@pytest.mark.parametrize(
    ("options", "loses"),
    [({}, False), ({"variant": "tie", "players": 4, "suits": 2, "ranks": 12}, True)],
)
def test_it_is_the_end_of_the_history_and_says_when_it_is_too_short(options, loses):
    env, lost_any = gym.make("Drunkard-v0", view="events", history=True, **options), False
    for seed in range(10):
        (observation, info), told, under_way, done = env.reset(seed=seed), [], [], False
        while not done:
            fresh = info["events"].tolist()
            told, under_way = told + fresh, [] if fresh else under_way
            events, new, lost = window(observation, env.unwrapped.rules)
            assert events == (told + under_way)[-len(events) :]
            assert len(events) >= min(len(told), 64)
            assert (new, lost) == (min(len(fresh + under_way), len(events)), new < len(fresh))
            rank = int(info["action_mask"].nonzero()[0][-(seed % 2)])
            observation, _, done, _, info = env.step(rank)
            under_way.append([Event.PUT, 0, rank])
            lost_any |= lost
    assert lost_any == loses


@pytest.mark.fast
def test_an_endless_history_ends_in_an_error_before_memory_does(monkeypatch):
    monkeypatch.setattr(history, "MAX_HISTORY", 1000)
    rules = {"put_back": "winner_first", "six_beats_ace": False, "max_tricks": 10**9}
    with pytest.raises(ValueError, match="history may have 1,000 events"):
        gym.make("DrunkardClassic-v0", history=True, **rules).reset(
            options={"hands": [[0, 3], [4, 1, 2]]}
        )
