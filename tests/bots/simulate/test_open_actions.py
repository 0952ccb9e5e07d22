"""The SDK, `bots.simulate` and the built-in bots in a game with open decisions."""

import pytest

from bots import Bot
from bots.simulate import Simulation, imagine, play
from tests.support.auction import Auction, bid


@pytest.fixture(autouse=True)
def auction(install):
    install(auction="tests.support.auction:GAME")


class Outbids(Bot):
    def decide(self, turn):
        assert turn.open
        return turn.Action(bid=2)


@pytest.mark.parametrize("opponent", ["random", "search"])
def test_an_unlisted_bid_beats_the_bots_that_keep_to_the_list(opponent, monkeypatch):
    monkeypatch.setenv("ARENA_PARAM_BUDGET", "500")
    assert play("auction", [Outbids, opponent], 1).scores == [4, 0]


def test_search_finds_the_best_listed_option(monkeypatch):
    class Passes(Bot):
        def decide(self, turn):
            return 0

    monkeypatch.setenv("ARENA_PARAM_BUDGET", "500")
    assert play("auction", ["search", Passes], 1).scores == [4, 0]


@pytest.mark.parametrize(
    ("answer", "sent"),
    [
        (Auction.Action(bid=7), bid(7)),
        ([Auction.Action(bid=7)], bid(7)),
        (Auction.Action(bid=1), [1]),
        (1, [1]),
    ],
)
def test_an_action_is_sent_as_bytes_unless_it_is_listed(answer, sent):
    assert Simulation("auction").reset(1)._encode(answer) == sent


def test_a_wrong_answer_raises_and_the_turn_can_be_answered_again():
    simulation = Simulation("auction")
    turn = simulation.reset(1)
    with pytest.raises(ValueError, match=r"refused: a bid must be from 0 to \d+, not -1"):
        simulation.step(turn.Action(bid=-1))
    with pytest.raises(TypeError, match=r"not a tests\.Auction\.Event"):
        simulation.step(Auction.Event(bid=1))
    with pytest.raises(TypeError, match=r"also takes one turn\.Action"):
        simulation.step({"bid": 1})
    assert simulation.step(turn.Action(bid=5)).seat.number == 1


def test_an_imagined_match_takes_an_action():
    turn = Simulation("auction:lots=1").reset(1)
    world = imagine(turn)
    world.step(turn.Action(bid=9))
    assert world.play_out().scores == [1, 0]
