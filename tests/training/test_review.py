import dataclasses
import itertools
import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from drunkard_agents import solve
from drunkard_env import Game, Mix, Rules
from drunkard_env.game import saved_form
from drunkard_env.policies.opponents import resolve_opponents
from drunkard_env.policies.resolving import resolve
from drunkard_training import evaluate, review
from drunkard_training.reviewing import picks
from drunkard_training.reviewing.prices import Pricer
from tests.games import rules_of

SEVEN, NINE, KING, ACE = 0, 2, 6, 7
"""In a deck with no six."""
TIES = {"variant": "tie"}


def last_tie(pick, seat=0):
    """It settles the game, and the other seat picks from two of the 28 unseen cards."""
    hands = [["9", "K", "7"], ["9", 3, 3]]
    game = Game(rules_of(ranks=8, mode="first_out"), 0, hands[::-1] if seat else hands)
    game.choose(pick)
    return game


def chance_to_lose(rank, pick_of_two):
    unseen = list(range(8)) * 4
    for seen in (NINE, NINE, KING, SEVEN):
        unseen.remove(seen)
    theirs = np.array([pick_of_two(pair) for pair in itertools.permutations(unseen, 2)])
    beaten = (theirs > rank) & ~((rank == SEVEN) & (theirs == ACE))
    return np.mean(beaten + (theirs == rank) / 2)


@pytest.mark.parametrize(("name", "pick_of_two"), [(None, lambda pair: pair[0]), ("high", max)])
def test_a_pick_costs_what_it_adds_to_the_chance_of_losing(name, pick_of_two):
    opponent = resolve(name) if name else "random"
    expected = [chance_to_lose(rank, pick_of_two) for rank in (SEVEN, KING)]
    for seat in (0, 1):
        games = last_tie(SEVEN, seat), last_tie(KING, seat)
        (bad,), (good,) = (review(game, seat=seat, opponent=opponent).picks for game in games)
        assert (bad.trick, bad.decision, bad.ranks, bad.better) == (1, "tie", (SEVEN,), (KING,))
        assert [bad.chance, good.chance] == pytest.approx(expected, abs=0.035)
        assert bad.cost == pytest.approx(bad.chance - good.chance)
        assert (good.cost, good.better) == (0, None)


def test_a_seat_that_sees_all_cards_is_priced_on_them():
    (pick,) = review(last_tie(SEVEN), opponent="random", view="open").picks
    assert (pick.cost, pick.chance) == (1, 1)


@pytest.mark.parametrize("variant", ["house", "deck"])
def test_an_order_is_one_pick_beside_the_whole_order_of_the_reference(variant):
    def whole(game, choose):
        """Plays one decision of seat 1."""
        start, ranks = (game.tricks, game.decision), []
        while True:
            left = game.offer
            left.remove(rank := choose(game))
            game.choose(rank)
            ranks.append(rank)
            if start[1] == "tie" or len(set(left)) == 1:
                return (*start, tuple(ranks if start[1] == "tie" else ranks + left))

    game, made = Game(rules_of(variant), 3), []
    while not game.over and game.tricks < 60:
        if game.to_move == 1:
            reference = whole(game.copy(), lambda game: game.ask("tracker"))[2]
            made.append((*whole(game, lambda game: min(game.offer)), reference))
        else:
            game.choose(game.ask("random"))
    found = review(game, seat=1, opponent="random")
    assert [(pick.trick, pick.decision, pick.ranks, pick.reference) for pick in found.picks] == made
    assert max(len(pick.ranks) for pick in found.picks) > 2
    assert all(pick.cost == 0 for pick in found.picks if pick.ranks == pick.reference)
    assert found.cost == pytest.approx(sum(pick.cost for pick in found.picks))
    worst = found.mistakes[0]
    own, other = (picks.named(ranks, game.rules) for ranks in (worst.ranks, worst.reference))
    assert f" {own}; {other} was better" in str(found).split("\n  ")[1]


@pytest.mark.parametrize(
    ("agent", "rules", "opponent", "games"),
    [
        ("low", {"variant": "tie", "mode": "first_out"}, None, 40),
        ("low", {"variant": "reorder"}, None, 40),
        ("low", {"variant": "deck"}, None, 80),
        ("high", {"players": 3, "ranks": 6}, None, 60),
        ("high", {"ranks": 6}, "heuristic", 40),
    ],
)
def test_the_summed_prices_agree_with_the_measured_gap(agent, rules, opponent, games):
    """A whole review would spend most of its time on finding the costliest picks."""
    result = evaluate(agent, rules, 8 * games, seed=1, opponent=opponent)
    rules = result.rules
    pricer = Pricer(rules, resolve_opponents(opponent, rules), result.view)
    reference = evaluate(pricer.reference, rules, 8 * games, seed=1, opponent=opponent)
    prices = 0
    finished = (~result.outcomes.unfinished[:games]).nonzero()[0].tolist()
    for game in map(result.game, finished):
        compared = pricer.compared(picks.picks_made(game, game.seat))
        differing = [pick for pick in compared if pick.differs]
        prices += sum(pick.cost for pick in pricer.priced(differing, game.seat, worlds=8))
    # So few games leave much noise. A deck that is priced card by card comes out too low.
    gap = result.loser_rate - reference.loser_rate
    assert 2 / 3 < prices / len(finished) / gap < 5 / 3


def test_the_tabular_game_has_exact_prices():
    solution = solve(Rules(ranks=4, suits=2))
    table, states = np.full(len(solution.Q), 3), []
    found = review(table, games=20)
    gap = solution.loser_rate(table) - solution.optimal_loser_rate
    assert found.interval[0] < gap < found.interval[1] < found.interval[0] + 0.03
    assert 1 / 2 < sum(found.summed_prices.values()) / found.cost < 2
    number, worst = found.costliest[0]
    game = review(found.result.game(number), view="tabular")
    assert game.mistakes[0] == worst

    def highest(state):
        states.append(state)
        return 3

    highest.view = "tabular"
    saved = saved_form(found.result.game(number))
    again = Game(saved.rules, saved.seed, saved.hands)
    for rank in saved.picks:
        if again.to_move == number % 2:
            again.ask(highest)
        again.choose(rank)
    assert game.cost == pytest.approx(sum(solution.V[states] - solution.Q[states, 3]) / 2)


@pytest.fixture(scope="module")
def high_in_ties():
    def policy(observation):
        return 8

    policy.__name__ = "a<script>alert(1)</script>b"
    return review(policy, TIES, games=20)


def test_a_policys_cost_is_the_measured_gap(high_in_ties):
    found = high_in_ties
    own, reference = (evaluate(agent, TIES, 600).loser_rate for agent in ("high", "tracker"))
    assert found.interval[0] < found.cost == pytest.approx(own - reference)
    assert found.cost < found.interval[1] < found.interval[0] + 0.1
    assert found.by_decision == {"tie": pytest.approx(found.cost)}
    assert 2 / 3 < found.summed_prices["tie"] / found.cost < 5 / 3
    number, worst = found.costliest[0]
    assert worst == review(found.result.game(number), seat=number % 2).mistakes[0]
    best = review("tracker", TIES, games=20)
    assert (best.cost, best.by_decision, best.costliest) == (0, {"tie": 0}, [])


@pytest.mark.parametrize(
    ("prices", "cost", "shares"),
    [((1, 3), 2, (0.5, 1.5)), ((0, 3), -2, (0, -2)), ((1, -1), 4, (3, 1)), ((0, 0), 2, (1, 1))],
)
def test_the_cost_is_shared_out_whatever_the_prices_sum_to(high_in_ties, prices, cost, shares):
    summed = dict(zip(("tie", "trick"), prices, strict=True))
    found = dataclasses.replace(high_in_ties, cost=cost, summed_prices=summed)
    assert tuple(found.by_decision.values()) == shares


def test_a_users_opponent_plays_only_real_games_and_gives_no_price():
    class Tiring:
        calls = 0

        def act(self, observation):
            self.calls += 1
            return 0 if self.calls < 1000 else 8

    opponent, twin = Tiring(), Tiring()
    found = review("high", TIES, 20, opponent=opponent)
    review(found.result.game(0), opponent=opponent)
    own = evaluate("high", TIES, 600, opponent=twin)
    reference = evaluate("tracker", TIES, 600, opponent=Tiring())
    assert opponent.calls == twin.calls > 1000
    assert found.cost == pytest.approx(own.loser_rate - reference.loser_rate)
    assert (found.by_decision, found.costliest) == ({}, [])
    for text in (str(found), found.to_html()):
        assert "cannot play the opponent" in text
        assert f"{found.differs['tie']:.0%} of ties differ" in text
    assert 0.5 < found.differs["tie"] < 1


@pytest.mark.parametrize("opponent", [None, "search", Mix(["low", "high"])])
def test_without_a_price_a_review_shows_the_picks_that_differ(opponent):
    found = review(last_tie(SEVEN), opponent=opponent)
    assert (found.cost, found.picks[0].cost, found.mistakes) == (None, None, [])
    assert str(found).endswith("Trick 1: turned up 7, not K.")
    assert "Picks that differ from tracker" in found.to_html()


def test_a_saved_episode_is_reviewed_from_its_learners_seat(in_a_new_folder):
    env = gym.make("Drunkard-v0", variant="tie", opponent="low", seat=1).unwrapped
    env.reset(seed=0)
    env.step(8)
    for game in (env.game(), evaluate("high", TIES, 2, opponent="low").game(1)):
        game.save("game.json")
        found = review("game.json")
        assert (found.seat, found.why_unpriced) == (1, "")
        assert {pick.ranks[0] - max(pick.offer) for pick in found.picks} == {0}


def test_an_opponent_with_no_view_gets_the_policys_own():
    widths = set()

    def me(observation):
        widths.add(len(observation))
        return 0

    me.view = "events"
    review(me, TIES | {"ranks": 4}, 20, opponent=lambda observation: me(observation))
    assert len(widths) == 1


def test_a_game_names_only_the_bundled_opponents_that_it_had(in_a_new_folder):
    def low(observation):
        return 8

    game = evaluate("high", TIES, 2, opponent="low").game(1)
    game.save("game.json")
    against = {name: review(game, seat=1, opponent=name) for name in ("low", "random")}
    assert review("game.json", seat=1) == against["low"] != against["random"]
    assert review(evaluate("high", TIES, 2, opponent=low).game(1), seat=1).cost is None

    env = gym.make("Drunkard-v0", opponent="low", seat=0).unwrapped
    env.reset(seed=0)
    game = env.game()
    assert saved_form(game).agents == [None, "low"]
    while not game.over:
        game.choose(max(game.offer))
    assert saved_form(game).agents == [None, None]

    Path("mine.py").write_text("open('ran', 'w').close()\npolicy = lambda seen: 0")
    fields = json.loads(Path("game.json").read_text(encoding="utf-8"))
    Path("game.json").write_text(json.dumps(fields | {"agents": ["mine.py", None]}))
    assert review("game.json", seat=1).cost is None
    assert not Path("ran").exists()
    Path("game.json").write_text(json.dumps(fields | {"agents": ["low"]}))
    with pytest.raises(ValueError, match="for each seat"):
        review("game.json")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: review(Game(), seat=2), "seat must be"),
        (lambda: review(Game(), games=300), "takes only a seat"),
        (lambda: review(Game().resample(0)), "no past"),
        (lambda: review("low", seat=0), "only a game takes a seat"),
        (lambda: review("low", games=3), "games must be"),
        (lambda: review("low", {"variant": "classic"}), "no decisions"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_game_that_is_too_long_is_refused():
    with pytest.raises(ValueError, match="up to 3 picks"):
        picks.picks_made(evaluate("low", games=1).game(0), seat=0, most=3)


def test_each_costly_pick_opens_its_game_where_it_was_made(high_in_ties, tab):
    """Two reviews stand in one page, as in a notebook."""
    game = review(evaluate("high", {"ranks": 6}, 2).game(1))
    tab.set_content(high_in_ties._repr_html_() + game._repr_html_())
    assert tab.locator("h1").first.inner_text() == "Review of a<script>alert(1)</script>b"
    assert tab.locator("drunkard-game:visible").count() == 0
    policys_picks = [pick for _, pick in high_in_ties.costliest]
    for page, shown in zip(
        tab.locator(".drunkard").all(), (policys_picks, game.shown), strict=True
    ):
        buttons = page.get_by_text("Open the game here").all()
        assert len(buttons) == len(shown) > 1
        for button, pick in zip(buttons[:5], shown, strict=False):
            button.click()
            opened = page.locator("drunkard-game:visible")
            seat = pick.game().to_move
            assert opened.locator("#place").inner_text().startswith(f"Trick {pick.trick} of")
            assert opened.locator("#viewer").input_value() == str(seat)
            told = "|".join(opened.locator(f".pick.seat-{seat}").all_inner_texts())
            assert picks.named(pick.ranks, pick.rules) in re.sub("[♠♥♦♣]", "", told)
    assert "No clear mistake" in review(Game(seed=0), opponent="random").to_html()


def test_the_command_replaces_a_page_only_on_request(drunkard):
    last_tie(SEVEN).save("game.json")
    flags = "--opponent", "random", "--html", "review.html"
    assert "turned up 7; K was better" in drunkard("review", "game.json", *flags)
    assert Path("review.html").read_text(encoding="utf-8").count("<circle") == 1
    assert "exists already" in drunkard("review", "game.json", "--html", "review.html", fails=True)
    flags = "--rule", "variant=tie", "--games", 20, "--html", "review.html", "--overwrite"
    assert "in ties" in drunkard("review", "high", *flags)
    assert "Review of high" in Path("review.html").read_text(encoding="utf-8")
