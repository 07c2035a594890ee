"""The configs `pretrained/NAME.yaml` of the first release, one for each policy."""

from typing import Any

_WHOLE_DECK = {"gamma": "0.98", "gae_lambda": "0.95"}
_LONG = {"n_steps": "48", "batch_size": "4096"}
_UNSHAPED = {"shaping": "0", "gamma": "1", "reward_scale": "5"}
_RECIPES = {
    "deck-first_out-2": ("7e6", _WHOLE_DECK),
    "deck-last_with_cards-2": ("7e6", _WHOLE_DECK),
    "house-first_out-2": ("7e6", {}),
    "house-first_out-3": ("3e6", {}),
    "house-first_out-4": ("3e6", {}),
    "house-last_with_cards-2": ("3.2e7", _LONG),
    "house-last_with_cards-2-4x3": ("3e6", _UNSHAPED),
    "house-last_with_cards-3": ("7e6", {}),
    "house-last_with_cards-4": ("7e6", {}),
    "reorder-first_out-2": ("7e6", {}),
    "reorder-last_with_cards-2": ("1.4e7", _LONG),
    "tie-first_out-2": ("3e6", {}),
    "tie-last_with_cards-2": ("3e6", {}),
}


def retired_options(folder: str, name: str) -> dict[str, Any] | None:
    """What that file held, if it was one of them."""
    if folder != "pretrained" or name not in _RECIPES:
        return None
    steps, others = _RECIPES[name]
    words = name.replace("4x3", "4-3").split("-")
    rules = dict(zip(("variant", "mode", "players", "ranks", "suits"), words, strict=False))
    return {"algorithm": "maskable_ppo", "rules": rules, "steps": steps} | others
