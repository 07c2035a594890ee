"""How a game is put into words. The terminal, the GIF and the page all take theirs from here."""

from collections.abc import Iterable, Sequence

from drunkard_env._engine.batch import State
from drunkard_env._engine.decks import RememberedCard
from drunkard_env.cards import card_name, rank_and_suit, rank_name, rank_word, winning_rank
from drunkard_env.rules import Decision, Rules, has_tie_choice
from drunkard_env.saved import SavedGame

YOU = "You"
LONGEST_NAME = 32
PROMPTS: dict[Decision, str] = {
    "tie": "Tie: pick the card to play face up",
    "trick": "Pick the next card to go under the deck",
    "deck": "Arrange the deck: pick the next card from the top",
}
GOALS = {
    "last_with_cards": "Get rid of your cards: the last player with cards loses.",
    "first_out": "Keep your cards: the first player to run out loses.",
}


def seat_names(rules: Rules, viewer: int | None = None) -> list[str]:
    """For a game whose players have no names."""
    names = [f"Seat {seat}" for seat in range(rules.players)]
    if viewer is not None:
        names[viewer] = YOU
    return names


def shown_names(game: SavedGame, longest: int = LONGEST_NAME) -> list[str]:
    """Each seat's name. A long one loses its middle, and equal ones get their seat's number."""
    unnamed = seat_names(game.rules, game.seat)
    names = [_shortened(name or unnamed[seat], longest) for seat, name in enumerate(game.names)]
    repeated = {name for name in names if names.count(name) > 1}
    for seat, name in enumerate(names):
        if name in repeated:
            names[seat] = f"{name} ({seat})"
    return names


def _shortened(name: str, longest: int) -> str:
    if len(name) <= longest:
        return name
    kept = (longest - 1) // 2
    return f"{name[:kept]}…{name[-kept:]}"


def says(name: str, verb: str) -> str:
    """`You take`, but `Seat 1 takes`."""
    if name == YOU:
        return f"{name} {verb}"
    if verb == "go":
        return f"{name} goes"
    return f"{name} {verb}s"


def counted(number: int, noun: str) -> str:
    """`1 card`, but `2 cards`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}s"


def status(deck_size: int, is_playing: bool) -> str:
    """What stands beside a seat's name."""
    if not is_playing:
        return "out"
    return counted(deck_size, "card")


def listed(words: Sequence[str], last_joint: str) -> str:
    """`6, 9 or A`."""
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} {last_joint} {words[-1]}"


def card_names(cards: Iterable[int], rules: Rules) -> str:
    """`K♠ 10♥`."""
    return " ".join(card_name(card, rules) for card in cards)


def upset(rules: Rules) -> str:
    """`The six beats the ace`, or the lowest rank of another deck."""
    return f"The {rank_word(0, rules)} beats the ace"


def remarks_on(turned: Sequence[int], rules: Rules) -> list[str]:
    """What needs saying about the cards that were just turned up."""
    ranks = [rank_and_suit(card)[0] for card in turned]
    best = winning_rank(ranks, rules)
    remarks = []
    if best != max(ranks):
        remarks.append(f"{upset(rules)}!")
    if ranks.count(best) > 1:
        remarks.append("A tie!")
    return remarks


def pick_made(name: str, decision: Decision, cards: Sequence[int], rules: Rules) -> str:
    """What a seat decided. The `cards` are in the order in which it put them back."""
    if decision == "trick":
        return f"{says(name, 'put')} them under as {card_names(cards, rules)}."
    if decision == "deck":
        return f"{says(name, 'arrange')} the deck as {card_names(cards, rules)}."
    if len({rank_and_suit(card)[0] for card in cards}) == 1:
        return f"{says(name, 'lift')} {card_names(cards, rules)}: no choice."
    face_up = card_name(cards[-1], rules)
    return f"{says(name, 'pick')} {face_up} over {card_names(cards[:-1], rules)}."


def pick_due(name: str, decision: Decision, offer: Sequence[int], rules: Rules) -> str:
    """Where a game that is not over stands."""
    if decision == "tie":
        return f"{name} must now turn up one of {card_names(offer, rules)}."
    return f"{name} must now order {card_names(offer, rules)}."


def one_of_these(cards: Sequence[RememberedCard], rules: Rules) -> str:
    """All that one of these cards may be, as in `6, 9 or an unseen card`."""
    ranks = sorted({rank for card in cards for rank in card.ranks})
    options = [rank_name(rank, rules) for rank in ranks]
    if any(card.may_be_unseen for card in cards):
        options.append("an unseen card")
    if not options:
        return "a card not yet won"
    return listed(options, "or")


def will_meet(subject: str, cards: int, met: str) -> str:
    """`Card 1 will meet K.`, or for several cards `Cards 1–2 will each meet 6 or A.`"""
    if cards == 1:
        return f"{subject} will meet {met}."
    return f"{subject} will each meet {met}."


def ending(names: Sequence[str], state: State) -> str:
    """Who lost a game that is over. If a seat is called `You` and is safe, it says that you win."""
    after = f"after {counted(state.tricks, 'trick')}"
    losers = sorted((names[seat] for seat in state.losers), key=lambda name: name != YOU)
    if not losers:
        outcome = f"Unfinished {after}"
    elif len(losers) == 1:
        outcome = f"{says(losers[0], 'lose')} {after}"
    else:
        outcome = f"{says(losers[0], 'lose')} {after}, together with {listed(losers[1:], 'and')}"
    if YOU in names and state.loser_share[names.index(YOU)] == 0:
        return f"You win! {outcome}"
    return outcome


def rules_in_words(rules: Rules) -> list[str]:
    """These rules, in a few sentences."""
    ranks = " ".join(rank_name(rank, rules) for rank in range(rules.ranks))
    lines = [
        GOALS[rules.mode],
        "Everyone turns up their top card. The highest takes them all, under its owner's deck.",
        f"The ranks are {ranks}, and suits never matter.",
    ]
    if rules.six_beats_ace:
        lines.append(f"{upset(rules)}, but without an ace it is the lowest card.")
    lines.append(_tie_rule(rules))
    if has_tie_choice(rules):
        lines.append("You look at those cards first, and pick the one to turn up.")
    if rules.reorder == "trick":
        lines.append("You order the cards that you win. That decides which cards they meet later.")
    if rules.reorder == "deck":
        lines.append("You arrange your whole deck, and do so again once you have played it.")
    return lines


def _tie_rule(rules: Rules) -> str:
    who = {"all": "everyone lays", "tied": "the tied players lay"}[rules.tie_players]
    if rules.tie_break == "face_up":
        return f"In a tie, {who} one more card face up, which decides."
    face_down = counted(rules.face_down_cards, "card")
    return f"In a tie, {who} {face_down} face down and one face up, which decides."
