"""What a `Game` needs, to begin as a game of a batch began."""

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.deal import seed_with_same_shuffles


def start_of(batch: Batch) -> tuple[int, list[list[int]]]:
    """The seed and each seat's cards, for a batch of one that has just been dealt."""
    game = batch.records[0]
    hands = [
        game["deck"][seat, : game["size"][seat]].tolist() for seat in range(batch.rules.players)
    ]
    return seed_with_same_shuffles(int(game["seed"]), int(game["next_game"]) - 1), hands


def origin_of(batch: Batch, row: int) -> tuple[int, int, int]:
    """A game's seed, its number among that seed's games, and its learner's seat."""
    game = batch.records[row]
    return int(game["seed"]), int(game["next_game"]) - 1, int(game["learner"])


def keep_all_memory(batch: Batch) -> None:
    """Random play then lifts its cards as any seat does, so its picks show among its events."""
    batch.records["remembering_roles"] = (1 << batch.rules.players) - 1
