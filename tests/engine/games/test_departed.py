"""The deal, the turn, the windows and the end of The Departed."""

from collections import Counter

import pytest

from engine import Chance
from engine.catalog import parse_board
from engine.games.departed.pieces import LEADERS, Equipment, Identity, Move, Phase, Verb
from engine.games.departed.rules import DepartedState
from engine.match import Match
from tests.support.departed import (
    AIM_AT,
    ARM,
    EQUIP,
    PASS,
    SHOOT_AT,
    Scene,
    investigate,
    reveal,
    use,
)


def deals(seats, count=60):
    board = parse_board(f"departed:seats={seats}")
    return [DepartedState(board, Chance(b"%d" % number)) for number in range(count)]


@pytest.mark.parametrize(
    ("seats", "honest", "guns", "left_over"),
    [(4, 5, 2, 0), (5, 7, 3, 1), (6, 8, 3, 0), (7, 10, 4, 1), (8, 11, 4, 0)],
)
def test_the_seat_count_sets_the_cards_and_guns(seats, honest, guns, left_over):
    box = Counter([Identity.HONEST, Identity.CROOKED] * honest + list(LEADERS))
    for state in deals(seats, 20):
        dealt = Counter(card for seat in range(seats) for card in state.hands.identities(seat))
        assert dealt <= box
        assert (box - dealt).total() == left_over
        assert (state.setup(0).honest_cards, state.setup(0).guns) == (honest, guns)
        assert state.view(0).guns == guns


@pytest.mark.parametrize("seats", range(4, 9))
def test_both_leaders_are_dealt_to_different_seats(seats):
    for state in deals(seats):
        hands = [state.hands.identities(seat) for seat in range(seats)]
        assert sum(any(card in LEADERS for card in hand) for hand in hands) == 2


def test_a_leader_may_lie_anywhere_and_any_seat_may_start():
    states = deals(4, 150)
    spots = {
        (seat, position)
        for state in states
        for seat in range(4)
        for position, card in enumerate(state.hands.identities(seat))
        if card is Identity.DETECTIVE
    }
    assert len(spots) == 12
    assert {state.active for state in states} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("seats", "missing"),
    [
        (4, {Equipment.DEFIBRILLATOR, Equipment.REPORT_AUDIT}),
        (5, {Equipment.REPORT_AUDIT}),
        (6, set()),
        (8, set()),
    ],
)
def test_each_seat_gets_one_card_of_a_deck_that_suits_the_seat_count(seats, missing):
    (state,) = deals(seats, 1)
    cards = [player.equipment for player in state.players] + state.deck
    assert sorted(cards) == sorted(set(Equipment) - missing) == list(state.setup(0).equipment)


def test_a_leader_sets_the_team_and_otherwise_the_majority_does():
    state = Scene("HHC DCC CCH MHH HHH CCC").state
    assert [state.role(seat) for seat in range(6)] == [
        *("police", "police", "gang", "gang", "police", "gang")
    ]


def test_a_seat_may_investigate_each_face_down_card_of_another_living_seat():
    scene = Scene("HHC dCC CCH mhh HHH", dead=[2])
    looks = [(1, 1), (1, 2), (4, 0), (4, 1), (4, 2)]
    assert scene.options == [EQUIP, ARM, *(investigate(*spot) for spot in looks)]


def test_an_investigation_shows_the_card_to_the_looker_and_the_position_to_all():
    scene = Scene().play(investigate(3, 0))
    assert (scene.sees(0, 3), scene.sees(1, 3)) == ("M??", "???")
    assert list(scene.view(1).players[3].cards[0].seen_by) == [0, 3]
    assert scene.told(1) == ["Seat 0 investigates seat 3's card 0.", "Seat 1 begins turn 2."]
    assert "Seat 0 sees seat 3's card 0: Mastermind." in scene.told(0)


def test_equipping_draws_the_top_card_and_reveals_a_card_of_ones_choice():
    scene = Scene("HhC DCC CCH MHH HHH")
    top = scene.state.deck[0]
    scene.play(EQUIP)
    assert scene.players[0].equipment is top
    assert scene.options == [reveal(0, 0), reveal(0, 2)]
    assert scene.play(reveal(0, 2)).sees(1, 0) == "?hc"


@pytest.mark.parametrize(
    ("kept", "other"),
    [(Equipment.TASER, Equipment.BLACKMAIL), (Equipment.BLACKMAIL, Equipment.TASER)],
)
def test_of_two_equipment_cards_one_is_kept_and_one_goes_under_the_deck(kept, other):
    scene = Scene(holding={0: Equipment.TASER}).play(EQUIP)
    assert scene.options == [Move(Verb.KEEP, Equipment.TASER), Move(Verb.KEEP, Equipment.BLACKMAIL)]
    assert (scene.view(0).drawn, scene.view(1).drawn) == (Equipment.BLACKMAIL, 0)
    scene.keep(kept)
    assert (scene.players[0].equipment, scene.state.deck[-1]) == (kept, other)
    assert scene.options[0] == reveal(0, 0)


def test_arming_takes_a_gun_then_reveals_then_aims_at_any_other_living_seat():
    scene = Scene(dead=[2]).play(ARM, reveal(0, 1))
    assert scene.options == [AIM_AT[1], AIM_AT[3], AIM_AT[4]]
    view = scene.play(AIM_AT[3]).view(4)
    assert (view.guns, view.players[0].armed, view.players[0].aim, view.active) == (2, True, 3, 1)


@pytest.mark.parametrize("aims", [{0: 1}, {1: 0, 2: 0, 3: 0}])
def test_arming_needs_an_empty_hand_and_a_gun_in_the_middle(aims):
    assert ARM not in Scene(aims=aims).options


def test_with_no_face_down_card_a_seat_equips_or_arms_and_reveals_nothing():
    hands = "hhc DCC CCH MHH HHH"
    assert Scene(hands).play(ARM).options[0] == AIM_AT[1]
    assert Scene(hands).play(EQUIP).state.phase is Phase.END_WINDOW


def test_a_decision_with_one_answer_is_never_sent():
    state = Scene("hhC DCC CCH MHH HHH").state
    match = Match(state.board, b"", state)
    match.answer(0, [match.waiting[0].options.index(ARM)])
    assert not state.hands.face_down[0]
    assert AIM_AT[1] in match.waiting[0].options


def test_shooting_needs_a_gun_that_points_at_a_living_seat():
    def shots(scene):
        return [move for move in scene.options if move.verb is Verb.SHOOT]

    assert shots(Scene(aims={0: 2})) == [SHOOT_AT[2]]
    assert shots(Scene(aims={0: 2}, dead=[2])) == shots(Scene()) == []


def test_an_armed_seat_aims_after_each_action_and_the_aim_lasts():
    scene = Scene(aims={0: 2}).play(investigate(1, 0))
    assert scene.options == AIM_AT[1:5]
    scene.play(AIM_AT[4]).idle().idle().idle().idle()
    assert SHOOT_AT[4] in scene.options


def test_a_hit_kills_a_follower_and_returns_both_guns_and_its_equipment():
    scene = Scene(aims={0: 2, 2: 0}, holding={2: Equipment.TASER}).play(SHOOT_AT[2])
    view = scene.view(4)
    assert (scene.sees(4, 2), view.players[2].dead, view.guns) == ("cch", True, 3)
    assert not any(p.armed or p.HasField("aim") or p.equipped for p in view.players)
    assert scene.state.deck[-1] is Equipment.TASER


def test_a_leader_is_only_wounded_by_the_first_hit():
    scene = Scene(aims={0: 3, 3: 0}, holding={3: Equipment.TASER}).play(SHOOT_AT[3])
    shown = scene.view(4).players[3]
    assert (scene.sees(4, 3), shown.wounded) == ("mhh", Identity.MASTERMIND)
    assert (shown.dead, shown.armed, shown.equipped) == (False, True, True)


@pytest.mark.parametrize(("leader", "ranks"), [(3, [1, 1, 2, 2, 1]), (1, [2, 2, 1, 1, 2])])
def test_the_second_hit_on_a_leader_wins_for_the_other_team_and_its_dead(leader, ranks):
    scene = Scene(aims={0: leader}, wounded=[leader], dead=[2, 4]).play(SHOOT_AT[leader])
    outcome = scene.state.outcome
    assert outcome.sides == ["police", "police", "gang", "gang", "police"]
    assert (outcome.ranks, outcome.turns, outcome.scores) == (ranks, 1, None)


def test_play_goes_clockwise_past_the_dead():
    scene = Scene(dead=[2])
    assert [scene.idle().asked for _ in range(4)] == [1, 3, 4, 0]


def test_equipment_used_before_the_action_is_not_the_action():
    scene = Scene(holding={0: Equipment.SMOKE_GRENADE}).play(use(Equipment.SMOKE_GRENADE))
    assert (scene.asked, scene.state.turn, scene.options[:2]) == (0, 1, [EQUIP, ARM])


HOLDING = {
    0: Equipment.FLASHBANG,
    1: Equipment.SMOKE_GRENADE,
    2: Equipment.TASER,
    3: Equipment.POLYGRAPH,
    4: Equipment.WIRETAP,
}


def asked_in_window(scene):
    phase, seats = scene.state.phase, []
    while scene.state.phase is phase:
        seats.append(scene.asked)
        scene.play(PASS)
    return seats


@pytest.mark.parametrize(("anticlockwise", "order"), [(False, [1, 3, 4, 0]), (True, [4, 3, 1, 0])])
def test_a_window_goes_round_those_who_can_use_a_card_ending_with_the_active(anticlockwise, order):
    scene = Scene(holding=HOLDING)
    scene.state.anticlockwise = anticlockwise
    assert asked_in_window(scene.idle()) == order


def test_a_window_offers_a_pass_or_one_use_and_asks_each_seat_once():
    scene = Scene(
        holding={1: Equipment.EVIDENCE_BAG, 3: Equipment.POLYGRAPH, 4: Equipment.WIRETAP}
    ).idle()
    assert scene.options == [PASS, use(Equipment.EVIDENCE_BAG, 3), use(Equipment.EVIDENCE_BAG, 4)]
    assert asked_in_window(scene.play(use(Equipment.EVIDENCE_BAG, 3))) == [4]


def test_the_shot_window_leaves_out_the_shooter_and_comes_before_the_hit():
    scene = Scene(holding=HOLDING, aims={0: 2}).play(SHOOT_AT[2])
    assert not scene.players[2].dead
    assert asked_in_window(scene) == [1, 3, 4]
    assert scene.players[2].dead


def test_the_shot_window_closes_and_the_action_is_spent_once_the_gun_is_lost():
    scene = Scene(holding={1: Equipment.K9_UNIT, 3: Equipment.POLYGRAPH}, aims={0: 2})
    scene.play(SHOOT_AT[2], use(Equipment.K9_UNIT, 0))
    assert (scene.state.phase, scene.asked, scene.sees(0, 2)) == (Phase.END_WINDOW, 3, "???")
    assert scene.play(PASS).asked == 1


def test_the_match_is_a_draw_when_the_last_turn_ends():
    scene = Scene(max_turns=3).idle().idle()
    assert scene.state.outcome is None
    outcome = scene.idle().state.outcome
    assert (outcome.ranks, outcome.turns) == ([1] * 5, 3)
    assert Scene().state.setup(0).max_turns == 300
