"""The options of the game, as one frozen and validated value."""

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, get_args

from drunkard_env.checks import did_you_mean, one_of, true_or_false, whole_number

Mode = Literal["last_with_cards", "first_out"]
TieBreak = Literal["face_down", "face_up"]
Reorder = Literal["off", "trick", "deck"]
PutBack = Literal["random", "seat_order", "winner_first", "winner_last", "high_first"]
TiePlayers = Literal["all", "tied"]

Decision = Literal["tie", "trick", "deck"]
DECISIONS: tuple[Decision, ...] = get_args(Decision)

VARIANTS: Mapping[str, tuple[bool, Reorder]] = MappingProxyType(
    {
        "classic": (False, "off"),
        "tie": (True, "off"),
        "reorder": (False, "trick"),
        "deck": (False, "deck"),
        "house": (True, "trick"),
    }
)
"""Each named variant's `tie_choice` and `reorder`."""

RANGES = {
    "players": (2, 4),
    "face_down_cards": (1, 3),
    "ranks": (2, 13),
    "suits": (1, 4),
    "max_tricks": (1, 10**9),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """How a game is played. The defaults are `Drunkard-v0`; docs/rules.md explains each option."""

    players: int = 2
    mode: Mode = "last_with_cards"
    tie_break: TieBreak = "face_down"
    tie_choice: bool = True
    reorder: Reorder = "trick"
    put_back: PutBack = "random"
    face_down_cards: int = 1
    tie_players: TiePlayers = "all"
    six_beats_ace: bool = True
    ranks: int = 9
    suits: int = 4
    max_tricks: int = 10_000

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is int:
                value = whole_number(name, value, *RANGES[name])
            elif field.type is bool:
                value = true_or_false(name, value)
            else:
                value = one_of(name, value, get_args(field.type))
            object.__setattr__(self, name, value)

    @classmethod
    def from_options(
        cls, options: Mapping[str, Any], base: "Rules | Mapping[str, Any] | None" = None
    ) -> "Rules":
        """`base`, or the defaults, with some options changed. `variant` sets both decisions."""
        for name in options:
            if name not in _OPTIONS:
                raise ValueError(f"unknown rule {name!r}.{_name_the_rules(name)}")
        if isinstance(base, Mapping):  # As an env's spec gives it back from JSON.
            base = cls.from_options(base)
        fields = dict(options)
        if "variant" in fields:
            tie_choice, reorder = VARIANTS[one_of("variant", fields.pop("variant"), VARIANTS)]
            fields = {"tie_choice": tie_choice, "reorder": reorder} | fields
        return dataclasses.replace(cls() if base is None else check_rules(base), **fields)

    @property
    def variant(self) -> str | None:
        """The named variant with the decisions that this game really has, if there is one."""
        decisions = (has_tie_choice(self), self.reorder)
        return next((name for name, known in VARIANTS.items() if known == decisions), None)

    @property
    def cards(self) -> int:
        """The number of cards in the deck."""
        return self.ranks * self.suits

    def changes(self) -> dict[str, Any]:
        """The options that differ from the defaults."""
        return {name: value for name, value in vars(self).items() if value != getattr(Rules, name)}

    def plays_like(self, other: "Rules") -> bool:
        """Whether the two differ only in `max_tricks` and in options that have no effect."""
        return self._in_effect() == other._in_effect()

    def _in_effect(self) -> dict[str, Any]:
        unused = {"max_tricks"}
        unused |= {"tie_choice", "face_down_cards"} if self.tie_break == "face_up" else set()
        unused |= {"put_back"} if self.reorder == "trick" else set()
        unused |= {"tie_players"} if self.players == 2 else set()
        return {name: value for name, value in vars(self).items() if name not in unused}


_OPTIONS = [*(field.name for field in dataclasses.fields(Rules)), "variant"]


class UnknownKeywordError(TypeError, ValueError):
    """TorchRL tries keywords on an env, and drops those that get Python's own error and words."""


def rules_from_keywords(keywords: Mapping[str, Any], base: Rules | None) -> Rules:
    """For an env, which takes all keywords that it does not know for rules."""
    for name in keywords:
        if name not in _OPTIONS:
            raise UnknownKeywordError(
                f"unknown rule {name!r} (unexpected keyword argument {name!r})."
                + _name_the_rules(name)
            )
    return Rules.from_options(keywords, base)


def _name_the_rules(unknown: str) -> str:
    return f"{did_you_mean(unknown, _OPTIONS)} The rules are {', '.join(_OPTIONS)}"


def has_tie_choice(rules: Rules) -> bool:
    """A face-up tie lifts no cards, so `tie_choice` has no effect there."""
    return rules.tie_choice and rules.tie_break == "face_down"


def check_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules value, such as Rules(players=3), not {rules!r}")
    return rules
