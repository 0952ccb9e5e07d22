"""OpenSpiel's Monte Carlo tree search, for any turn-based game of perfect information."""

import pyspiel

from bots import param
from bots.openspiel import OpenSpielBot


class Mcts(OpenSpielBot):
    def make(self, game, player, seed):
        evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=seed)
        return pyspiel.MCTSBot(
            game,
            evaluator,
            uct_c=2,
            max_simulations=param("simulations", 200),
            max_memory_mb=100,
            solve=True,
            seed=seed,
            verbose=False,
        )


if __name__ == "__main__":
    Mcts.run()
