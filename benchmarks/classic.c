/* The book game for 2 to 4 players in plain C, as a yardstick for `simulate`.
 * Usage: classic PLAYERS GAMES. Prints the tricks played and the seconds taken. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CARDS = 36, ACE = 8, RING = 64 };
static uint64_t state;

static int random_below(int bound) {
    uint64_t bits = state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return ((bits ^ bits >> 31) >> 32) * bound >> 32;
}

static void shuffle(uint8_t *cards, int count) {
    for (int last = 1; last < count; last++) {
        int other = random_below(last + 1), card = cards[last];
        cards[last] = cards[other];
        cards[other] = card;
    }
}

static long play(int players) {
    uint8_t deck[4][RING], pot[CARDS];
    int top[4] = {0}, end[4] = {0}, in_pot = 0, face_down = 0;
    long tricks = 0;
    for (int card = 0; card < CARDS; card++) pot[card] = card / 4;
    shuffle(pot, CARDS);
    for (int card = 0; card < CARDS; card++) deck[card % players][end[card % players]++] = pot[card];
    for (;;) {
        int seats[4], playing = 0;
        for (int seat = 0; seat < players; seat++)
            if (top[seat] != end[seat]) seats[playing++] = seat;
        if (playing < 2) return tricks;
        tricks += in_pot == 0;
        uint8_t *turned = pot + in_pot;
        int best = 0, six = 0, leaders = 0, winner = 0;
        for (int at = 0; at < playing; at++) {
            int rank = pot[in_pot++] = deck[seats[at]][top[seats[at]]++ % RING];
            best = rank > best ? rank : best;
            six |= rank == 0;
        }
        if (face_down) {
            face_down = 0;
            continue;
        }
        best = best == ACE && six ? 0 : best;
        for (int at = 0; at < playing; at++) {
            leaders += turned[at] == best;
            winner = turned[at] == best ? seats[at] : winner;
        }
        if ((face_down = leaders > 1)) continue;
        shuffle(pot, in_pot);
        for (int at = 0; at < in_pot; at++) deck[winner][end[winner]++ % RING] = pot[at];
        in_pot = 0;
    }
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    long tricks = 0;
    clock_t start = clock();
    for (long games = atol(arguments[2]); games; games--) tricks += play(atoi(arguments[1]));
    printf("%ld %f\n", tricks, (double)(clock() - start) / CLOCKS_PER_SEC);
}
