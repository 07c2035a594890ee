"""A slow, plain second implementation of docs/rules.md. It shares no code with the engine."""


class Over(Exception):  # noqa: N818
    pass


class Reference:
    """`pick(seat, offer)` returns a rank, and `shuffle(cards)` a new list.

    `seen[seat]` lists what each seat has seen, as (what, whose, rank).
    """

    def __init__(self, rules, hands, pick, shuffle):
        self.rules, self.pick, self.shuffle = rules, pick, shuffle
        self.decks = [list(hand) for hand in hands]
        self.playing = list(range(rules.players))
        self.arranged = [0] * rules.players
        self.seen = [[] for _ in hands]
        self.tricks, self.losers = 0, []

    def play(self):
        try:
            self.go_out()
            while self.tricks < self.rules.max_tricks:
                self.trick()
                self.go_out()
        except Over:
            pass
        return self

    def go_out(self):
        empty = [seat for seat in self.playing if not self.decks[seat]]
        self.playing = [seat for seat in self.playing if self.decks[seat]]
        for seat in empty:
            self.show("OUT", seat)
        if empty and (self.rules.mode == "first_out" or not self.playing):
            self.losers = empty
        elif len(self.playing) == 1:
            self.losers = self.playing
        if self.losers:
            raise Over

    def trick(self):
        if self.rules.reorder == "deck":
            self.arrange_decks([seat for seat in self.playing if self.arranged[seat] <= 0])
        self.tricks += 1
        self.pot = []
        leaders = self.highest(self.lay(self.playing, "OPEN"))
        while len(leaders) > 1:
            leaders = self.tie_round(leaders)
        self.take(leaders[0])

    def tie_round(self, tied):
        face_down = self.rules.face_down_cards if self.rules.tie_break == "face_down" else 0
        laying = tied if self.rules.tie_players == "tied" else self.playing
        for lay in range(face_down + 1):
            self.go_out()
            laying = [seat for seat in laying if seat in self.playing] or self.playing
            if len(laying) == 1:
                return laying
            if lay == 0 and face_down and self.rules.tie_choice:
                self.tie_choice(
                    [seat for seat in laying if len(self.decks[seat]) > face_down], face_down + 1
                )
            turned = self.lay(laying, "FACE_DOWN" if lay < face_down else "FACE_UP")
        return self.highest(turned)

    def lay(self, seats, how):
        turned = {seat: self.decks[seat].pop(0) for seat in seats}
        for seat, card in turned.items():
            self.pot.append((seat, card))
            self.arranged[seat] -= 1
            self.show(how, seat, -1 if how == "FACE_DOWN" else card)
        return turned

    def highest(self, turned):
        cards = list(turned.values())
        upset = self.rules.six_beats_ace and 0 in cards and self.rules.ranks - 1 in cards
        return [seat for seat, card in turned.items() if card == (0 if upset else max(cards))]

    def tie_choice(self, seats, count):
        lifted = {seat: self.look(seat, self.decks[seat][:count]) for seat in seats}
        for seat, cards in lifted.items():
            rank = self.ask(seat, cards)
            del cards[max(place for place, card in enumerate(cards) if card == rank)]
            cards.append(rank)
        for seat, cards in lifted.items():
            self.decks[seat][:count] = self.put(seat, cards)

    def arrange_decks(self, seats):
        lifted = {seat: self.look(seat, self.decks[seat]) for seat in seats}
        orders = {seat: self.arrange(seat, cards) for seat, cards in lifted.items()}
        for seat, order in orders.items():
            self.decks[seat], self.arranged[seat] = self.put(seat, order), len(order)

    def take(self, winner):
        self.show("TAKE", winner)
        cards, rules = [card for _, card in self.pot], self.rules
        if rules.reorder == "trick":
            if not self.settled(winner):
                cards = self.put(winner, self.arrange(winner, self.look(winner, cards)))
        elif rules.put_back == "random":
            cards = self.shuffle(cards)
        elif rules.put_back == "high_first":
            cards.sort(reverse=True)
        else:
            first = {"seat_order": 0, "winner_first": winner, "winner_last": winner + 1}[
                rules.put_back
            ]
            round_table = [(first + step) % rules.players for step in range(rules.players)]
            cards = [card for seat in round_table for owner, card in self.pot if owner == seat]
        self.decks[winner] += cards

    def settled(self, winner):
        dry = [not self.decks[seat] for seat in self.playing if seat != winner]
        ends = any(dry) if self.rules.mode == "first_out" else all(dry)
        return ends or self.tricks == self.rules.max_tricks

    def arrange(self, seat, cards):
        order = []
        while cards:
            order.append(self.ask(seat, cards))
            cards.remove(order[-1])
        return order

    def ask(self, seat, cards):
        return cards[0] if len(set(cards)) == 1 else self.pick(seat, list(cards))

    def look(self, seat, cards):
        self.seen[seat] += [("LOOK", seat, card) for card in cards]
        return list(cards)

    def put(self, seat, cards):
        self.seen[seat] += [("PUT", seat, card) for card in cards]
        return cards

    def show(self, what, seat, rank=-1):
        for seen in self.seen:
            seen.append((what, seat, rank))


def splitmix_shuffle(state):
    """The engine's shuffles, from the state of its stream."""

    def shuffle(cards):
        nonlocal state
        cards = list(cards)
        for last in range(1, len(cards)):
            state = bits = (state + 0x9E3779B97F4A7C15) % 2**64
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
            other = ((bits ^ bits >> 31) >> 32) * (last + 1) >> 32
            cards[last], cards[other] = cards[other], cards[last]
        return cards

    return shuffle
