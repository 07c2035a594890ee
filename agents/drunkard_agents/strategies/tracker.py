"""`tracker`: a card counter that follows the cards on into the opponent's deck."""

from drunkard_agents.strategies.counter import Counter
from drunkard_agents.trained.pretrained import nearest_network
from drunkard_env import Rules
from drunkard_env.agent import Policy
from drunkard_env.layout import View


class Tracker(Counter):
    """A network, where one of two players orders the won cards. In other games, the counter."""

    view: View = "full_memory"

    def bind(self, rules: Rules) -> Policy:
        if (rules.players, rules.reorder) == (2, "trick"):
            return nearest_network("tracker", rules).bind(rules)
        return super().bind(rules)  # This view starts with the counter's.
