"""A person against agents, in the terminal."""

import sys
from collections.abc import Sequence

from drunkard_env import Decision, Event, Game
from drunkard_env.drawing import words
from drunkard_env.drawing.story import Moment, Story, lines_of
from drunkard_env.game import batch_of, saved_form, state_of
from drunkard_env.policies import Player, explain
from drunkard_training.play.hints import hint
from drunkard_training.play.questions import is_worth_asking, meetings_in, question, ranks_typed
from drunkard_training.play.saving import Autosave
from drunkard_training.play.seating import Seating, load_agent
from drunkard_training.reviewing.picks import picks_made
from drunkard_training.reviewing.prices import REFERENCE, Pricer
from drunkard_training.reviewing.reviews import review_picks

_SOME_ORDERS = "some"
_ALL_ORDERS = "me"
_HELP = f"""Type a card (a, Ace, 10♥), or a whole order (k 10 6), or:
  rules    how the game goes
  hint     what {REFERENCE}, a card counter, would pick, and your odds with each card
  orders   let it make all your orders (or: orders me, orders some, orders AGENT)
  finish   let it play the rest of the game
  undo     take back your last pick or order
  quit     leave the table; the game is saved"""


class GameByHand:
    """Asks a person for their picks, and tells them all that their seat sees.

    Args:
        game: The game so far.
        seating: Who plays which seat.
        orders_by: Who orders the person's cards: `me`, an agent, or `some`. With `some`, the person
            makes the orders that are worth asking for, and the reference agent the rest.
        autosave: Where the game is kept.
    """

    def __init__(self, game: Game, seating: Seating, orders_by: str, autosave: Autosave) -> None:
        self.game = game
        self._seating = seating
        self._seat = seating.seat
        self._autosave = autosave
        seating.sign(game)
        self._names = words.shown_names(saved_form(game))
        opponents = seating.opponents.values()
        rolled_out = [None if each.bundled == "random" else each for each in opponents]
        self._pricer = Pricer(game.rules, rolled_out)
        self._hand_orders_to(orders_by)
        self._is_finishing = False
        self._typed_picks: set[tuple[int, Decision | None]] = set()
        """The trick and the decision of each."""
        self._start_story()

    def play(self) -> None:
        """Returns when the game is over. Raises EOFError if the person leaves before that."""
        self._welcome()
        while self.game.to_move is not None:
            if self.game.to_move != self._seat:
                self._let_pick(self._seating.opponents[self.game.to_move])
            elif self._is_finishing:
                self._let_pick(self._pricer.reference)
            elif self._asks_person(self.game):
                self._ask_person()
            else:
                self._let_pick(self._orderer)
        self._tell_the_end()

    def save(self) -> None:
        """Write the game as it stands."""
        self._seating.sign(self.game)
        self._autosave.save(self.game)

    def costliest_picks(self) -> str:
        """Of those that the person typed. It is empty if they typed none."""
        made = picks_made(self.game, self._seat)
        own = [pick for pick in made if (pick.trick, pick.decision) in self._typed_picks]
        if not own:
            return ""
        found = review_picks(self.game, self._seat, own, self._pricer)
        if found.why_unpriced:
            differ = f"{len(found.shown)} of your {len(own)} picks were not {REFERENCE}'s."
            heading = f"{found.why_unpriced} {differ}"
        elif found.shown:
            heading = "Your costliest picks:"
        else:
            heading = "You made no clear mistake."
        return "\n  ".join([heading, *map(str, found.shown[:3])])

    def flags(self) -> list[str]:
        """To resume with. A saved game names only bundled agents, or a file could run code."""
        flags = []
        if self.game.to_move != self._seat:
            flags += ["--seat", str(self._seat)]
        opponents = [player.name for player in self._seating.opponents.values()]
        if set(opponents) != {"random"}:
            for name in opponents:
                flags += ["--opponent", name]
        if self._orders_by != _SOME_ORDERS:
            flags += ["--orders-by", self._orders_by]
        return flags

    # Who picks

    def _let_pick(self, player: Player) -> None:
        self.game.choose(self.game.ask(player))

    def _asks_person(self, game: Game) -> bool:
        if game.to_move != self._seat:
            return False
        if self._orders_by == _SOME_ORDERS:
            return is_worth_asking(game)
        return self._orders_by == _ALL_ORDERS or game.decision == "tie"

    def _hand_orders_to(self, name: str) -> None:
        if name.lower() in (_SOME_ORDERS, _ALL_ORDERS):
            self._orderer = self._pricer.reference
            self._orders_by = name.lower()
        else:
            self._orderer = load_agent(name, self.game.rules)
            self._orders_by = name

    # Asking

    def _ask_person(self) -> None:
        """Until they pick, undo, or hand the pick to an agent."""
        self.save()
        self._print_story(self._new_moments())
        print(f"\n{question(self.game)}")
        is_answered = False
        while not is_answered:
            line = input("> ").strip()
            if not sys.stdin.isatty():
                print(line)
            is_answered = self._obey(line)
        print()

    def _obey(self, line: str) -> bool:
        """Do what the person typed. Returns whether that settles the question."""
        command, _, argument = line.partition(" ")
        match command.lower():
            case "quit" | "exit":
                raise EOFError
            case "finish" | "auto":
                self._is_finishing = True
                return True
            case "orders" | "order":
                self._change_orders(argument.strip() or REFERENCE)
                return not self._asks_person(self.game)
            case "undo":
                return self._undo()
            case "hint" | "h" if not argument:
                print(hint(self.game, self._pricer, meetings_in(self.game)))
            case "rules":
                print("\n".join(words.rules_in_words(self.game.rules)))
            case "help" | "?" | "":
                print(_HELP)
            case _:
                return self._pick(line)
        return False

    def _pick(self, line: str) -> bool:
        try:
            ranks = ranks_typed(line, self.game)
        except ValueError as error:
            print(error)
            return False
        self._typed_picks.add((self.game.tricks, self.game.decision))
        self.game.choose(ranks[0])
        for rank in ranks[1:]:
            # Once the cards that are left have one rank, the game has run on by itself.
            if not state_of(self.game).picked:
                break
            self.game.choose(rank)
        return True

    def _change_orders(self, name: str) -> None:
        try:
            self._hand_orders_to(name)
        except (ValueError, TypeError, OSError) as error:
            print(explain(error))
        else:
            print(self._who_orders())

    def _undo(self) -> bool:
        """Go back to the start of the last decision that the person would be asked for."""
        saved = saved_form(self.game)
        again = Game(saved.rules, saved.seed, saved.hands)
        earlier = None
        for rank in saved.picks:
            if not state_of(again).picked and self._asks_person(again):
                earlier = again.copy()
            again.choose(rank)
        if earlier is None:
            print("You have no pick to take back.")
            return False
        self.game = earlier
        self._typed_picks = {each for each in self._typed_picks if each[0] <= earlier.tricks}
        self._start_story()
        self._new_moments()  # All of that has been told.
        print(f"You are back at trick {earlier.tricks}.")
        return True

    # Telling

    def _welcome(self) -> None:
        opponents = self._seating.opponents.items()
        seated = ", ".join(f"seat {seat} is {player.label}" for seat, player in opponents)
        print(f"You have seat {self._seat}; {seated}.")
        print(words.GOALS[self.game.rules.mode])
        if self.game.rules.reorder != "off":
            print(self._who_orders())
        print(f"\n{_HELP}\n")

    def _who_orders(self) -> str:
        if self._orders_by not in (_SOME_ORDERS, _ALL_ORDERS):
            return f"From now on {self._orderer.label} orders your cards. The ties stay yours."
        if self._orders_by == _SOME_ORDERS and self.game.rules.reorder == "trick":
            return f"You order the cards that you win in ties. {REFERENCE} makes your other orders."
        return "You make every order of your cards."

    def _start_story(self) -> None:
        self._story = Story(saved_form(self.game).deal(), self._names)
        self._events_told = 0

    def _new_moments(self) -> list[Moment]:
        events = batch_of(self.game).events(0, self._seat, since_pick=False)[self._events_told :]
        self._events_told += len(events)
        # The events count the seats from the person's.
        events[:, 1] = (events[:, 1] + self._seat) % self.game.rules.players
        return list(self._story.tell(events.tolist()))

    def _print_story(self, moments: Sequence[Moment]) -> None:
        for line in lines_of(moments):
            print(line)

    def _tell_the_end(self) -> None:
        """Once the person is out, they need not sit through the tricks of the others."""
        game = self.game
        moments = self._new_moments()
        last_trick = game.tricks
        for moment in moments:
            if moment.happening.kind == Event.OUT and self._seat in moment.happening.seats:
                last_trick = moment.scene.tricks
        self._print_story([moment for moment in moments if moment.scene.tricks <= last_trick])
        if last_trick < game.tricks:
            print(f"The others play on for {words.counted(game.tricks - last_trick, 'trick')}.")
        print(f"\n{words.ending(self._names, state_of(game))}.")
