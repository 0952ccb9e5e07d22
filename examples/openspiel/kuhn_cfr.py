"""A policy for Kuhn poker that OpenSpiel's counterfactual regret minimisation (CFR) finds."""

import pyspiel

from bots.openspiel import OpenSpielPolicy


class KuhnCfr(OpenSpielPolicy):
    @classmethod
    def load(cls):
        solver = pyspiel.CFRSolver(pyspiel.load_game("kuhn_poker"))
        for _ in range(300):
            solver.evaluate_and_update_policy()
        cls.policy = solver.tabular_average_policy()


if __name__ == "__main__":
    KuhnCfr.run()
