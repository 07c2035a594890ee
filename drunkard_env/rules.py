"""The options of the game, as one frozen and validated value."""

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args

from drunkard_env.checks import did_you_mean, one_of, true_or_false, whole_number

Mode = Literal["last_with_cards", "first_out"]
"""The values of `Rules.mode`."""
TieBreak = Literal["face_down", "face_up"]
"""The values of `Rules.tie_break`."""
Reorder = Literal["off", "trick", "deck"]
"""The values of `Rules.reorder`."""
PutBack = Literal["random", "seat_order", "winner_first", "winner_last", "high_first"]
"""The values of `Rules.put_back`."""
TiePlayers = Literal["all", "tied"]
"""The values of `Rules.tie_players`."""

Decision = Literal["tie", "trick", "deck"]
"""What a pick is for: a tie choice, the order of a won trick, or the order of a whole deck."""
DECISIONS: tuple[Decision, ...] = get_args(Decision)


class Variant(NamedTuple):
    """The two rules that say which decisions a game has."""

    tie_choice: bool
    reorder: Reorder


VARIANTS: Mapping[str, Variant] = MappingProxyType(
    {
        "classic": Variant(tie_choice=False, reorder="off"),
        "tie": Variant(tie_choice=True, reorder="off"),
        "reorder": Variant(tie_choice=False, reorder="trick"),
        "deck": Variant(tie_choice=False, reorder="deck"),
        "house": Variant(tie_choice=True, reorder="trick"),
    }
)

RANGES = {
    "players": (2, 4),
    "face_down_cards": (1, 3),
    "ranks": (2, 13),
    "suits": (1, 4),
    "max_tricks": (1, 10**9),
}
"""The lowest and the highest value of each rule that is a number."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """How a game is played. The defaults are those of `Drunkard-v0`.

    Give the options by name, as in `Rules(players=3, mode="first_out")`. A value cannot be changed
    once it is made. docs/rules.md has the rules in full.

    Raises:
        ValueError: If an option has a value that it does not allow.
    """

    players: int = 2
    """The number of players, from 2 to 4."""
    mode: Mode = "last_with_cards"
    """Who loses: the last player who has cards, or the first who runs out (`"first_out"`)."""
    tie_break: TieBreak = "face_down"
    """Whether a tie goes on with a card face down and then one face up, or just one face up."""
    tie_choice: bool = True
    """Whether players look at the cards that a tie takes, and pick the one to play face up.

    It has no effect with `tie_break="face_up"`.
    """
    reorder: Reorder = "trick"
    """Which cards a player puts in order: those just won, their whole deck, or none (`"off"`)."""
    put_back: PutBack = "random"
    """The order in which won cards go under the deck. It has no effect with `reorder="trick"`.

    `"random"` shuffles them, and `"high_first"` sorts them. The others go player by player, from
    seat 0 (`"seat_order"`), from the winner (`"winner_first"`), or from the seat after the winner
    (`"winner_last"`).
    """
    face_down_cards: int = 1
    """How many cards each player lays face down in a round of a tie, from 1 to 3.

    It has no effect with `tie_break="face_up"`.
    """
    tie_players: TiePlayers = "all"
    """Who lays more cards after a tie: all players, or only the `"tied"` ones."""
    six_beats_ace: bool = True
    """Whether the lowest rank counts as the highest when it is turned up with an ace."""
    ranks: int = 9
    """The number of ranks in the deck, from 2 to 13. The highest is always the ace."""
    suits: int = 4
    """The number of cards of each rank, from 1 to 4."""
    max_tricks: int = 10_000
    """A game that nobody has lost after so many tricks stops, and counts as unfinished."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type is int:
                value = whole_number(field.name, value, *RANGES[field.name])
            elif field.type is bool:
                value = true_or_false(field.name, value)
            else:
                value = one_of(field.name, value, get_args(field.type))
            # Store the plain value that the check made of it. The usual way is frozen.
            object.__setattr__(self, field.name, value)

    @classmethod
    def from_options(
        cls, options: Mapping[str, Any], base: "Rules | Mapping[str, Any] | None" = None
    ) -> "Rules":
        """Make rules from a dict of options, which may name a variant.

        Args:
            options: Values by the names of the rules. The key `"variant"` sets both `tie_choice`
                and `reorder`, except where those are given too.
            base: The rules to start from, or a dict of their options. By default, `Rules()`.

        Returns:
            The base, with these options changed.

        Raises:
            ValueError: If a name is unknown, or a value is not allowed.
        """
        for name in options:
            if name not in _OPTIONS:
                raise ValueError(f"unknown rule {name!r}.{_name_the_rules(name)}")
        if base is None:
            base = cls()
        elif isinstance(base, Mapping):  # An env's spec comes back from JSON like this.
            base = cls.from_options(base)

        changes = dict(options)
        if "variant" in changes:
            variant = VARIANTS[one_of("variant", changes.pop("variant"), VARIANTS)]
            changes.setdefault("tie_choice", variant.tie_choice)
            changes.setdefault("reorder", variant.reorder)
        return dataclasses.replace(check_rules(base), **changes)

    @property
    def variant(self) -> str | None:
        """The named variant with the decisions that this game really has, if there is one."""
        own = Variant(has_tie_choice(self), self.reorder)
        for name, variant in VARIANTS.items():
            if variant == own:
                return name
        return None

    @property
    def cards(self) -> int:
        """The number of cards in the deck."""
        return self.ranks * self.suits

    def changes(self) -> dict[str, Any]:
        """The options that differ from the defaults, as a dict that `from_options` takes."""
        return {name: value for name, value in vars(self).items() if value != getattr(Rules, name)}

    def plays_like(self, other: "Rules") -> bool:
        """Tell whether two sets of rules make the same game.

        Args:
            other: The rules to compare with.

        Returns:
            True if they differ only in `max_tricks` and in options that have no effect.
        """
        return self._in_effect() == other._in_effect()

    def _in_effect(self) -> dict[str, object]:
        """The options that change the game under these rules."""
        unused = {"max_tricks"}
        if self.tie_break == "face_up":
            unused.update(["tie_choice", "face_down_cards"])
        if self.reorder == "trick":
            unused.add("put_back")
        if self.players == 2:
            unused.add("tie_players")
        return {name: value for name, value in vars(self).items() if name not in unused}


_OPTIONS = [*(field.name for field in dataclasses.fields(Rules)), "variant"]


class UnknownKeywordError(TypeError, ValueError):
    """An env was given a keyword that is neither one of its own nor a rule.

    It is a `TypeError` too, with the words "unexpected keyword argument", as Python's own error
    is. TorchRL tries keywords on an env, and drops those that fail in just that way.
    """


def rules_from_keywords(keywords: Mapping[str, object], base: Rules | None) -> Rules:
    """An env's rules: `base`, changed by all the keywords that the env itself does not know."""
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
    """Whether players really get a tie choice. A face-up tie lifts no cards, so it has none."""
    return rules.tie_choice and rules.tie_break == "face_down"


def cards_face_down(rules: Rules) -> int:
    """How many cards each player really lays face down in a round of a tie."""
    return rules.face_down_cards if rules.tie_break == "face_down" else 0


def check_rules(rules: object) -> Rules:
    """Return a user's argument if it is a `Rules` value, and raise a `TypeError` if not."""
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules value, such as Rules(players=3), not {rules!r}")
    return rules
