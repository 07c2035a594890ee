"""A game's page, in a real browser."""

from pathlib import Path

import pytest

from drunkard_env import Game, Rules

MEETS = Path(__file__).parents[2] / "docs" / "pictures" / "meets.json"
HOSTILE = ["</script><img src=x onerror=a()>", "'\"&amp; {{ 7*7 }} ${a} <!--", "W" * 500, "Анна"]


def text(page, selector):
    return page.locator(selector).inner_text()


def deck(page, seat):
    cards = page.locator(f".column .seat-{seat} .small").all_text_contents()
    return [card.replace("\ufe0e", "") for card in cards]


@pytest.fixture
def meets(tab, tmp_path):
    """The game of the README's picture, opened from a file."""
    (tmp_path / "game.html").write_text(Game.load(MEETS).to_html(), encoding="utf-8")
    tab.goto((tmp_path / "game.html").as_uri())
    return tab


def test_buttons_keys_and_the_slider_move_through_the_game(meets):
    assert text(meets, "#story").strip() == "The cards are dealt."
    meets.keyboard.press("ArrowLeft")
    meets.keyboard.press("ArrowRight")
    meets.click("#forward")
    assert text(meets, "#place") == "Trick 2 of 72"
    meets.click("#back")
    assert text(meets, "#story").startswith("Trick 1: You ")

    ties = []
    for _ in range(3):
        meets.click("#next-tie")
        assert text(meets, "#story").strip().endswith("A tie!")
        ties.append(text(meets, "#place"))
    assert ties[2] == "Trick 31 of 72"
    meets.keyboard.press("Shift+ArrowLeft")
    assert text(meets, "#place") == ties[1]
    meets.click("#previous-tie")
    assert text(meets, "#place") == ties[0]

    width = meets.locator("#chart").bounding_box()["width"]
    meets.click("#chart", position={"x": width - 1, "y": 40})
    assert text(meets, ".ending") == "You win! counter loses after 72 tricks."
    meets.keyboard.press("ArrowLeft")  # The slider has the focus, and must not step as well.
    assert int(meets.input_value("#slider")) == int(meets.get_attribute("#slider", "max")) - 1


def test_it_plays_by_itself_until_it_is_paused(tab):
    tab.clock.install()
    tab.clock.pause_at("2100-01-01")
    tab.set_content(Game.load(MEETS).to_html())
    tab.click("#play")
    tab.clock.run_for(2500)
    tab.click("#play")
    tab.clock.run_for(5000)
    assert text(tab, "#place") == "Trick 3 of 72"


def test_the_decks_show_one_seats_memory_until_the_true_cards_are_asked_for(meets):
    assert set(deck(meets, 0) + deck(meets, 1)) == {""}
    meets.locator("#slider").fill("34")
    picks = meets.locator(".pick").all_inner_texts()
    assert picks[:2] == ["You pick 7♥ over 9♥.", "counter picks 6♥ over J♠."]
    assert deck(meets, 0)[11:] == ["9", "10", "J", "10", "6", "7"]
    assert deck(meets, 1)[11:17] == ["JQ", "JQ", "9K", "9K", "68", "68"]
    assert meets.locator(".column.just-won").count() == 6
    assert text(meets, "#meets").startswith("The 9 and 10 will each meet J or Q.")
    meets.select_option("#viewer", "1")
    assert sorted(deck(meets, 1)[11:13]) == ["J", "Q"]
    assert deck(meets, 0)[11] != "9"
    meets.check("#truth")
    assert deck(meets, 0)[11:] == ["9♥", "10♦", "J♠", "10♣", "6♥", "7♥"]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_any_names_stay_text_and_fit_a_phone(tab, players):
    game = Game(Rules(players=players, max_tricks=40), seed=1)
    while not game.over:
        game.choose(game.offer[0])
    game.names = HOSTILE[:players]
    tab.set_viewport_size({"width": 320, "height": 640})
    tab.set_content(game.to_html())
    assert tab.locator("#players .name").all_inner_texts()[:2] == HOSTILE[:2]
    for key in ("Shift+ArrowRight", "ArrowRight", "End"):
        tab.keyboard.press(key)
        assert tab.locator(".seat").count() == players
        assert tab.locator("img").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 320


def test_in_a_notebook_each_game_keeps_to_itself(tab):
    under_way = Game(hands=[["K♠", "9♠", "A♠", "7♠"], ["8♥", "9♥", "10♥", "J♥", "Q♥"]])
    for rank in (2, 1, 4):
        under_way.choose(rank)
    tab.set_content("<style>button, .card { display: none }</style><input id=cell>")
    for game in (under_way, Game.load(MEETS), Game.load(MEETS)):
        # As Jupyter does it: an output is added later, and then its scripts run.
        add = "html => document.body.append(document.createRange().createContextualFragment(html))"
        tab.evaluate(add, game._repr_html_())
    first, second, third = tab.locator("drunkard-game").all()
    assert first.locator("#players .name").all_inner_texts() == ["You", "Seat 1"]
    assert text(first, ".ending").startswith("Seat 1 must now order 9♠ 9♥")
    second.locator("#forward").click()
    tab.keyboard.press("ArrowRight")
    tab.locator("#cell").press("ArrowRight")
    places = [text(game, "#place") for game in (first, second, third)]
    assert places == ["Trick 2 of 2", "Trick 2 of 72", "Trick 0 of 72"]
