"""The rules of play. The numbers are those of docs/rules.md."""

from drunkard_env._engine.decisions import lift_from_decks, lift_pot, put_on_decks
from drunkard_env._engine.events import could_lose_events, note_offers, note_seats
from drunkard_env._engine.machine.bits import count_bits, each_bit, has, is_machine_code, lowest_bit
from drunkard_env._engine.machine.chance import shuffle
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.tally import count, highest, one
from drunkard_env._engine.memory import (
    deduce_face_down,
    see_face_down,
    see_face_up,
    see_pot_taken,
)
from drunkard_env._engine.record import (
    CHECKING,
    DECK_ORDER,
    GAME_STREAM,
    LAYING,
    MAX_SEATS,
    OPENING_LAY,
    OVER,
    PUTTING,
    TAKING,
    TIE_CHOICE,
    TRICK_ORDER,
    WAITING,
    Record,
    add_to_bottom,
    card_at,
    rank_of,
    seat_count,
)
from drunkard_env.layout import Event


@inlined
def lays_per_call() -> int:
    """A game may go round in circles. Ctrl-C and the switch to machine code wait for the call."""
    return 2_000_000 if is_machine_code() else 2_000


@part_of_caller
def run_on(game: Record, needed: int, lays: int, history: bool) -> int:
    """Play until a pick is due, the game is over, or a seat in the mask `needed` is out.

    It pauses after so many `lays`, or for a `history` to be archived. Returns the lays left.
    """
    while goes_on(game, needed) and lays and not (history and could_lose_events(game)):
        play_lay(game)
        lays -= 1
    return lays


@inlined
def goes_on(game: Record, needed: int) -> bool:
    return bool(game.stage < WAITING and game.playing & needed == needed)


@inlined
def play_lay(game: Record) -> None:
    """Play up to one lay with all that follows from it, or stop where a pick is due."""
    if game.stage == PUTTING:
        put_picks(game)
    if game.stage == CHECKING:
        check_players(game)
    if game.stage == LAYING:
        lay_cards(game)
    if game.stage == TAKING:
        take_pot(game)


@part_of_caller
def check_players(game: Record) -> None:
    """What comes before each lay: rules 6 to 10, then any decision."""
    game.stage = LAYING
    empty = _without_cards(game)
    if empty:
        _go_out(game, empty)
        if game.stage != LAYING:
            return
    if game.lay == OPENING_LAY:
        if game.tricks == game.rules.max_tricks:
            game.stage, game.sharers, game.unfinished = OVER, game.playing, True
        elif game.rules.reorder.deck:
            due = 0
            for seat in range(MAX_SEATS):
                due |= int(game.laid[seat] >= game.arranged_until[seat]) << seat
            if due & game.playing:
                lift_from_decks(game, DECK_ORDER, due & game.playing)
    elif game.lay == 1 and game.rules.tie_choice:
        able = 0
        for seat in range(MAX_SEATS):
            able |= int(game.size[seat] > game.rules.face_down_cards) << seat
        if able & game.contenders:
            lift_from_decks(game, TIE_CHOICE, able & game.contenders)


@part_of_caller
def lay_cards(game: Record) -> None:
    """Rules 3 to 5: each contender lays their top card."""
    first_place = place = game.pot_size
    turned = holders = 0  # Per rank: a count of the cards, and a mask of the seats that lay them.
    for seat in range(seat_count(game)):
        if has(game.contenders, seat):
            card = card_at(game, seat, 0)
            game.laid[seat] += 1
            game.size[seat] -= 1
            game.pot[place], game.pot_seat[place], game.turned[seat] = card, seat, card
            place += 1
            turned += one(rank_of(card))
            holders += one(rank_of(card)) << seat
    game.pot_size, game.stage = place, CHECKING
    face_down = OPENING_LAY < game.lay <= game.rules.face_down_cards
    if game.notes_events:
        shown = Event.OPEN if game.lay == OPENING_LAY else Event.FACE_UP
        note_seats(game, Event.FACE_DOWN if face_down else shown, game.contenders)
    if face_down:
        game.pot_face_down |= (1 << place) - (1 << first_place)
        game.lay += 1
        for viewer in each_bit(game.remembering_seats):
            for seat in each_bit(game.contenders):
                see_face_down(game.memory[viewer], seat, game.turned[seat])
        return
    game.tricks += game.lay == OPENING_LAY
    game.pot_shown += turned
    for viewer in each_bit(game.remembering_seats):
        for seat in range(seat_count(game)):
            if has(game.contenders, seat):
                see_face_up(game.memory[viewer], seat, game.turned[seat])
        if game.lay != OPENING_LAY and game.rules.tie_choice:
            deduce_face_down(game, viewer)
    _compare(game, turned, holders)


@part_of_caller
def take_pot(game: Record) -> None:
    """Rule 3: the winner puts the pot under their deck, or lifts it to choose the order."""
    if game.notes_events:
        note_seats(game, Event.TAKE, 1 << game.winner)
    # Random play that remembers nothing need not look: a shuffle of the pot gives the same order.
    looks = not has(game.random_seats & ~game.remembering_seats, game.winner)
    if game.rules.reorder.trick and looks and not _is_settled(game):
        lift_pot(game)
        return
    if game.rules.reorder.trick or game.rules.put_back.random:
        stream = game.winner if game.rules.reorder.trick else GAME_STREAM
        shuffle(game.pot, 0, game.pot_size, game.streams, stream)
    else:
        _sort_pot(game)
    _put_pot_under(game)


@part_of_caller
def put_picks(game: Record) -> None:
    if game.notes_events:
        note_offers(game, Event.PUT)
    if game.decision == TRICK_ORDER:
        for place in range(game.pot_size):
            game.pot[place] = game.offer[game.winner][place]
        _put_pot_under(game)
    else:
        put_on_decks(game)
        game.stage = LAYING
    game.lifting = 0


@inlined
def is_in(game: Record, seat: int) -> bool:
    """Whether the game goes on, and the seat still plays in it."""
    return bool(game.stage != OVER and has(game.playing, seat))


@inlined
def loser_share(sharers: int, seat: int) -> float:
    """Rules 8 and 9."""
    return 1.0 / count_bits(sharers) if has(sharers, seat) else 0.0


@part_of_caller
def _compare(game: Record, turned: int, holders: int) -> None:
    best = highest(turned)
    if game.rules.six_beats_ace & (best == game.rules.ranks - 1) & (count(turned, 0) > 0):
        best = 0
    leaders = count(holders, best)
    if count(turned, best) == 1:
        game.stage, game.winner = TAKING, lowest_bit(leaders)
    else:
        game.lay = 1
        if game.rules.tie_players.tied:
            game.contenders = leaders


@inlined
def _without_cards(game: Record) -> int:
    empty = 0
    for seat in range(MAX_SEATS):
        empty |= int(game.size[seat] == 0) << seat
    return int(empty & game.playing)


@part_of_caller
def _go_out(game: Record, empty: int) -> None:
    if game.notes_events:
        note_seats(game, Event.OUT, empty)
    game.playing &= ~empty
    game.contenders &= ~empty
    if game.rules.mode.first_out or game.playing == 0:
        game.stage, game.sharers = OVER, empty
    elif count_bits(game.playing) == 1:
        game.stage, game.sharers = OVER, game.playing
    elif count_bits(game.contenders) == 1:
        game.stage, game.winner = TAKING, lowest_bit(game.contenders)
    elif game.contenders == 0:
        game.contenders = game.playing


@inlined
def _is_settled(game: Record) -> bool:
    """Whether the game ends with this trick, so that the order of the won cards is moot."""
    empty = _without_cards(game) & ~(1 << game.winner)
    last_one_left = game.playing & ~empty == 1 << game.winner
    return bool(
        game.tricks == game.rules.max_tricks
        or (empty and (game.rules.mode.first_out or last_one_left))
    )


@inlined
def _put_pot_under(game: Record) -> None:
    add_to_bottom(game, game.winner, game.pot, game.pot_size)
    for viewer in each_bit(game.remembering_seats):
        see_pot_taken(game, viewer)
    game.pot_size = game.pot_shown = game.pot_face_down = 0
    game.stage, game.lay, game.contenders = CHECKING, OPENING_LAY, game.playing


@compiled
def _sort_pot(game: Record) -> None:
    """A fixed put-back: a stable insertion sort."""
    for unsorted in range(1, game.pot_size):
        place = unsorted
        while place and _sort_key(game, place - 1) > _sort_key(game, place):
            game.pot[place - 1], game.pot[place] = game.pot[place], game.pot[place - 1]
            seat = game.pot_seat[place]
            game.pot_seat[place], game.pot_seat[place - 1] = game.pot_seat[place - 1], seat
            place -= 1


@inlined
def _sort_key(game: Record, place: int) -> int:
    if game.rules.put_back.high_first:
        return -rank_of(game.pot[place])
    after_winner = 1 if game.rules.put_back.winner_last else 0
    first_seat = 0 if game.rules.put_back.seat_order else game.winner + after_winner
    return int((game.pot_seat[place] - first_seat) % game.rules.players)
