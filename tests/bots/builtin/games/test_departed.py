"""The built-in bots of The Departed make a ladder, and use the game's ideas."""

import pytest

from bots import Seat, Turn
from bots.builtin import find
from bots.builtin.games.departed import Expert, Greedy, Odds
from bots.simulate import play
from copsarena.v1.referee_pb2 import RefereeMessage
from engine.games.departed.pieces import Equipment
from engine.match import Match
from engine.messages import SeatMessages
from tests.support.departed import AIM_AT, ARM, PASS, SHOOT_AT, Scene, investigate, use


def lead(stronger, weaker, seats, deals):
    """How much more often a seat wins with the stronger bot, each deal played both ways."""
    bots, wins = (find(stronger, "departed"), find(weaker, "departed")), [0, 0]
    for deal in range(deals):
        for rotation in range(2):
            line_up = [(seat + rotation) % 2 for seat in range(seats)]
            outcome = play(f"departed:seats={seats}", [bots[bot] for bot in line_up], deal)
            for bot, rank in zip(line_up, outcome.ranks, strict=True):
                wins[bot] += rank == 1
    return (wins[0] - wins[1]) / (deals * seats)


@pytest.mark.slow
@pytest.mark.parametrize(("stronger", "weaker"), [("greedy", "random"), ("expert", "greedy")])
def test_each_bot_beats_the_one_below(stronger, weaker):
    assert lead(stronger, weaker, seats=5, deals=80) > 0.08


@pytest.mark.parametrize("seats", [4, 6, 7, 8])
def test_expert_beats_random_at_every_seat_count(seats):
    assert lead("expert", "random", seats, deals=30) > 0.08


def choice(bot, scene):
    feed, message = (
        SeatMessages(Match(scene.state.board, b"", scene.state), scene.asked),
        RefereeMessage(),
    )
    feed.add_start(message, 0, with_schema=False)
    feed.add_decision(message, 0, 0)
    return scene.options[bot().decide(Turn(Seat(message.started[0]), message.decisions[0]))]


@pytest.mark.parametrize("bot", [Greedy, Expert])
def test_a_bot_arms_against_the_other_leader_and_shoots_no_friend(bot):
    hands = "HHC dCC CCH mHH HHH"
    assert choice(bot, Scene(hands)) == ARM
    assert choice(bot, Scene(hands, aims={0: 3})) == SHOOT_AT[3]
    assert choice(bot, Scene(hands, aims={0: 1})) != SHOOT_AT[1]
    assert choice(bot, Scene(hands, aims={0: 1}).play(investigate(2, 0))) == AIM_AT[3]


def test_expert_suspects_the_seat_that_a_friend_aims_at_after_a_look():
    scene = Scene("hhC DCC CCH MHH HHH", aims={0: 1}).play(investigate(3, 0), AIM_AT[3])
    chances = Odds(scene.view(4)).is_theirs
    assert chances[3] > chances[2] == chances[1]
    assert sum(chances) == pytest.approx(1)


@pytest.mark.parametrize(
    "rescue",
    [
        use(Equipment.K9_UNIT, 0),
        use(Equipment.RESTRAINING_ORDER),
        use(Equipment.BLACKMAIL, (1, 0), (3, 0)),
        use(Equipment.PLANTED_EVIDENCE, 2),
    ],
    ids=lambda move: move.equipment.name,
)
def test_expert_saves_its_card_for_a_shot_at_its_own_leader(rescue):
    def shot_at(seat):
        scene = Scene("HHC dcc CCH mhh HHH", {2: rescue.equipment}, {0: seat}, wounded=[1, 3])
        return scene.play(SHOOT_AT[seat])

    assert choice(Expert, shot_at(3)) == rescue
    assert choice(Expert, shot_at(1)) == PASS
