import re
from pathlib import Path

import numpy as np
import pytest

from drunkard_env import Game, Rules
from drunkard_env.game import saved_form
from drunkard_training import evaluate, review
from drunkard_training.reviewing import calibration, picks
from drunkard_training.reviewing.calibration import Trial, caveats, trials
from tests.games import KING, SEVEN, rules_of


def last_tie(pick):
    """Of the 28 unseen cards, 3 equal each pick and share the loss. The king loses to the 4 aces,
    and the seven, as the lowest rank, to the 21 that are no ace."""
    game = Game(rules_of(ranks=8, mode="first_out"), 0, [["9", "K", "7"], ["9", 3, 3]])
    game.choose(pick - 1)  # This deck has no six.
    return game


def test_a_pick_costs_what_it_adds_to_the_chance_of_losing():
    (bad,), (good,) = (review(last_tie(pick)).picks for pick in (SEVEN, KING))
    assert (bad.trick, bad.decision, bad.rank, bad.better) == (1, "tie", SEVEN - 1, KING - 1)
    assert (bad.cost, bad.chance) == pytest.approx((17 / 28, 22.5 / 28), abs=0.04)
    assert (good.cost, good.better) == (0, None)
    assert good.chance == pytest.approx(bad.chance - bad.cost)
    assert "turned up 7; K was better" in str(review(last_tie(SEVEN)))


def test_a_mistake_is_a_pick_that_the_reference_clearly_beats():
    game = evaluate("low", games=4).game(3)
    found = review(game, seat=1)
    assert found == review(game, seat=1)
    saved, asked = saved_form(game), []
    again = Game(saved.rules, saved.seed, saved.hands)
    for rank in saved.picks:
        if again.to_move == 1:
            asked.append((again.tricks, again.decision, rank, again.ask("tracker")))
        again.choose(rank)
    assert [(pick.trick, pick.decision, pick.rank) for pick in found.picks] == [
        each[:3] for each in asked
    ]
    for pick, (*_, reference) in zip(found.picks, asked, strict=True):
        assert pick.better in (None, reference)
        assert pick.cost == 0 or pick.rank != reference
    assert found.cost == pytest.approx(sum(pick.cost for pick in found.picks))
    assert 0 < len(found.mistakes) < sum(pick.cost > 0 for pick in found.picks)


def test_a_policy_is_charged_for_the_decisions_that_it_gets_wrong():
    def high_in_ties(observation):
        return 8

    found = review(high_in_ties, {"variant": "tie"}, games=40)
    gap = evaluate("high", found.result.rules, 2000).loser_rate - 0.137
    assert found.interval[0] < gap < found.interval[1] < 2 * gap
    assert found.by_decision == {"tie": pytest.approx(found.cost)}
    number, worst = found.costliest[0]
    assert worst == review(found.result.game(number), seat=number % 2).mistakes[0]
    best = review("tracker", games=20)
    assert (best.cost, best.by_decision, best.costliest) == (0, {"tie": 0, "trick": 0}, [])


def test_the_review_says_where_it_cannot_be_trusted(monkeypatch):
    assert "never checked" in caveats(Rules(players=4))[0]
    noted = " ".join(review("low", {"variant": "tie"}, 20, opponent="high").assumed)
    assert "Against these opponents" in noted
    assert "hidden cards" in str(review(lambda _: 0, {"variant": "tie"}, 20, view="open"))
    off = Trial("house", "last_with_cards", 2, "low", 0.13, 0.01, 0.1, 0.005)
    monkeypatch.setattr(calibration, "trials", lambda: [off._replace(cost=0.12)])
    assert caveats(Rules(max_tricks=500)) == []
    monkeypatch.setattr(calibration, "trials", lambda: [off._replace(cost=0.12), off])
    assert "13.0 ± 1.0 points, where the measured gap is 10.0" in caveats(Rules())[0]


def test_the_published_calibration_is_the_one_that_the_review_reads():
    page = (Path(__file__).parents[2] / "docs/review.md").read_text(encoding="utf-8")
    figures = re.findall(r"\| (\S+) ± (\S+) \| (\S+) ± (\S+) \|", page)
    assert np.array(figures, float) == pytest.approx(
        100 * np.array([trial[4:] for trial in trials()]), abs=0.051
    )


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


def test_a_game_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(picks, "MAX_PICKS", 3)
    with pytest.raises(ValueError, match="up to 3 picks"):
        review(evaluate("low", games=1).game(0))


def test_a_page_is_self_contained_and_keeps_text_as_text():
    def policy(observation):
        return 8

    policy.__name__ = "a<script>alert(1)</script>b"
    found = review(policy, {"variant": "tie"}, games=20)
    page = found._repr_html_()
    assert "a&lt;script&gt;" in page
    assert "<script" not in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * len(found.costliest) != []
    assert "No clear mistake" in review(Game(seed=0)).to_html()


def test_the_command_replaces_a_page_only_on_request(drunkard):
    last_tie(SEVEN).save("game.json")
    assert "K was better" in drunkard("review", "game.json", "--html", "review.html")
    assert Path("review.html").read_text(encoding="utf-8").count("<circle") == 1
    assert "exists already" in drunkard("review", "game.json", "--html", "review.html", fails=True)
    flags = "--rule", "variant=tie", "--games", 20, "--html", "review.html", "--overwrite"
    assert "in ties" in drunkard("review", "high", *flags)
    assert "Review of high" in Path("review.html").read_text(encoding="utf-8")
