"""What a person is asked in the terminal, and how their answer is read."""

import itertools
from collections.abc import Sequence

from drunkard_env import Game, Rules
from drunkard_env._engine.for_training import remembered_decks
from drunkard_env.cards import parse_card, rank_and_suit, rank_name
from drunkard_env.drawing import words
from drunkard_env.drawing.meetings import Meetings
from drunkard_env.drawing.text import draw_cards
from drunkard_env.game import batch_of, saved_form, state_of


def meetings_in(game: Game) -> Meetings:
    """What the cards on offer will meet."""
    return Meetings(batch_of(game), words.shown_names(saved_form(game)))


def is_worth_asking(game: Game) -> bool:
    """Whether a pick is more than the order of a plain trick, with one card from each player.

    Most picks are of that kind, and a game that asks for them all is too long to finish.
    """
    state = state_of(game)
    cards = len(state.picked) + len(state.offer)
    return state.decision != "trick" or cards > len(state.playing)


def question(game: Game) -> str:
    """What to decide, the cards on offer, and what they will meet."""
    state = state_of(game)
    cards = draw_cards(state.offer, game.rules)
    if state.decision == "tie":
        task = f"{words.PROMPTS['tie']}. It meets {meetings_in(game).cards_met(0)}."
        return f"{task}\n{cards}"
    what = "the cards that you won"
    if state.decision == "deck":
        what = "your deck"
    if state.picked:
        what = f"the rest of {what}"
    example = " ".join(rank_name(rank, game.rules).lower() for rank in game.offer)
    task = f"Order {what}. The first one is played first. For example: {example}"
    return "\n".join([task, cards, *_last_cards(game), *_places(game)])


def _places(game: Game) -> list[str]:
    """A line for each run of places that meet the same cards."""
    meetings = meetings_in(game)
    lines = []
    for met, run in itertools.groupby(range(len(game.offer)), key=meetings.cards_met):
        numbers = [place + 1 for place in run]
        subject = f"  Card {numbers[0]}"
        if len(numbers) > 1:
            subject = f"  Cards {numbers[0]}–{numbers[-1]}"
        lines.append(words.will_meet(subject, len(numbers), met))
    if game.decision == "deck":
        lines.append("  That holds until the other deck is arranged anew.")
    return lines


def _last_cards(game: Game) -> list[str]:
    """A line with the two cards before this order, whose ties would take in its first card."""
    state = state_of(game)
    seat = state.to_move or 0
    ranks = []
    if state.decision == "trick":
        last_two = remembered_decks(batch_of(game), seat)[seat][-2:]
        ranks = [card.ranks[0] for card in last_two if card.is_known]
    ranks += [rank_and_suit(card)[0] for card in state.picked]
    names = " ".join(rank_name(rank, game.rules) for rank in ranks[-2:])
    if not names:
        return []
    line = f"  They come after your {names}."
    chance = meetings_in(game).chance_to_be_in_tie()
    if chance:
        line += f" Chance of a tie there, which card 1 would then join: {chance:.0%}."
    return [line]


def ranks_typed(line: str, game: Game) -> list[int]:
    """Read one card, or for an order any number of them, as in `k 10` or `ace, ten of hearts`.

    Raises:
        ValueError: With words for the person, if these are not cards on offer.
    """
    offer = state_of(game).offer
    names = line.split()
    if "," in line:
        names = [name for name in line.split(",") if name.strip()]
    ranks = _ranks_of(names, offer, game.rules) or _ranks_of([line], offer, game.rules)
    if not ranks:
        cards = words.card_names(offer, game.rules)
        raise ValueError(f"{line[:40]!r} is not on offer. Your cards are {cards}. Or type 'help'.")
    if game.decision == "tie" and len(ranks) > 1:
        raise ValueError("Only one card is turned up: type that one.")
    return ranks


def _ranks_of(names: Sequence[str], offer: Sequence[int], rules: Rules) -> list[int]:
    """Empty unless each name stands for another card of the offer."""
    if len(names) > len(offer):
        return []
    try:
        cards = [parse_card(name, rules) for name in names]
    except ValueError:
        return []
    offered = [rank_and_suit(card) for card in offer]
    offered_ranks = [rank for rank, _ in offered]
    ranks = [rank for rank, _ in cards]
    for rank, suit in cards:
        if ranks.count(rank) > offered_ranks.count(rank):
            return []
        if suit is not None and (rank, suit) not in offered:
            return []
    return ranks
