"""A game may leave out State.imagine. Only what looks ahead is then refused, with the reason."""

import pytest

from bots import builtin
from bots.simulate import Simulation, imagine, play
from engine import State
from engine.conformance import check
from engine.errors import BadInput
from tests.support.boxes import BoxesState, variant
from tests.support.command import arena


class Unimaginable(BoxesState):
    imagine = State.__dict__["imagine"]


GAME = variant(Unimaginable)
REASON = "search doesn't play boxes: it needs State.imagine()"


@pytest.fixture
def folder(install):
    return install(boxes=f"{__name__}:GAME")


def test_the_game_passes_the_kit():
    check(GAME, matches=1)


def test_search_is_not_among_its_built_in_bots(folder):
    assert builtin.names("boxes") == ["random"]
    assert "search" in builtin.names("higgins")


def test_simulations_play_it_but_cannot_look_ahead(folder):
    assert play("boxes", ["random", "random"], 1).turns == 4
    with pytest.raises(BadInput, match=r"does not define State\.imagine"):
        imagine(Simulation("boxes").reset(1))
    with pytest.raises(BadInput, match=REASON):
        play("boxes", ["random", "search"], 1)


@pytest.mark.parametrize(
    "command",
    ["match boxes s=search random", "duel boxes search random", "run --game boxes --bot search"],
)
def test_a_command_says_why_search_cannot_play(folder, command):
    refused = arena(*command.split(), cwd=folder, status=2)
    assert REASON.removeprefix("search") in refused.stderr
