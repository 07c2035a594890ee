"""A game as a web page that needs no server and no network. Its files are in `web/`.

The script defines the HTML element `<drunkard-game>`. Each such element carries one game, and keeps
its styles and its keys to itself, so a notebook or a review may hold several.
"""

from pathlib import Path

import jinja2

from drunkard_env.drawing.frames import page_data
from drunkard_env.drawing.words import shown_names
from drunkard_env.saved import SavedGame

_WEB = Path(__file__).with_name("web")
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(_WEB), autoescape=True)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}


def whole_page(game: SavedGame, viewer: int) -> str:
    """A document with one game. At first it shows the decks as the viewer remembers them."""
    return _TEMPLATES.get_template("page.html.jinja").render(
        names=shown_names(game),
        script=page_script(),
        element=game_element(game, viewer, has_all_keys=True),
    )


def page_script() -> str:
    """The `<script>` that must come with any number of game elements. It may come twice."""
    style = (_WEB / "game.css").read_text(encoding="utf-8")
    layout = (_WEB / "game.html").read_text(encoding="utf-8")
    code = (_WEB / "game.js").read_text(encoding="utf-8")
    template = _TEMPLATES.get_template("script.html.jinja")
    return template.render(layout=f"<style>{style}</style>{layout}", code=code)


def game_element(game: SavedGame, viewer: int, has_all_keys: bool = False) -> str:
    """One game. Unless it `has_all_keys`, the arrow keys reach it only while it has the focus."""
    template = _TEMPLATES.get_template("element.html.jinja")
    return template.render(game=page_data(game, viewer), has_all_keys=has_all_keys)
