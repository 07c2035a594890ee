"""`tracker`: a card counter that follows the cards on into the opponent's deck."""

from drunkard_agents.strategies.counter import Counter
from drunkard_agents.trained.pretrained import nearest_network
from drunkard_env import Rules
from drunkard_env.agent import Policy
from drunkard_env.layout import View


def can_track(rules: Rules) -> bool:
    """Whether the tracker has a network: two players, who order the cards that they win."""
    return rules.players == 2 and rules.reorder == "trick"


class Tracker(Counter):
    """A trained network that reads the full card memory."""

    view: View = "full_memory"

    def bind(self, rules: Rules) -> Policy:
        """In a game for which it has no network, it plays as the counter."""
        if can_track(rules):
            return nearest_network("tracker", rules).bind(rules)
        return super().bind(rules)  # This view starts with the counter's.
