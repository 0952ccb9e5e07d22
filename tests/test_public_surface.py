"""What has been released stays. A name may be added here, and never taken away."""

from importlib import import_module

import pytest

PUBLIC = {
    "arena": "ArenaError BadInput Duel Results open_results run_duel run_tournament",
    "bots": "Bot Result Seat Turn param",
    "bots.learn": "Encoder gymnasium_env pettingzoo_env",
    "bots.simulate": "Simulation imagine play",
    "engine": "Board Chance Encoding Game IllegalAction Measure Narrator Option Outcome Question "
    "Scoring Seen State",
    "engine.conformance": "Violation check",
}


@pytest.mark.parametrize("module", PUBLIC)
def test_the_public_names_are_these(module):
    assert sorted(import_module(module).__all__) == PUBLIC[module].split()
