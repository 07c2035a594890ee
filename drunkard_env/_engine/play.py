"""The rules of play. The numbers are those of docs/rules.md.

A game goes from stage to stage, and each stage has one function here. `play_lay` calls them.
"""

from drunkard_env._engine.decisions import lift_from_decks, lift_pot, put_on_decks
from drunkard_env._engine.events import could_lose_events, note_offers, note_seats
from drunkard_env._engine.machine.bits import count_bits, each_bit, has, is_machine_code, lowest_bit
from drunkard_env._engine.machine.chance import shuffle
from drunkard_env._engine.machine.jit import inlined, part_of_caller
from drunkard_env._engine.machine.tally import count, highest, one
from drunkard_env._engine.memory import (
    deduce_face_down,
    see_face_down,
    see_face_up,
    see_pot_taken,
)
from drunkard_env._engine.put_back import sort_pot
from drunkard_env._engine.record import (
    CHECKING,
    DECK_ORDER,
    FIRST_LAY_OF_TIE,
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

_SIX = 0


@inlined
def lays_per_call() -> int:
    """The most lays that a kernel plays before it returns to Python.

    A game may go round in circles, and both Ctrl-C and the switch to machine code wait for that.
    """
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
    """Whether the engine can play on by itself, with all seats of the mask `needed` still in."""
    return game.stage < WAITING and (game.playing & needed) == needed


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
        if game.tricks == game.rules.max_tricks:  # Rule 9
            game.stage = OVER
            game.sharers = game.playing
            game.unfinished = True
        elif game.rules.reorder.deck:
            _offer_decks(game)
    elif game.lay == FIRST_LAY_OF_TIE and game.rules.tie_choice:
        _offer_tie_choice(game)


@part_of_caller
def lay_cards(game: Record) -> None:
    """Rules 3 to 5: each contender lays their top card."""
    first_place = game.pot_size
    place = first_place
    turned = 0  # a tally of the cards
    holders = 0  # like a tally, but each rank's four bits are a mask of the seats that lay it
    for seat in range(seat_count(game)):
        if has(game.contenders, seat):
            card = card_at(game, seat, 0)
            game.laid[seat] += 1
            game.size[seat] -= 1
            game.pot[place] = card
            game.pot_seat[place] = seat
            game.turned[seat] = card
            place += 1
            turned += one(rank_of(card))
            holders += one(rank_of(card)) << seat
    game.pot_size = place
    game.stage = CHECKING

    if OPENING_LAY < game.lay <= game.rules.face_down_cards:
        game.pot_face_down |= (1 << place) - (1 << first_place)
        game.lay += 1
        _show_face_down(game)
    else:
        game.tricks += game.lay == OPENING_LAY
        game.pot_shown += turned
        _show_face_up(game)
        _compare(game, turned, holders)


@part_of_caller
def take_pot(game: Record) -> None:
    """Rule 3: the winner puts the pot under their deck, or lifts it to choose the order."""
    if game.notes_events:
        note_seats(game, Event.TAKE, 1 << game.winner)
    # Random play that remembers nothing need not look: a shuffle of the pot gives the same order.
    looks = not has(game.random_seats & ~game.remembering_seats, game.winner)
    if game.rules.reorder.trick and looks and not _is_last_trick(game):
        lift_pot(game)
        return
    if game.rules.reorder.trick or game.rules.put_back.random:
        stream = game.winner if game.rules.reorder.trick else GAME_STREAM
        shuffle(game.pot, 0, game.pot_size, game.streams, stream)
    else:
        sort_pot(game)
    _put_pot_under(game)


@part_of_caller
def put_picks(game: Record) -> None:
    """Every seat has picked, so the decision takes effect."""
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
    return game.stage != OVER and has(game.playing, seat)


@inlined
def loser_share(sharers: int, seat: int) -> float:
    """Rules 8 and 9: the seats in the mask share the loss evenly."""
    if has(sharers, seat):
        return 1.0 / count_bits(sharers)
    return 0.0


@inlined
def _without_cards(game: Record) -> int:
    """A mask of the seats that are still in, but have an empty deck."""
    empty = 0
    for seat in range(MAX_SEATS):
        empty |= int(game.size[seat] == 0) << seat
    return empty & game.playing


@part_of_caller
def _go_out(game: Record, empty: int) -> None:
    """Rules 6 to 8, and 10: these seats go out, which may end the game or the trick."""
    if game.notes_events:
        note_seats(game, Event.OUT, empty)
    game.playing &= ~empty
    game.contenders &= ~empty
    if game.rules.mode.first_out or game.playing == 0:
        game.stage = OVER
        game.sharers = empty
    elif count_bits(game.playing) == 1:
        game.stage = OVER
        game.sharers = game.playing
    elif count_bits(game.contenders) == 1:
        game.stage = TAKING
        game.winner = lowest_bit(game.contenders)
    elif game.contenders == 0:
        game.contenders = game.playing


@part_of_caller
def _offer_decks(game: Record) -> None:
    """Those who have laid all the cards that they last arranged, arrange their deck again."""
    due = 0
    for seat in range(MAX_SEATS):
        due |= int(game.laid[seat] >= game.arranged_until[seat]) << seat
    if due & game.playing:
        lift_from_decks(game, DECK_ORDER, due & game.playing)


@part_of_caller
def _offer_tie_choice(game: Record) -> None:
    """Contenders who have enough cards for the round choose the one to turn up."""
    able = 0
    for seat in range(MAX_SEATS):
        able |= int(game.size[seat] > game.rules.face_down_cards) << seat
    if able & game.contenders:
        lift_from_decks(game, TIE_CHOICE, able & game.contenders)


@part_of_caller
def _show_face_down(game: Record) -> None:
    if game.notes_events:
        note_seats(game, Event.FACE_DOWN, game.contenders)
    for viewer in each_bit(game.remembering_seats):
        for seat in each_bit(game.contenders):
            see_face_down(game.memory[viewer], seat, game.turned[seat])


@part_of_caller
def _show_face_up(game: Record) -> None:
    if game.notes_events:
        kind = Event.OPEN if game.lay == OPENING_LAY else Event.FACE_UP
        note_seats(game, kind, game.contenders)
    for viewer in each_bit(game.remembering_seats):
        for seat in range(seat_count(game)):
            if has(game.contenders, seat):
                see_face_up(game.memory[viewer], seat, game.turned[seat])
        if game.lay != OPENING_LAY and game.rules.tie_choice:
            deduce_face_down(game, viewer)


@part_of_caller
def _compare(game: Record, turned: int, holders: int) -> None:
    """Rules 3 to 5: the highest card wins, or a round of a tie follows.

    `cards.winning_rank` and `beats` in `counting/rules.py` have the same rule: change all three.
    """
    best = highest(turned)
    ace = game.rules.ranks - 1
    # With `&` in place of `and` there is no branch, which the processor would often guess wrong.
    if game.rules.six_beats_ace & (best == ace) & (count(turned, _SIX) > 0):
        best = _SIX
    leaders = count(holders, best)
    if count(turned, best) == 1:
        game.stage = TAKING
        game.winner = lowest_bit(leaders)
    else:
        game.lay = FIRST_LAY_OF_TIE
        if game.rules.tie_players.tied:
            game.contenders = leaders


@inlined
def _is_last_trick(game: Record) -> bool:
    """Whether the game ends with this trick, so that the order of the won cards cannot matter."""
    if game.tricks == game.rules.max_tricks:
        return True
    winner = 1 << game.winner
    going_out = _without_cards(game) & ~winner
    only_winner_stays = (game.playing & ~going_out) == winner
    return going_out != 0 and (game.rules.mode.first_out or only_winner_stays)


@inlined
def _put_pot_under(game: Record) -> None:
    """The pot goes under the winner's deck as it lies, and the next trick is due."""
    add_to_bottom(game, game.winner, game.pot, game.pot_size)
    for viewer in each_bit(game.remembering_seats):
        see_pot_taken(game, viewer)
    game.pot_size = game.pot_shown = game.pot_face_down = 0
    game.stage = CHECKING
    game.lay = OPENING_LAY
    game.contenders = game.playing
