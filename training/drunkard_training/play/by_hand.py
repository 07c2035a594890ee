"""A person against agents, in the terminal."""

import dataclasses
import sys
from collections.abc import Sequence

from drunkard_agents.registry import AGENTS
from drunkard_env import Decision, Event, Rules
from drunkard_env.cards import card_name, parse_card, rank_and_suit, rank_name
from drunkard_env.checks import whole_number
from drunkard_env.drawing.scene import ending, scene_of, seat_names
from drunkard_env.drawing.text import draw_text
from drunkard_env.game import Game, batch_of, saved_form, state_of
from drunkard_env.players import bind
from drunkard_env.policies import Player, explain, resolve
from drunkard_env.policies.names import BUNDLED
from drunkard_training.evaluation.ranking import points
from drunkard_training.play.saving import Autosave
from drunkard_training.play.story import Story, lines_of
from drunkard_training.reviewing.picks import cards_to_meet, named, pending_pick, picks_made
from drunkard_training.reviewing.prices import REFERENCE, Pricer
from drunkard_training.reviewing.reviews import review_picks

_GOALS = {
    "last_with_cards": "Get rid of your cards: the last player with cards loses.",
    "first_out": "Keep your cards: the first player to run out loses.",
}
_HELP = f"""Type a card (a, Ace, 10, 10♥), or:
  hint     what {REFERENCE}, a card counter, would pick, and your odds with each card
  orders   let it order your cards while you keep the ties (or: orders AGENT, orders me)
  finish   let it play the rest of the game
  undo     take back your last pick
  quit     leave the table"""


class GameByHand:
    """The opponents sit in order after the person. `orders_by` makes the person's orders.

    With no `opponents`, they are those that the game names, or else random play.
    """

    def __init__(
        self,
        game: Game,
        seat: int,
        opponents: Sequence[str],
        orders_by: str | None,
        autosave: Autosave,
    ) -> None:
        self.game, players = game, game.rules.players
        self._seat = whole_number("seat", seat, 0, players - 1)
        saved, others = saved_form(game), [(seat + after) % players for after in range(1, players)]
        had = [saved.agents[other] for other in others]
        names = list(opponents) * (players - 1) if len(opponents) == 1 else opponents
        names = names or [f"{BUNDLED}{name if name in AGENTS else 'random'}" for name in had]
        if len(names) != players - 1:
            raise ValueError(
                f"give one --opponent, or one for each of the {players - 1} other seats"
            )
        self._opponents = dict(zip(others, map(self._load, names), strict=True))
        self._agents: list[str | None] = [None] * players
        """For the saved game. A seat that has changed hands has no name."""
        for other, player in self._opponents.items():
            if not saved.picks or player.bundled == saved.agents[other]:
                self._agents[other] = player.bundled
        seated = [None if each.bundled == "random" else each for each in self._opponents.values()]
        self._pricer = Pricer(game.rules, seated)
        self._orders_by = None if orders_by is None else self._load(orders_by)
        self._names = seat_names(game.rules, seat)
        self._story, self._finishing = Story(game, self._names, seat), False
        self._autosave, self._has_picked = autosave, False
        self._own_picks: set[tuple[int, Decision | None]] = set()
        """The trick and the decision of each pick that the person has typed."""

    def play(self) -> None:
        """Returns when the game is over. Raises EOFError if the person leaves before that."""
        game, others = self.game, self._opponents.items()
        seated = ", ".join(f"seat {seat} is {player.label}" for seat, player in others)
        print(f"You have seat {self._seat}; {seated}.\n{_GOALS[game.rules.mode]}\n{_HELP}\n")
        if self._orders_by:
            self._say_who_orders()
        while (seat := (game := self.game).to_move) is not None:
            if seat != self._seat:
                game.choose(game.ask(self._opponents[seat]))
            elif self._finishing:
                game.choose(game.ask(self._pricer.reference))
            elif not self._is_asked(game):
                game.choose(game.ask(self._orders_by))
            else:
                self.save()
                self._ask_person()
                self.save()
        self._catch_up()
        print(f"\n{ending(self._names, game.losers, game.tricks)}.")

    def save(self) -> None:
        saved_form(self.game).agents[:] = self._agents
        self.game.seat = self._seat
        self._autosave.save(self.game, self._has_picked)

    def costliest_picks(self) -> str:
        made = picks_made(self.game, self._seat)
        own = [pick for pick in made if (pick.trick, pick.decision) in self._own_picks]
        found = review_picks(self.game, self._seat, own, self._pricer)
        heading = "Your costliest picks:" if found.shown else "You made no clear mistake."
        if found.why_unpriced:
            differ = f"{len(found.shown)} of your {len(own)} picks were not {REFERENCE}'s."
            heading = f"{found.why_unpriced} {differ}"
        return "\n  ".join([heading, *map(str, found.shown[:3])])

    def flags(self) -> list[str]:
        """To resume with. A saved game names only bundled agents, or a file could run code."""
        flags = [] if self.game.to_move == self._seat else ["--seat", str(self._seat)]
        names = [player.name for player in self._opponents.values()]
        if any(name != "random" for name in names):
            flags += [word for name in names for word in ("--opponent", name)]
        return flags + (["--orders-by", self._orders_by.name] if self._orders_by else [])

    def _load(self, name: str) -> Player:
        """One that cannot play these rules fails now."""
        return bind(resolve(name), self.game.rules).player

    def _catch_up(self) -> None:
        moments = self._story.tell()
        for line in lines_of(moment for moment in moments if moment.kind != Event.LOOK):
            print(line)

    def _ask_person(self) -> None:
        """Until they pick, or hand the pick to an agent."""
        self._catch_up()
        game, rules = self.game, self.game.rules
        scene = scene_of(rules, state_of(game), self._seat)
        print(f"\n{draw_text(scene)}{self._last_cards()}")
        while self._is_asked(game) and not self._finishing:
            typed = input("> ").strip()
            if not sys.stdin.isatty():
                print(typed)
            command, _, name = typed.partition(" ")
            if (command := command.lower()) in ("quit", "exit"):
                raise EOFError
            if command in ("finish", "auto"):
                self._finishing = True
            elif command in ("orders", "order"):
                self._hand_over(name.strip() or REFERENCE)
            elif typed.lower() in ("hint", "h"):
                print(hint(game, self._pricer))
            elif command == "undo":
                if self._undo():
                    return
            elif command in ("help", "?", ""):
                print(_HELP)
            elif (rank := _rank_on_offer(typed, scene.offer, rules)) is not None:
                self._own_picks.add((game.tricks, game.decision))
                game.choose(rank)
                self._has_picked = True
                return
            else:
                offer = " ".join(card_name(card, rules) for card in scene.offer)
                print(f"{typed[:20]!r} is not on offer. Pick one of {offer}, or type 'help'.")

    def _is_asked(self, game: Game) -> bool:
        return game.to_move == self._seat and (game.decision == "tie" or not self._orders_by)

    def _undo(self) -> bool:
        """Go back to the last pick that the person would be asked for, if there is one."""
        saved = saved_form(self.game)
        again, last = Game(saved.rules, saved.seed, saved.hands), None
        for number, rank in enumerate(saved.picks):
            last = number if self._is_asked(again) else last
            again.choose(rank)
        if last is None:
            print("You have no pick to take back.")
            return False
        self.game = Game(saved.rules, saved.seed, saved.hands)
        for rank in saved.picks[:last]:
            self.game.choose(rank)
        self._own_picks = {each for each in self._own_picks if each[0] <= self.game.tricks}
        self._story = Story(self.game, self._names, self._seat)
        list(self._story.tell())  # All of that has been told.
        print(f"You take back the {rank_name(saved.picks[last], saved.rules)}.")
        return True

    def _last_cards(self) -> str:
        """A line with the two cards before this pick, which the rules of thumb look back at."""
        state = state_of(self.game)
        if state.decision == "tie":
            return ""
        kept = state.deck_sizes[self._seat] if state.decision == "trick" else 0
        cards = (self._story.put_under[-kept:] if kept else []) + state.picked
        names = ", and before it ".join(card_name(card, self.game.rules) for card in cards[:-3:-1])
        verb = "put under" if state.decision == "trick" else "placed"
        return f"\nThe last card that you {verb}: {names}" if cards else ""

    def _hand_over(self, name: str) -> None:
        try:
            self._orders_by = None if name.lower() == "me" else self._load(name)
        except (ValueError, TypeError, OSError) as error:
            print(explain(error))
        else:
            self._say_who_orders()

    def _say_who_orders(self) -> None:
        if self._orders_by:
            print(f"From now on {self._orders_by.label} orders your cards. The ties stay yours.")
        else:
            print("You order your own cards.")


def hint(game: Game, pricer: Pricer) -> str:
    """Each rank is priced as the start of an order that the reference finishes."""
    rules, pending = game.rules, pending_pick(batch_of(game))
    begun = [dataclasses.replace(pending, ranks=(rank,)) for rank in sorted(set(game.offer))]
    picks = list(pricer.priced(pricer.compared(begun), game.to_move or 0))
    advice = f"{pricer.reference.name} would pick {named(picks[0].reference, rules)}."
    lines = [f"{advice} {pricer.why_unpriced or 'Your chance to lose:'}"]
    for pick in picks:
        if pick.cost is not None:
            cost = f"  (costs {points(pick.cost)} points)" if pick.differs else ""
            lines.append(f"  {rank_name(pick.ranks[0], rules):>2}  {pick.chance:6.1%}{cost}")
    return "\n".join([*lines, cards_to_meet(game)]).rstrip()


def _rank_on_offer(typed: str, offer: Sequence[int], rules: Rules) -> int | None:
    try:
        rank, suit = parse_card(typed, rules)
    except ValueError:
        return None
    suits = [its_suit for its_rank, its_suit in map(rank_and_suit, offer) if its_rank == rank]
    return rank if suits and suit in (None, *suits) else None
