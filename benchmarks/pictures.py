"""Make the manual's pictures of games again: meets.png, review.png and game.gif.

Run it in a clone, with the path of Chromium: `python benchmarks/pictures.py /usr/bin/chromium`.
"""

import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from drunkard_env import Game
from drunkard_env.drawing.gif import gif_of
from drunkard_env.game import saved_form
from drunkard_training import evaluate, review

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
MEETS_FRAME = 34
"""Trick 31 of meets.json. The README and the tutorial describe its cards."""


def photograph(tab: Page, first: str, last: str, name: str) -> None:
    """Save the page from one of its elements down to another."""
    top = tab.locator(first).first.bounding_box()
    bottom = tab.locator(last).first.bounding_box()
    assert top
    assert bottom
    margin = 8
    tab.screenshot(
        path=PICTURES / name,
        full_page=True,
        clip={
            "x": top["x"] - margin,
            "y": top["y"] - margin,
            "width": top["width"] + 2 * margin,
            "height": bottom["y"] + bottom["height"] - top["y"] + 2 * margin,
        },
    )


def main() -> None:
    """Write the three pictures."""
    result = evaluate("low", games=200)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=sys.argv[1])

        tab = browser.new_page(viewport={"width": 840, "height": 900}, device_scale_factor=1.5)
        tab.set_content(Game.load(PICTURES / "meets.json").to_html())
        tab.locator("#slider").fill(str(MEETS_FRAME))
        tab.locator("#slider").blur()
        photograph(tab, "header", ".legend", "meets.png")

        tab = browser.new_page(viewport={"width": 1000, "height": 900})
        tab.set_content(review(result.game(17)).to_html())
        photograph(tab, "h2", ".tiles > div", "review.png")

    shortest = result.game(int(result.outcomes.tricks.argmin()))
    shortest.names = [None if seat == shortest.seat else "random" for seat in range(2)]
    gif, _ = gif_of(saved_form(shortest), shortest.seat)
    (PICTURES / "game.gif").write_bytes(gif)


if __name__ == "__main__":
    main()
