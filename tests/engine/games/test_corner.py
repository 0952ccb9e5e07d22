"""Every rule and ruling of `corner`."""

from collections import Counter

import pytest

from copsarena.v1.corner_pb2 import Corner
from engine import Chance, Seen
from engine.catalog import parse_board
from engine.games.corner import GAME
from engine.games.corner.officer import Officer, top_cop_points
from engine.games.corner.pieces import CAR_STOP_CARDS, DISPATCH_CARDS, SPINNER
from engine.games.corner.rules import CornerState, Offer
from engine.match import Match, play_randomly
from tests.support.scripted import Scripted

TRAINING, CRIME_SCENE = Corner.SPACE_TRAINING, Corner.SPACE_CRIME_SCENE
JAIL, COURT = Corner.SPACE_JAIL, Corner.SPACE_COURT
PICK, TOP_COP = "corner:pick_dice=true", "corner:top_cop=true"


def position(board="corner", /, **belongings):
    """Seat 0 is about to throw in the first turn."""
    state = CornerState(parse_board(board), Scripted())
    state.officers[0] = state.active = Officer(0, **belongings)
    state.phase, state.turns = Corner.PHASE_THROW, 1
    return state


def throw(state, *dice, card=None, spin=None):
    """Plays a step for each pair of dice, whoever throws them and whatever for."""
    for pair in dice:
        seat = state.active.seat
        streams = ("opening", "bomb squad", f"dice {seat}", f"swat {seat}")
        luck = {stream: [die - 1 for die in pair] for stream in streams}
        for deck, cards in (("dispatch", DISPATCH_CARDS), ("car stop", CAR_STOP_CARDS)):
            luck[f"{deck} {seat}"] = [cards.index(card)] if card in cards else []
        luck[f"spinner {seat}"] = [SPINNER.index(spin)] if spin else []
        state.chance = Scripted(luck)
        assert not state.ask()
        state.play([])
    return state


def land(space, board="corner", *, dice=(1, 2), card=None, spin=None, **belongings):
    state = position(board, position=(space - sum(dice)) % 32, **belongings)
    return throw(state, dice, card=card, spin=spin)


def offered(**belongings):
    """Seat 1 begins a turn."""
    state = position(position=29)
    state.officers[1] = Officer(1, **belongings)
    return throw(state, (1, 2))


def each(state, field):
    return [getattr(officer, field) for officer in state.officers]


def put(state, field, values):
    for officer, value in zip(state.officers, values, strict=True):
        setattr(officer, field, value)
    return state


def events(state):
    return [Corner.Event.FromString(event) for event, _ in state.log]


@pytest.mark.parametrize("seats", range(2, 7))
def test_all_start_on_start_as_officers_with_nothing(seats):
    state = CornerState(parse_board(f"corner:seats={seats}"), Scripted())
    assert list(state.view(0).officers) == [Corner.Officer()] * seats
    assert {state.role(seat) for seat in range(seats)} == {"officer"}


def test_the_track_and_the_spinner_are_as_ruled():
    setup = position().setup(0)
    assert " ".join(Corner.Space.Name(space)[6:9] for space in setup.track) == (
        "STA DIS SPE CAR TRA DIS VEH SPE GOL CAR DIS SWA CRI SPE CAR OFF "
        "GOL DIS SPE BOM JAI CAR VEH DIS GOL SPE INT CAR COU DIS SPE CAR"
    )
    twice = Counter(["GUN", "HANDCUFFS", "GOLD_BADGE"] * 2)
    once = Counter(["TRAINING", "CRIME_SCENE", "JAIL", "COURT"])
    assert Counter(Corner.Sector.Name(sector)[7:] for sector in setup.spinner) == twice + once


def test_the_highest_two_dice_start_and_ties_throw_again():
    state = CornerState(parse_board("corner"), Scripted())
    throw(state, (6, 1), (4, 5), (2, 2), (6, 3), (1, 2))
    assert state.phase == Corner.PHASE_OPENING
    throw(state, (2, 2))
    assert (state.active.seat, state.turns, state.doubles) == (3, 1, 0)
    assert each(state, "position") == [0] * 4
    assert throw(state, (3, 4)).active.seat == 0


def test_a_promotion_is_offered_from_5_coins():
    assert not offered(coins=4).ask()
    (question,) = offered(coins=5).ask()
    assert (question.seat, question.options) == (1, (Offer.DECLINE, Offer.PAY))


@pytest.mark.parametrize(("answer", "rank", "coins"), [(Offer.PAY, 1, 7), (Offer.DECLINE, 0, 12)])
def test_a_seat_buys_one_promotion_or_none_and_then_throws(answer, rank, coins):
    state = offered(coins=12)
    state.play([[answer]])
    assert state.active == Officer(1, rank=rank, coins=coins)
    assert throw(state, (1, 1)).phase == Corner.PHASE_THROW  # Nor is it asked after a double.


def test_a_seat_moves_by_the_sum_round_the_loop_and_start_does_nothing():
    assert throw(position(position=30), (4, 5)).officers[0] == Officer(0, position=7, coins=1)
    assert land(0).officers[0] == Officer(0)


def test_a_double_throws_again_in_the_same_turn():
    state = throw(position(), (1, 1))
    assert (state.active.seat, state.turns) == (0, 1)
    throw(state, (2, 3))
    assert (state.officers[0].coins, state.active.seat, state.turns) == (2, 1, 2)


@pytest.mark.parametrize(("rank", "after"), [(3, (2, 3)), (0, (0, 1))])
def test_a_third_double_goes_straight_to_internal_affairs_and_ends_the_turn(rank, after):
    state = throw(position(rank=rank, coins=2), (1, 1), (1, 1), (2, 2))
    officer = state.officers[0]
    assert (officer.position, (officer.rank, officer.coins), state.active.seat) == (26, after, 1)


def test_doubles_must_be_in_a_row():
    state = throw(position(position=30), (1, 1), (1, 1), (1, 3), (3, 3))  # By way of a pursuit.
    assert (state.active.seat, state.active.position, state.doubles) == (0, 12, 1)


def test_doubles_do_not_carry_over_to_the_next_turn():
    state = throw(position(position=11), (1, 1), (1, 1), (1, 1))
    assert (state.active.seat, state.active.position, state.doubles) == (1, 2, 1)


@pytest.mark.parametrize(
    ("at", "duty"), [(4, TRAINING), (12, CRIME_SCENE), (20, JAIL), (28, COURT)]
)
def test_a_duty_gives_its_card_or_a_coin_to_a_seat_that_holds_it(at, duty):
    assert land(at).officers[0] == Officer(0, at, duties=(duty,))
    assert land(at, duties=(duty,)).officers[0] == Officer(0, at, coins=1, duties=(duty,))


def test_another_seats_duty_card_makes_no_difference():
    state = put(position(), "duties", [(), (TRAINING,), (), ()])
    assert each(throw(state, (1, 3)), "duties") == [(TRAINING,), (TRAINING,), (), ()]


def test_all_four_duty_cards_are_returned_for_a_promotion():
    assert land(4, duties=(JAIL, COURT, CRIME_SCENE)).officers[0] == Officer(0, 4, rank=1)


@pytest.mark.parametrize("card", ["GUN", "HANDCUFFS"])
@pytest.mark.parametrize("spin", ["GUN", "HANDCUFFS", "GOLD_BADGE", "JAIL"])
def test_dispatch_promotes_if_card_and_spin_match_and_the_card_is_kept(card, spin):
    state = land(
        5, card=Corner.Card.Value(f"CARD_{card}"), spin=Corner.Sector.Value(f"SECTOR_{spin}")
    )
    assert state.officers[0] == Officer(0, 5, rank=int(card == spin), dispatch_cards=1)


@pytest.mark.parametrize(
    ("card", "result"),
    [
        (Corner.CARD_WARNING, {"position": 9}),
        (Corner.CARD_TICKET, {"position": 9, "coins": 1}),
        (Corner.CARD_ARREST, {"position": 20, "duties": (JAIL,)}),
    ],
)
def test_a_car_stop_does_what_its_card_says_and_the_card_is_kept(card, result):
    assert land(9, card=card).officers[0] == Officer(0, car_stop_cards=1, **result)


@pytest.mark.parametrize(
    ("spin", "result"),
    [
        (Corner.SECTOR_GOLD_BADGE, {"position": 8, "rank": 1}),
        (Corner.SECTOR_GUN, {"position": 8}),
        (Corner.SECTOR_HANDCUFFS, {"position": 8}),
        (Corner.SECTOR_TRAINING, {"position": 4, "duties": (TRAINING,)}),
        (Corner.SECTOR_CRIME_SCENE, {"position": 12, "duties": (CRIME_SCENE,)}),
        (Corner.SECTOR_JAIL, {"position": 20, "duties": (JAIL,)}),
        (Corner.SECTOR_COURT, {"position": 28, "duties": (COURT,)}),
    ],
)
def test_a_gold_badge_does_what_the_spinner_says(spin, result):
    assert land(8, spin=spin).officers[0] == Officer(0, **result)


def test_after_a_double_a_seat_goes_on_from_the_duty_that_it_was_sent_to():
    state = land(9, dice=(2, 2), card=Corner.CARD_ARREST)
    assert throw(state, (2, 3)).officers[0].position == 25


@pytest.mark.parametrize("dice", [(1, 2), (2, 2)])
@pytest.mark.parametrize(("swat", "rank"), [((3, 3), 1), ((3, 4), 0)])
def test_swat_promotes_on_a_double_and_always_ends_the_turn(dice, swat, rank):
    state = throw(land(11, dice=dice), swat)
    assert (state.officers[0], state.active.seat) == (Officer(0, 11, rank), 1)


def test_a_swat_double_is_no_third_double():
    state = throw(position(position=5), (1, 1), (2, 2), (3, 3))
    assert state.officers[0] == Officer(0, 11, rank=1, coins=1)


@pytest.mark.parametrize("dice", [(1, 2), (2, 2)])
def test_officer_injury_goes_to_start_and_ends_the_turn_even_after_a_double(dice):
    state = land(15, dice=dice)
    assert (state.officers[0], state.active.seat) == (Officer(0), 1)


@pytest.mark.parametrize(
    ("before", "after"), [((2, 3), (1, 3)), ((0, 3), (0, 1)), ((0, 1), (0, 0)), ((0, 0), (0, 0))]
)
def test_internal_affairs_takes_a_rank_or_else_up_to_2_coins(before, after):
    assert land(26, rank=before[0], coins=before[1]).officers[0] == Officer(0, 26, *after)


def test_landing_on_internal_affairs_by_a_double_does_not_end_the_turn():
    assert land(26, dice=(2, 2)).active.seat == 0


@pytest.mark.parametrize("dice", [(1, 2), (2, 2)])
def test_a_pursuit_gives_a_coin_and_one_more_throw_even_after_a_double(dice):
    state = land(6, dice=dice)
    assert (state.active, state.view(0).pursuit) == (Officer(0, 6, coins=1), True)
    assert throw(state, (3, 4)).active.seat == 1


def test_a_pursuit_demotes_those_strictly_between_and_takes_nothing_from_an_officer():
    state = put(land(22, "corner:seats=6"), "position", [22, 22, 23, 1, 2, 30])
    put(put(state, "rank", [2, 2, 2, 2, 2, 0]), "coins", [0, 0, 0, 0, 0, 3])
    throw(state, (6, 6))
    assert (each(state, "rank"), state.officers[5].coins) == ([2, 2, 1, 1, 2, 0], 3)


def test_a_pursuit_lasts_for_one_move():
    state = put(put(land(22), "position", [22, 29, 0, 0]), "rank", [0, 2, 0, 0])
    assert throw(state, (3, 3), (1, 3)).officers[1].rank == 2


def test_a_pursuit_covers_the_move_by_the_dice_and_not_where_a_card_then_sends_the_piece():
    state = put(put(land(6), "position", [6, 7, 12, 0]), "rank", [0, 2, 2, 0])
    assert each(throw(state, (1, 2), card=Corner.CARD_ARREST), "rank") == [0, 1, 2, 0]


def test_a_third_double_is_no_move_and_the_pursuit_lapses():
    state = put(put(position(), "position", [0, 5, 7, 0]), "rank", [0, 2, 2, 0])
    throw(state, (1, 1), (2, 2), (3, 3), (3, 5))
    assert state.officers[2].rank == 2


def test_the_first_7_of_the_bomb_squad_takes_coins_and_the_next_turn_and_all_go_to_start():
    state = put(put(land(19), "coins", [2, 0, 1, 3]), "position", [19, 3, 9, 30])
    throw(state, (1, 1), (2, 2), (3, 3), (6, 6), (1, 2), (2, 6), (3, 4))
    assert (each(state, "coins"), each(state, "position")) == ([1, 0, 3, 2], [0, 0, 0, 0])
    assert (state.active.seat, state.turns, state.doubles) == (2, 2, 0)


def test_a_seat_that_defuses_its_own_bomb_begins_a_new_turn():
    state = throw(put(land(19, dice=(2, 2)), "coins", [4, 1, 0, 0]), (3, 4))
    assert (state.active.seat, state.turns, state.doubles) == (0, 2, 0)
    assert state.phase == Corner.PHASE_OFFER


@pytest.mark.parametrize("dice", [(1, 2), (2, 2)])
def test_the_chief_of_police_wins_at_once_and_a_score_is_a_rank(dice):
    state = put(position(position=8 - sum(dice)), "rank", [6, 3, 0, 5])
    outcome = throw(state, dice, spin=Corner.SECTOR_GOLD_BADGE).outcome
    assert (outcome.ranks, outcome.scores, outcome.turns) == ([1, 2, 2, 2], [7, 3, 0, 5], 1)
    assert len(set(outcome.sides)) == 4
    assert (state.phase, events(state)[-1].ended) == (Corner.PHASE_OVER, Corner.ENDING_CHIEF)


def test_a_bought_promotion_wins_before_any_throw():
    state = offered(rank=6, coins=5)
    state.play([[Offer.PAY]])
    assert (state.outcome.ranks, state.outcome.turns) == ([2, 1, 2, 2], 2)


@pytest.mark.parametrize("board", ["corner", TOP_COP])
def test_after_2000_turns_it_is_a_draw(board):
    state = position(board, rank=3)
    state.turns = 1999
    assert throw(state, (3, 4)).outcome is None
    outcome = throw(state, (3, 4)).outcome
    assert (outcome.ranks, outcome.turns) == ([1, 1, 1, 1], 2000)


def test_a_chief_in_the_last_turn_still_wins():
    state = land(11, rank=6)
    state.turns = 2000
    assert throw(state, (2, 2)).outcome.ranks == [1, 2, 2, 2]


@pytest.mark.parametrize("category", ["coins", "dispatch_cards", "car_stop_cards"])
@pytest.mark.parametrize(
    ("amounts", "points"),
    [
        ([1, 2, 3, 4, 5, 6], [0, 0, 1, 2, 3, 5]),
        ([3, 0, 0, 1], [5, 0, 0, 3]),
        ([4, 4, 2, 1, 1, 0], [5, 5, 2, 1, 1, 0]),
        ([2, 2, 2, 2, 1], [5, 5, 5, 5, 0]),
    ],
    ids=["four places", "none earns nothing", "ties take the better place", "and use places up"],
)
def test_top_cop_gives_5_3_2_and_1_in_a_category(category, amounts, points):
    officers = [Officer(seat, **{category: amount}) for seat, amount in enumerate(amounts)]
    assert top_cop_points(officers) == points


def test_top_cop_stops_with_a_chief_but_ranks_by_total_points_and_equal_totals_share():
    state = put(land(11, TOP_COP, rank=6), "coins", [1, 4, 2, 0])
    put(state, "duties", [(), (JAIL,), (JAIL, COURT), ()])
    outcome = throw(state, (2, 2)).outcome
    assert (outcome.scores, outcome.ranks) == ([2, 8, 8, 0], [3, 1, 1, 4])
    assert [officer.points for officer in state.view(0).officers] == outcome.scores


def test_duty_cards_returned_for_the_last_promotion_score_nothing():
    state = land(4, TOP_COP, rank=6, duties=(JAIL, COURT, CRIME_SCENE))
    assert state.outcome.scores == [0, 0, 0, 0]


@pytest.mark.parametrize(("dice", "distances"), [((5, 2), [2, 5, 7]), ((3, 3), [3, 6])])
def test_pick_dice_offers_either_die_or_their_sum_each_distance_once(dice, distances):
    (question,) = throw(position(PICK), dice).ask()
    assert [CornerState.action(move).distance for move in question.options] == distances


def test_a_double_used_by_one_die_is_still_a_double_and_the_third_asks_nothing():
    state = position(PICK)
    for _ in range(2):
        throw(state, (2, 2)).play([[2]])
    assert (state.active.seat, state.active.position) == (0, 4)
    assert (throw(state, (2, 2)).officers[0].position, state.active.seat) == (26, 1)


def test_a_pursuit_covers_only_the_distance_picked():
    state = put(put(position(PICK), "position", [0, 7, 9, 0]), "rank", [0, 2, 2, 0])
    throw(state, (6, 1)).play([[6]])
    throw(state, (2, 6)).play([[2]])
    assert each(state, "rank")[1:3] == [1, 2]


def test_no_answer_to_the_offer_equals_a_distance():
    assert len({*Offer, *range(13)}) == 15


def test_an_imagined_match_with_the_same_luck_plays_on_like_the_real_one():
    board = parse_board(f"{PICK},top_cop=true")
    match = Match(board, b"deal")
    real = match.state
    while not (real.pursuit and real.doubles):
        match.answer(real.active.seat, [0])
    seen = Seen(board, real.active.seat, real.setup(0), events(real), real.view(0))
    imagined, real.chance = CornerState.imagine(seen, Chance(b"luck")), Chance(b"luck")
    assert imagined.view(0) == seen.view
    for state in (real, imagined):
        play_randomly(Match(board, b"", state), Chance(b"play"))
    assert (imagined.outcome, imagined.view(None)) == (real.outcome, real.view(None))


def test_the_narrator_tells_a_throw_and_all_that_it_did():
    state = land(9, card=Corner.CARD_ARREST, duties=(TRAINING, COURT, CRIME_SCENE))
    assert [GAME.narrator.event(state.setup(0), event) for event in events(state)] == [
        "Seat 0 throws 1 and 2.",
        "Seat 0 moves 3 to Car Stop (9).",
        "Seat 0 draws the Arrest card.",
        "Seat 0 goes straight to Jail (20).",
        "Seat 0 takes the Jail card.",
        "Seat 0 returns all four duty cards.",
        "Seat 0 is promoted to Corporal.",
        "Seat 1 begins a turn.",
    ]


def test_the_text_board_shows_the_pieces_and_where_each_distance_leads():
    state = throw(position(PICK, position=28), (1, 6))
    text = GAME.narrator.view(state.setup(0), state.view(0))
    assert "0 Start [1,2,3]" in text
    assert "In [brackets]: the seats" in text
    assert " 2 Special Assignment" in text
    assert " 6 Vehicle Pursuit" in text
    assert "28 Court [0]" in text
    assert "1 to Dispatch (29), 6 to Special Assignment (2), 7 to Car Stop (3)." in text
