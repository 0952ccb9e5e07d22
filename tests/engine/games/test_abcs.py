"""The rules of A.B.C.'s of Cops and Robbers."""

from collections import Counter

import pytest

from copsarena.v1.abcs_pb2 import Abcs
from engine import Board, Chance, Seen
from engine.games.abcs import GAME
from engine.games.abcs.cards import CARDS
from engine.games.abcs.rules import Sting, Target
from tests.support.scripted import Scripted

BOAT, BANK, TRUCK, CAR, MOTORBIKE, AIRPORT, DEN, STATION = 1, 6, 11, 12, 13, 16, 17, 18
ALL_LOOT = list(range(1, 17))


def start(seats=2, *, rolls=(), breaks=(), dens=(), jailed=(), target=1):
    """A match at its first plan. `rolls` are the cops' dice, and `breaks` those of each gang."""
    dice = {f"dice of seat {seat}": [die - 1] for seat, die in enumerate(breaks, 1)}
    dice["dice of seat 0"] = [die - 1 for die in rolls]
    state = GAME.state(Board(GAME, seats), Scripted(dice))
    for gang, den in zip(state.gangs, dens, strict=False):
        gang.den = list(den)
    for gang, prisoners in zip(state.gangs, jailed, strict=False):
        gang.jail(prisoners)
    if seats == 3 and target:
        state.play([[Target(target)]])
    return state


def stings(state, *plans):
    """Shows the plans, which leave out the figures that don't matter, and lists the stings."""
    state.play(plans)
    return state.ask()[0].options[1:] if state.phase == Abcs.PHASE_STING else []


def turn(state, *plans, sting=None):
    """Plays a turn up to its chance card."""
    offered = stings(state, *plans)
    assert sting is None or sting in offered
    while state.phase not in (Abcs.PHASE_CARD, Abcs.PHASE_OVER):
        state.play([[sting]] if state.ask() else [])
    return state


def draw(state, card):
    state.phase = Abcs.PHASE_CARD
    state.deck.sort(key=lambda other: other != card)
    state.play([])
    return state


def gangs(state):
    return [(gang.jailed, gang.den) for gang in state.view(0).gangs]


def events(state, seat=0):
    return [Abcs.Event.FromString(data) for data, to in state.log if to is None or seat in to]


def picks(state):
    return {question.seat: question.picks for question in state.ask()}


def test_six_cops_plan_at_once_with_a_gang_of_14_or_two_of_8():
    assert picks(start(2)) == {0: 6, 1: 14}
    assert picks(start(3)) == {0: 6, 1: 8, 2: 8}
    assert [start(3).role(seat) for seat in range(3)] == ["cops", "robbers", "robbers"]


def test_a_plan_has_the_loot_on_the_board_the_den_and_the_station_three_times_each():
    for question in start(dens=[ALL_LOOT[2:]]).ask():
        assert (question.options, question.limits) == ([1, 2, DEN, STATION], [3, 3, 3, 3])


def test_figures_that_find_no_room_sit_the_turn_out():
    assert picks(start(dens=[ALL_LOOT[1:]])) == {0: 6, 1: 9}


def test_prisoners_are_in_no_plan_and_a_gang_with_no_one_free_is_not_asked():
    state = start(3, jailed=[8, 3])
    assert picks(state) == {0: 6, 2: 5}
    assert gangs(turn(state, [BOAT], [BANK])) == [(8, []), (3, [BANK])]


def test_against_two_gangs_the_cops_first_choose_a_den_in_secret():
    state = start(3, target=None)
    assert [(q.seat, q.options) for q in state.ask()] == [(0, [Target(1), Target(2)])]
    state.play([[Target(2)]])
    assert [state.view(seat).target for seat in (0, 1, 2, None)] == [2, 0, 0, 2]
    assert (events(state, 0), events(state, 2)) == ([Abcs.Event(target=2)], [])


def test_the_plans_and_the_target_are_shown_to_all():
    state = start(3, target=2)
    state.play([[BANK, BOAT], [CAR], [DEN]])
    (shown,), view = events(state, 1), state.view(1)
    assert [plan.rows for plan in shown.plans.plans] == [[BOAT, BANK], [CAR], [DEN]]
    assert (view.target, view.cops.plan.rows, view.gangs[1].plan.rows) == (2, [BOAT, BANK], [DEN])


def test_a_raid_on_an_unguarded_den_sends_back_the_one_piece_gained_last():
    state = turn(start(dens=[[BANK, AIRPORT, BOAT]]), [DEN] * 3, [STATION])
    assert gangs(state) == [(0, [BANK, AIRPORT])]
    assert BOAT in state.view(1).loot


def test_a_raid_on_an_empty_den_finds_nothing():
    assert events(turn(start(), [DEN], [STATION]))[-1].recovery == Abcs.Recovery(gang=1)


@pytest.mark.parametrize(("die", "jailed"), [(1, 2), (2, 2), (3, 0), (4, 0), (5, 0), (6, 0)])
def test_a_raid_on_a_guarded_den_is_a_roll_that_moves_no_loot(die, jailed):
    state = turn(start(rolls=[die], dens=[[BANK]]), [DEN], [DEN, DEN])
    assert gangs(state) == [(jailed, [BANK])]


def test_raiders_are_done_for_the_turn_and_so_are_the_guards_that_they_met():
    assert stings(start(), [DEN], [BANK]) == []
    assert stings(start(rolls=[3]), [DEN, BOAT], [DEN, BANK]) == [(BOAT, BANK)]


def test_only_the_den_of_the_target_is_raided():
    state = turn(start(3, dens=[[BOAT], [BANK]], target=2), [DEN], [DEN], [STATION])
    assert gangs(state) == [(0, [BOAT]), (0, [])]


def test_only_the_den_of_the_target_is_stung():
    assert stings(start(3, target=2), [BOAT], [DEN], [BANK]) == [(BOAT, BANK)]
    state = turn(start(3, rolls=[1], target=2), [BOAT], [DEN], [DEN], sting=Sting(BOAT, DEN))
    assert gangs(state) == [(0, []), (1, [])]


def test_a_sting_goes_from_a_row_without_robbers_to_any_row_with_them():
    assert stings(start(), [BANK, STATION], [BANK, DEN]) == [(STATION, BANK), (STATION, DEN)]
    assert stings(start(), [BOAT], [STATION]) == [(BOAT, STATION)]
    assert stings(start(), [STATION], [STATION, BANK]) == []


def test_a_sting_moves_all_the_cops_of_a_row_and_leaves_at_most_three():
    cops = [BOAT, BOAT, AIRPORT, BANK, BANK, CAR]
    assert stings(start(), cops, [BANK, CAR]) == [(BOAT, CAR), (AIRPORT, BANK), (AIRPORT, CAR)]
    assert turn(start(), cops, [BANK, CAR], sting=Sting(BOAT, CAR)).cops.plan.count(CAR) == 3


def test_the_cops_may_decline_to_sting():
    assert gangs(turn(start(), [BOAT], [BANK])) == [(0, [BANK])]


@pytest.mark.parametrize(
    ("die", "fate"),
    [(1, (3, [])), (2, (3, [])), (3, (0, [])), (4, (0, [])), (5, (0, [BANK])), (6, (0, [BANK]))],
)
def test_a_sting_is_a_roll_even_when_outnumbered(die, fate):
    state = turn(start(rolls=[die]), [BOAT], [BANK] * 3, sting=Sting(BOAT, BANK))
    assert gangs(state) == [fate]


def test_a_sting_is_a_roll_even_with_more_cops():
    state = turn(start(rolls=[6]), [BOAT] * 3, [BANK], sting=Sting(BOAT, BANK))
    assert gangs(state) == [(0, [BANK])]


def test_robbers_stung_at_the_station_take_no_loot_and_break_no_one_out():
    state = start(rolls=[6], breaks=[6], jailed=[1])
    assert gangs(turn(state, [BOAT], [STATION], sting=Sting(BOAT, STATION))) == [(1, [])]


@pytest.mark.parametrize("cops", [[DEN], [STATION] * 3])
@pytest.mark.parametrize(("die", "jailed"), [(1, 3), (2, 3), (3, 2), (4, 2), (5, 1), (6, 1)])
def test_a_jail_break_is_one_throw_for_one_robber_whatever_the_cops_there(die, jailed, cops):
    state = turn(start(rolls=[1], breaks=[die], jailed=[2]), cops, [STATION] * 2)
    assert gangs(state) == [(jailed, [])]


def test_a_gang_with_no_one_in_jail_makes_no_break():
    state = turn(start(3, breaks=[1, 1], jailed=[0, 1]), [DEN], [STATION], [STATION])
    assert gangs(state) == [(0, []), (2, [])]


def test_each_gang_throws_for_its_own_break():
    state = turn(start(3, breaks=[6, 1], jailed=[1, 1]), [DEN], [STATION], [STATION])
    assert gangs(state) == [(0, []), (2, [])]


def test_a_break_can_free_a_robber_jailed_in_the_raid_but_not_in_a_later_bust():
    assert gangs(turn(start(rolls=[1], breaks=[6]), [DEN], [DEN, STATION])) == [(0, [])]
    assert gangs(turn(start(breaks=[6]), [BANK] * 2, [BANK, STATION])) == [(1, [])]


def test_robbers_without_cops_take_the_loot_off_the_board():
    state = turn(start(), [DEN], [CAR, BOAT, BOAT])
    assert gangs(state) == [(0, [BOAT, CAR])]
    assert set(ALL_LOOT) - set(state.view(0).loot) == {BOAT, CAR}


@pytest.mark.parametrize("vehicle", [TRUCK, CAR, MOTORBIKE])
def test_a_car_chase_is_a_roll_whatever_the_numbers(vehicle):
    assert gangs(turn(start(rolls=[6]), [vehicle] * 3, [vehicle])) == [(0, [vehicle])]
    assert gangs(turn(start(rolls=[1]), [vehicle], [vehicle] * 3)) == [(3, [])]


@pytest.mark.parametrize("row", [BOAT, TRUCK - 1, MOTORBIKE + 1])
def test_in_a_bust_the_greater_number_wins(row):
    assert gangs(turn(start(rolls=[6]), [row] * 3, [row] * 2)) == [(2, [])]
    assert gangs(turn(start(rolls=[1]), [row], [row] * 2)) == [(0, [row])]


@pytest.mark.parametrize(("die", "fate"), [(2, (2, [])), (3, (0, [])), (5, (0, [BANK]))])
def test_an_even_bust_is_a_roll(die, fate):
    assert gangs(turn(start(rolls=[die]), [BANK] * 2, [BANK] * 2)) == [fate]


def test_loot_reaches_the_den_by_phase_and_then_by_rising_space():
    cops, robbers = [1, 2, 5, 11, 12], [1, 2, 11, 12, 14, 15, 16]
    state = turn(start(rolls=[6] * 5), cops, robbers, sting=Sting(5, 16))
    assert gangs(state) == [(0, [16, 14, 15, 11, 12, 1, 2])]


def test_two_gangs_count_together_and_are_both_credited():
    assert gangs(turn(start(3, rolls=[1]), [BANK], [BANK], [BANK])) == [(0, [BANK]), (0, [BANK])]


def test_two_gangs_share_one_roll():
    state = turn(start(3, rolls=[1, 6]), [BANK] * 3, [BANK], [BANK] * 2)
    assert gangs(state) == [(1, []), (2, [])]


def test_a_shared_piece_is_on_the_board_only_once_no_den_holds_it():
    state = turn(start(3, dens=[[BANK], [BANK]]), [DEN], [STATION], [STATION])
    assert gangs(state) == [(0, []), (0, [BANK])]
    assert BANK not in state.view(0).loot
    assert BANK in draw(state, Abcs.CARD_ALARM).view(0).loot


def test_everyone_not_jailed_goes_home_for_the_next_turn():
    state = draw(turn(start(), [BANK] * 2, [BANK, BOAT]), Abcs.CARD_ALARM)
    view = state.view(1)
    assert (view.turn, view.cops.plan.rows, view.gangs[0].plan.rows) == (2, [], [])
    assert picks(state) == {0: 6, 1: 13}


def test_the_sixteen_cards_do_what_the_table_says():
    def effect(card):
        state = draw(start(dens=[[BANK, BOAT]], jailed=[2]), card)
        ((jailed, den),) = gangs(state)
        return jailed - 2, tuple(den), state.cops.available - 6

    both = (BANK, BOAT)
    assert Counter(map(effect, start().deck)) == {
        (0, (BANK,), 0): 3,
        (-1, both, 0): 5,
        (1, both, 0): 3,
        (1, (BANK,), 0): 1,
        (0, both, -1): 3,
        (0, both, 2): 1,
    }


def test_a_prisoner_talks_only_of_a_gang_with_someone_in_jail():
    assert gangs(draw(start(3, jailed=[0, 1]), Abcs.CARD_A_PRISONER_TALKS)) == [(0, []), (2, [])]


def test_a_card_applies_to_each_gang_and_skips_what_cannot_be_done():
    state = start(3, jailed=[8, 0], dens=[[BOAT], []])
    assert gangs(draw(state, Abcs.CARD_SALE_TO_AN_UNDERCOVER_COP)) == [(8, []), (1, [])]
    assert gangs(draw(start(3, jailed=[0, 2]), Abcs.CARD_BAIL)) == [(0, []), (1, [])]


@pytest.mark.parametrize("seats", [2, 3])
@pytest.mark.parametrize(
    ("cards", "on_duty"),
    [
        ([Abcs.CARD_COP_SHOT], [5, 5, 6, 6]),
        ([Abcs.CARD_COP_INJURED], [5, 6, 6, 6]),
        ([Abcs.CARD_CORRUPT_COP], [5, 5, 5, 5]),
        ([Abcs.CARD_CITY_HIRES], [8, 8, 8, 8]),
        ([Abcs.CARD_CORRUPT_COP, Abcs.CARD_COP_SHOT, Abcs.CARD_COP_INJURED], [5, 4, 3, 5]),
    ],
)
def test_cards_about_cops_apply_once_and_each_to_another_cop(seats, cards, on_duty):
    state = start(seats)
    harmless = [Abcs.CARD_BAIL, Abcs.CARD_ATTORNEY_WINS, Abcs.CARD_ALARM]
    assert [draw(state, card).cops.available for card in [*cards, *harmless][:4]] == on_duty


def test_cards_come_off_the_top_of_a_deck_that_only_a_replay_shows():
    state = start()
    deck = state.view(None).deck[:]
    assert deck != sorted(deck) == sorted(CARDS)
    for _ in range(2):
        turn(state, [DEN], [STATION]).play([])
    assert (state.view(1).drawn, state.view(1).deck) == (deck[:2], [])


def test_the_cops_win_at_once_when_every_robber_is_in_jail():
    state = turn(start(jailed=[13], dens=[[BOAT]]), [BANK] * 2, [BANK])
    assert (state.outcome.ranks, state.outcome.scores, state.drawn) == ([1, 2], [14, 1], [])


def test_one_gang_in_jail_is_not_enough():
    assert turn(start(3, jailed=[7, 0]), [BANK] * 2, [BANK], [BOAT]).outcome is None


def test_the_cops_lose_at_once_when_no_loot_is_on_the_board():
    state = turn(start(dens=[ALL_LOOT[1:]]), [STATION], [BOAT])
    assert (state.outcome.ranks, state.outcome.scores, state.drawn) == ([2, 1], [0, 16], [])
    assert (list(state.outcome.sides), state.outcome.turns) == (["cops", "robbers"], 1)


@pytest.mark.parametrize(
    ("card", "ranks"), [(Abcs.CARD_GUARD_DOG, [1, 2]), (Abcs.CARD_BAIL, [2, 1])]
)
def test_the_cops_lose_after_the_card_of_turn_seven_unless_it_jails_the_last_robber(card, ranks):
    state = start()
    for quiet in (1, 2, 3, 13, 14, 15):
        draw(state, quiet)
    state.gangs[0].jail(13)
    assert turn(state, [DEN], [BANK]).outcome is None
    assert (draw(state, card).outcome.ranks, state.outcome.turns) == (ranks, 7)


def test_the_gang_with_more_loot_wins_even_from_jail():
    state = turn(start(3, jailed=[8, 0], dens=[ALL_LOOT[1:]]), [STATION], [BOAT])
    assert list(state.outcome.sides) == ["cops", "robbers-1", "robbers-2"]
    assert (state.outcome.ranks, state.outcome.scores) == ([2, 1, 2], [8, 15, 1])


def test_gangs_with_equal_loot_both_win():
    state = turn(start(3, dens=[ALL_LOOT[1:]] * 2), [STATION], [BOAT], [BOAT])
    assert state.outcome.ranks == [2, 1, 1]


@pytest.mark.parametrize(("seat", "targets"), [(0, {2}), (1, {1, 2})])
def test_the_deck_and_for_a_gang_the_target_are_imagined_afresh(seat, targets):
    state = draw(start(3), Abcs.CARD_BAIL)
    state.play([[Target(2)]])
    seen = Seen(state.board, seat, state.setup(seat), events(state, seat), state.view(seat))
    deals = [Chance(bytes([n])) for n in range(12)]
    for worlds in (
        [GAME.state.imagine(seen, deal) for deal in deals],
        [state.disguise(seat, deal) for deal in deals],
    ):
        assert {world.target for world in worlds} == targets
        assert len({tuple(world.deck) for world in worlds}) == len(deals)
        assert all(sorted(world.deck) == sorted(state.deck) for world in worlds)


def test_the_narrator_tells_a_turn():
    state = start(rolls=[1], dens=[[AIRPORT]])
    draw(turn(state, [BOAT, DEN], [BANK, BANK, CAR], sting=Sting(BOAT, BANK)), Abcs.CARD_BAIL)
    assert [GAME.narrator.event(state.setup(0), event) for event in events(state)] == [
        "Turn 1. The cops: Boat 1, Den 1. The gang: Bank 2, Car 1.",
        "The cops raid the unguarded Den of the gang, and recover the Airport loot.",
        "The cops move from the Boat to the Bank for a sting.",
        "Sting at the Bank: 2 robbers against 1 cop, a roll of 1, off to jail.",
        "Theft at the Car: 1 robber, away with the loot.",
        'Chance card "bail": a prisoner of the gang is freed.',
    ]


def test_the_text_board_lays_the_plans_over_the_loot():
    state = start(3, dens=[[BOAT], [BOAT]])
    state.play([[BANK, CAR], [BANK, BANK], [BANK]])
    rows = [line.split() for line in GAME.narrator.view(state.setup(0), state.view(0)).splitlines()]
    assert ["Bank", "$", "C", "RR", "R"] in rows
    assert ["Boat", "in", "Den", "1+2"] in rows
