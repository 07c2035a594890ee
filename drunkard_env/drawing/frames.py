"""A game as the frames of its page. All is worked out here, so the page's script only draws."""

import itertools
from collections.abc import Sequence
from typing import TypedDict

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.decks import RememberedCard, remembered_decks, true_decks
from drunkard_env._engine.rounds import Round, play_rounds
from drunkard_env.cards import SUITS, card_name, rank_name
from drunkard_env.drawing import words
from drunkard_env.drawing.story import Moment, Story
from drunkard_env.layout import Event
from drunkard_env.rules import Rules
from drunkard_env.saved import SavedGame

MAX_TRICKS = 2000
"""A page shows no more. Games that last longer mostly go round in circles."""
_MOST_RANKS_ON_A_CARD = 5


class Frame(TypedDict):
    """The game after a plain trick, or after one round of a tie."""

    trick: int
    picks_made: int
    lines: list[tuple[int | None, str]]
    """What happened, each sentence after the seat whose pick it tells, if it tells one."""
    ending: str
    laid: Sequence[Sequence[int | None]]
    """Each seat's cards on the table. None lies face down."""
    winner: int | None
    is_tie: bool
    statuses: list[str]
    """For each seat, as in `17 cards`."""
    decks: list[list[int]]
    remembered: list[list[list[int]]]
    """By viewer, seat and depth: a number in the page's `memories`."""
    just_won: list[int]
    """The depths at which the winner's new cards lie."""
    meets: str
    """What those cards will meet, as the winner remembers it."""


class Memory(TypedDict):
    """How to draw a remembered card."""

    labels: list[str]
    is_known: bool
    mixed_with_next: bool
    hint: str


class PageData(TypedDict):
    """All that the page's script gets."""

    names: list[str]
    viewer: int
    """The seat whose memory is shown at first."""
    start: int
    """The frame to open at."""
    goal: str
    rules: list[str]
    cards: list[str]
    memories: list[Memory]
    frames: list[Frame]


def page_data(game: SavedGame, viewer: int) -> PageData:
    """Play the game again, and note a frame after each round."""
    rules = game.rules
    names = words.shown_names(game)
    batch = game.deal()
    camera = _Camera(batch, names)
    frames: list[Frame] = []
    start = 0
    for played in play_rounds(batch, game.picks):
        state = batch.state(0)
        if state.tricks > MAX_TRICKS:
            frames[-1]["ending"] = f"The game goes on, but a page shows only {MAX_TRICKS:,} tricks."
            break
        frames.append(camera.frame(played))
    else:
        frames[-1]["ending"] = _last_words(batch, names)
        if not state.over:  # Someone is in the middle of it, and wants to see where it stands.
            start = len(frames) - 1
    frames[0]["lines"].insert(0, (None, "The cards are dealt."))
    return PageData(
        names=names,
        viewer=viewer,
        start=start,
        goal=words.GOALS[rules.mode],
        rules=words.rules_in_words(rules)[1:],
        cards=[card_name(card, rules) for card in range(len(SUITS) * rules.ranks)],
        memories=[_memory(card, rules) for card in camera.memory_numbers],
        frames=frames,
    )


class _Camera:
    """Takes frames of the game in a batch, while something else plays it on."""

    def __init__(self, batch: Batch, names: Sequence[str]) -> None:
        self._batch = batch
        self._story = Story(batch, names)
        self.memory_numbers: dict[RememberedCard, int] = {}
        """The same few memories recur in all frames, so the page holds each only once."""

    def frame(self, played: Round) -> Frame:
        moments = list(self._story.tell(played.events))
        now = self._story.scene()
        state = self._batch.state(0)
        decks = true_decks(self._batch)
        remembered = [remembered_decks(self._batch, viewer) for viewer in range(len(decks))]
        frame = Frame(
            trick=now.tricks,
            picks_made=played.picks_made,
            lines=[_line(moment) for moment in moments],
            ending="",
            laid=now.laid,
            winner=None,
            is_tie=any(now.laid) and not state.over,
            statuses=list(map(words.status, state.deck_sizes, now.playing)),
            decks=decks,
            remembered=[[self._numbered(deck) for deck in known] for known in remembered],
            just_won=[],
            meets="",
        )
        for moment in moments:
            if moment.happening.kind == Event.TAKE:
                winner = moment.happening.seats[0]
                won = range(moment.scene.deck_sizes[winner], len(decks[winner]))
                frame["laid"] = moment.scene.laid
                frame["winner"] = winner
                frame["just_won"] = list(won)
                frame["meets"] = _meets(won, winner, remembered[winner], now.rules)
        return frame

    def _numbered(self, deck: Sequence[RememberedCard]) -> list[int]:
        return [self.memory_numbers.setdefault(card, len(self.memory_numbers)) for card in deck]


def _line(moment: Moment) -> tuple[int | None, str]:
    kind, seats, _ = moment.happening
    if kind == Event.PUT:
        return seats[0], moment.words
    return None, moment.words


def _meets(won: range, winner: int, decks: Sequence[Sequence[RememberedCard]], rules: Rules) -> str:
    """For two players, if the winner knows its order. With more, the picture says it better."""
    own = decks[winner]
    if rules.players != 2 or not all(own[depth].is_known for depth in won):
        return ""

    def met_at(depth: int) -> str:
        return words.one_of_these(decks[1 - winner][depth : depth + 1], rules)

    sentences = []
    for met, depths in itertools.groupby(won, key=met_at):
        ranks = [rank_name(own[depth].ranks[0], rules) for depth in depths]
        sentences.append(words.will_meet(f"The {words.listed(ranks, 'and')}", len(ranks), met))
    return " ".join(sentences)


def _memory(card: RememberedCard, rules: Rules) -> Memory:
    labels = [rank_name(rank, rules) for rank in card.ranks]
    if len(labels) > _MOST_RANKS_ON_A_CARD:
        labels = ["?"]
    elif labels and card.may_be_unseen:
        labels.append("?")
    return Memory(
        labels=labels,
        is_known=card.is_known,
        mixed_with_next=card.mixed_with_next,
        hint=words.one_of_these([card], rules),
    )


def _last_words(batch: Batch, names: Sequence[str]) -> str:
    state = batch.state(0)
    if state.to_move is None or state.decision is None:
        return f"{words.ending(names, state)}."
    return words.pick_due(names[state.to_move], state.decision, state.offer, batch.rules)
