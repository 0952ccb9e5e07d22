"""Each equipment card of The Departed: its moment, its targets and its effect."""

import pytest

from engine.games.departed.pieces import Equipment, Identity, Phase
from tests.support.departed import AIM_AT, ARM, PASS, SHOOT_AT, Scene, investigate, reveal, use
from tests.support.scripted import Scripted

SIX = "HHC DCC CCH MHH HHH CCC"
ONLY = {
    Equipment.COFFEE: {"end"},
    Equipment.REPORT_AUDIT: {"act"},
    Equipment.RESTRAINING_ORDER: {"shot"},
    Equipment.SURVEILLANCE_CAMERA: {"look"},
    Equipment.TASER: {"act"},
}


def holding(card, hands=SIX, **position):
    return Scene(hands, holding={0: card}, **position)


@pytest.mark.parametrize("card", Equipment, ids=lambda card: card.name)
def test_a_card_is_offered_at_its_moments_and_no_others(card):
    def scene(holder):
        cards = {
            holder: card,
            4: Equipment.REPORT_AUDIT if card is Equipment.TASER else Equipment.TASER,
        }
        return Scene(SIX, cards, aims={2: 1} | ({0: 3} if holder else {}), dead=[5])

    def asks_seat_1(scene, phase):
        return scene.state.phase is phase and scene.asked == 1

    looking = scene(1).play(investigate(3, 0))
    offered = {
        "act": scene(0).uses,
        "look": asks_seat_1(looking, Phase.LOOK_WINDOW),
        "shot": asks_seat_1(scene(1).play(SHOOT_AT[3]), Phase.SHOT_WINDOW),
        "end": asks_seat_1(
            looking.play(*[PASS] * (PASS in looking.options), AIM_AT[3]), Phase.END_WINDOW
        ),
    }
    assert {when for when in offered if offered[when]} == ONLY.get(card, {"act", "shot", "end"})


@pytest.mark.parametrize(
    "card",
    [
        Equipment.DEFIBRILLATOR,
        Equipment.EVIDENCE_BAG,
        Equipment.K9_UNIT,
        Equipment.METAL_DETECTOR,
        Equipment.TASER,
        Equipment.TRUTH_SERUM,
        Equipment.WIRETAP,
    ],
)
def test_a_card_with_no_valid_target_cannot_be_used(card):
    assert holding(card, "HHC dcc cch mhh hhh").uses == []


def test_a_used_card_goes_under_the_deck_in_plain_sight():
    scene = holding(Equipment.POLYGRAPH).play(use(Equipment.POLYGRAPH, 2))
    assert (scene.state.deck[-1], scene.view(1).players[0].equipped) == (Equipment.POLYGRAPH, False)
    assert scene.told(1) == ["Seat 0 uses Polygraph to trade looks at all cards with seat 2."]


def test_blackmail_lists_each_pair_of_cards_of_two_other_living_seats_once():
    uses = holding(Equipment.BLACKMAIL, "HHC dcc CCH MHH HHH", dead=[4]).uses
    assert len({frozenset(move.spots) for move in uses}) == len(uses) == 27
    assert {(a.seat, b.seat) for a, b in (move.spots for move in uses)} == {(1, 2), (1, 3), (2, 3)}


def test_blackmail_swaps_cards_with_their_facing_and_only_the_owners_see_them():
    scene = holding(Equipment.BLACKMAIL, "HHC DCC cCH MHH HHH").play(
        use(Equipment.BLACKMAIL, (2, 0), (4, 1))
    )
    assert (scene.sees(2, 2), scene.sees(4, 4)) == ("HCH", "HcH")
    assert (scene.sees(0, 2), scene.sees(4, 2)) == ("???", "H??")
    assert (scene.state.role(2), scene.state.side(2).word) == ("gang", "police")


def test_a_wound_moves_with_its_leader():
    scene = holding(Equipment.BLACKMAIL, "HHC DCC CCH mhh HHH", aims={0: 4}, wounded=[3])
    scene.play(use(Equipment.BLACKMAIL, (3, 0), (4, 2)))
    assert [player.wounded for player in scene.view(1).players] == [0, 0, 0, 0, Identity.MASTERMIND]
    assert scene.play(SHOOT_AT[4]).state.outcome.ranks == [1, 1, 2, 1, 2]


def test_a_wound_stays_when_another_card_is_swapped():
    scene = holding(Equipment.BLACKMAIL, "HHC DCC CCH mhh HHH", wounded=[3])
    scene.play(use(Equipment.BLACKMAIL, (3, 1), (4, 2)))
    assert [player.wounded for player in scene.players[3:]] == [Identity.MASTERMIND, None]


def test_a_seat_that_comes_to_hold_both_leaders_wins_alone():
    outcome = (
        holding(Equipment.BLACKMAIL).play(use(Equipment.BLACKMAIL, (1, 1), (3, 0))).state.outcome
    )
    assert (outcome.sides[1], outcome.ranks) == ("solo", [2, 1, 2, 2, 2, 2])


def test_swapping_leader_for_leader_ends_nothing_and_the_wound_follows():
    scene = holding(Equipment.BLACKMAIL, wounded=[1]).play(use(Equipment.BLACKMAIL, (1, 0), (3, 0)))
    assert scene.state.outcome is None
    assert (scene.players[1].wounded, scene.players[3].wounded) == (None, Identity.DETECTIVE)


def test_coffee_gives_the_next_turn_and_play_goes_on_from_there():
    scene = Scene(holding={3: Equipment.COFFEE}).idle().play(use(Equipment.COFFEE))
    assert (scene.state.active, scene.idle().state.active) == (3, 4)


def test_coffee_is_not_for_the_end_of_ones_own_turn():
    assert holding(Equipment.COFFEE).idle().state.active == 1


def test_the_defibrillator_revives_a_seat_with_one_card_that_sets_its_side():
    scene = holding(Equipment.DEFIBRILLATOR, dead=[2], aims={0: 2})
    assert scene.uses == [use(Equipment.DEFIBRILLATOR, (2, position)) for position in range(3)]
    shown = scene.play(use(Equipment.DEFIBRILLATOR, (2, 2))).view(1).players[2]
    assert [(card.position, card.face_up) for card in shown.cards] == [(2, True)]
    assert (scene.sees(1, 2), scene.state.side(2).word) == ("h", "police")
    assert SHOOT_AT[2] in scene.options, "an aim outlasts its target's death"
    assert scene.idle().idle().asked == 2


def test_the_evidence_bag_takes_a_card_that_can_be_used_at_once():
    scene = Scene(holding={0: Equipment.EVIDENCE_BAG, 2: Equipment.FLASHBANG})
    assert scene.uses == [use(Equipment.EVIDENCE_BAG, 2)]
    scene.play(use(Equipment.EVIDENCE_BAG, 2))
    assert (scene.uses, scene.players[2].equipment) == ([use(Equipment.FLASHBANG)], None)
    known = [scene.view(seat).players[0].equipment for seat in range(3)]
    assert known == [Equipment.FLASHBANG, 0, Equipment.FLASHBANG]


def test_the_flashbang_hides_the_cards_in_an_order_that_only_the_user_learns():
    chance = Scripted({"flashbang 0": [0, 1]})
    scene = holding(Equipment.FLASHBANG, "dhc HCC CCH MHH HHH", wounded=[0], chance=chance)
    scene.play(use(Equipment.FLASHBANG))
    assert (scene.sees(0, 0), scene.sees(1, 0)) == ("CHD", "???")
    assert scene.view(1).players[0].wounded == Identity.DETECTIVE


def test_the_k9_unit_sends_another_seats_gun_to_the_middle():
    scene = holding(Equipment.K9_UNIT, aims={0: 1, 2: 0})
    assert scene.uses == [use(Equipment.K9_UNIT, 2)]
    scene.play(use(Equipment.K9_UNIT, 2))
    assert (scene.players[2].armed, scene.players[2].aim, scene.state.guns) == (False, None, 2)


def test_the_metal_detector_shows_a_random_face_down_card_of_each_other_armed_seat():
    chance = Scripted({"metal detector 1": [1], "metal detector 3": [0]})
    hands = "HHC DcC cch MHH HHH CCC HCH"
    scene = holding(Equipment.METAL_DETECTOR, hands, aims={0: 1, 1: 0, 2: 0, 3: 0}, chance=chance)
    scene.play(use(Equipment.METAL_DETECTOR))
    assert [scene.sees(0, seat) for seat in (1, 3, 4)] == ["?cC", "M??", "???"]
    assert scene.sees(4, 3) == "???"
    assert "Seat 0's Metal Detector picks seat 3's card 0." in scene.told(4)


def test_the_metal_detector_needs_a_face_down_card_of_an_armed_seat():
    assert holding(Equipment.METAL_DETECTOR, "HHC dcc CCH MHH HHH", aims={0: 1, 1: 0}).uses == []


@pytest.mark.parametrize(("seat", "side"), [(0, "gang"), (2, "police"), (1, "police"), (3, "gang")])
def test_planted_evidence_turns_any_seat_but_a_leader_and_stays_out_of_the_deck(seat, side):
    scene = holding(Equipment.PLANTED_EVIDENCE, dead=[5])
    assert scene.uses == [use(Equipment.PLANTED_EVIDENCE, target) for target in range(5)]
    scene.play(use(Equipment.PLANTED_EVIDENCE, seat))
    assert scene.state.side(seat).word == side
    assert scene.view(4).players[seat].planted
    assert Equipment.PLANTED_EVIDENCE not in scene.state.deck


def test_planted_evidence_stays_with_the_seat_and_counts_at_the_end():
    scene = Scene(
        holding={0: Equipment.PLANTED_EVIDENCE, 1: Equipment.BLACKMAIL}, aims={0: 3}, wounded=[3]
    )
    scene.play(
        use(Equipment.PLANTED_EVIDENCE, 4), SHOOT_AT[3], use(Equipment.BLACKMAIL, (2, 2), (4, 0))
    )
    assert scene.state.outcome.ranks == [1, 1, 2, 2, 2]


def test_the_polygraph_shows_two_seats_all_of_each_others_cards():
    scene = holding(Equipment.POLYGRAPH, dead=[2, 4, 5])
    assert scene.uses == [use(Equipment.POLYGRAPH, 1), use(Equipment.POLYGRAPH, 3)]
    scene.play(use(Equipment.POLYGRAPH, 3))
    assert (scene.sees(0, 3), scene.sees(3, 0), scene.sees(1, 3)) == ("MHH", "HHC", "???")


@pytest.mark.parametrize(("anticlockwise", "order"), [(False, [0, 1, 3, 5]), (True, [0, 5, 3, 1])])
def test_the_report_audit_has_each_seat_with_no_face_up_card_reveal(anticlockwise, order):
    scene = holding(Equipment.REPORT_AUDIT, "HHC DCC cCH MHH HHH CCC", dead=[4])
    scene.state.anticlockwise = anticlockwise
    scene.play(use(Equipment.REPORT_AUDIT), *(reveal(seat, 1) for seat in order))
    assert (scene.asked, scene.sees(2, 3)) == (0, "?h?")
    assert ARM in scene.options


def test_the_restraining_order_turns_the_shot_on_a_different_seat():
    scene = Scene(holding={1: Equipment.RESTRAINING_ORDER, 4: Equipment.FLASHBANG}, aims={0: 1})
    scene.play(SHOOT_AT[1], use(Equipment.RESTRAINING_ORDER))
    assert (scene.asked, scene.options) == (0, AIM_AT[2:5])
    assert scene.play(AIM_AT[2]).asked == 4, "the window goes on"
    assert (scene.play(PASS).players[2].dead, scene.players[1].wounded) == (True, None)


@pytest.mark.parametrize(("dead", "offered"), [([3, 4], True), ([2, 3, 4], False)])
def test_the_restraining_order_needs_three_seats_alive(dead, offered):
    scene = Scene("DHC MCC CCH HHH HHH", {1: Equipment.RESTRAINING_ORDER}, aims={0: 1}, dead=dead)
    assert (use(Equipment.RESTRAINING_ORDER) in scene.play(SHOOT_AT[1]).options) == offered


def test_the_smoke_grenade_reverses_play_only_when_the_turn_ends():
    scene = Scene(
        holding={0: Equipment.SMOKE_GRENADE, 1: Equipment.FLASHBANG, 4: Equipment.POLYGRAPH}
    )
    assert scene.play(use(Equipment.SMOKE_GRENADE)).idle().asked == 1
    assert scene.play(PASS, PASS).state.active == 4
    assert scene.idle().play(PASS, PASS).state.active == 3


def test_after_coffee_and_smoke_play_goes_backwards_from_the_drinker():
    scene = Scene(holding={2: Equipment.COFFEE, 3: Equipment.SMOKE_GRENADE}).idle()
    scene.play(use(Equipment.COFFEE), use(Equipment.SMOKE_GRENADE))
    assert (scene.state.active, scene.idle().state.active) == (2, 1)


@pytest.mark.parametrize("holder", [0, 2])
def test_the_surveillance_camera_turns_up_the_card_just_investigated(holder):
    scene = Scene(holding={holder: Equipment.SURVEILLANCE_CAMERA}).play(investigate(3, 0))
    assert (scene.asked, scene.view(holder).investigated.seat) == (holder, 3)
    assert scene.play(use(Equipment.SURVEILLANCE_CAMERA)).sees(4, 3) == "m??"


def test_no_look_window_follows_a_look_by_equipment():
    scene = Scene(holding={0: Equipment.WIRETAP, 2: Equipment.SURVEILLANCE_CAMERA})
    assert scene.play(use(Equipment.WIRETAP, (1, 0), (3, 0))).asked == 0


def test_the_taser_takes_a_gun_as_the_action_and_reveals_nothing():
    scene = holding(Equipment.TASER, aims={2: 1}).play(use(Equipment.TASER, 2))
    assert (scene.players[2].armed, scene.players[2].aim, scene.state.guns) == (False, None, 2)
    assert scene.options == AIM_AT[1:6]
    assert (scene.play(AIM_AT[2]).state.active, scene.sees(1, 0)) == (1, "???")


def test_the_taser_is_not_for_an_armed_seat():
    assert holding(Equipment.TASER, aims={0: 1, 2: 1}).uses == []


def test_truth_serum_has_another_seat_reveal_a_card_of_its_own_choice():
    scene = holding(Equipment.TRUTH_SERUM, "HHC dcc CCH MhH hhh")
    assert scene.uses == [use(Equipment.TRUTH_SERUM, 2), use(Equipment.TRUTH_SERUM, 3)]
    scene.play(use(Equipment.TRUTH_SERUM, 3))
    assert (scene.asked, scene.options) == (3, [reveal(3, 0), reveal(3, 2)])
    assert (scene.play(reveal(3, 2)).asked, scene.sees(1, 3)) == (0, "?hh")


def test_the_wiretap_shows_a_chosen_face_down_card_of_each_of_two_other_seats():
    scene = holding(Equipment.WIRETAP, "HHC Dcc cch MhH hhh")
    assert scene.uses == [
        use(Equipment.WIRETAP, (1, 0), (3, 0)),
        use(Equipment.WIRETAP, (1, 0), (3, 2)),
    ]
    scene.play(use(Equipment.WIRETAP, (1, 0), (3, 0)))
    assert (scene.sees(0, 1), scene.sees(0, 3), scene.sees(2, 3)) == ("Dcc", "Mh?", "?h?")
