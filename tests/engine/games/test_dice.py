"""Every rule and ruling of `dice`."""

import pytest

from copsarena.v1.dice_pb2 import Dice
from engine import Chance, Seen
from engine.catalog import parse_board
from engine.games.dice import GAME
from engine.games.dice.rules import KEEP, REROLL, DiceState
from engine.match import Match, play_randomly
from tests.support.scripted import Scripted


def dice(streams):
    return Scripted({name: [die - 1 for die in throws] for name, throws in streams.items()})


def opened(*throws):
    state = DiceState(parse_board("dice"), dice({"opening": throws}))
    for _ in throws:
        assert state.phase == Dice.PHASE_OPENING
        state.play([])
    assert state.phase == Dice.PHASE_THROW
    return state


def position(board="dice", *, seat=0, points=(30, 50, 30, 50), previous=0):
    state = DiceState(parse_board(board), Scripted())
    state.phase, state.seat, state.previous = Dice.PHASE_THROW, seat, previous
    state.points = list(points)
    return state


def throw(state, die, *, extra=1, reroll=None):
    """Plays a whole turn. A seat with a token keeps the die, unless `reroll` is its new throw."""
    seat = state.seat
    state.chance = dice(
        {f"dice {seat}": [die], f"extra {seat}": [extra], f"reroll {seat}": [reroll or 1]}
    )
    state.play([])
    if state.ask():
        state.play([[REROLL if reroll else KEEP]])
    if state.phase == Dice.PHASE_EXTRA:
        state.play([])
    return state


def events(state):
    return [Dice.Event.FromString(event) for event, _ in state.log]


def missed(state):
    return [event.missed for event in events(state) if event.HasField("missed")]


def story(state):
    return [GAME.narrator.event(state.setup(0), event) for event in events(state)]


def test_robbers_start_at_64_and_66_and_cops_at_75():
    state = DiceState(parse_board("dice"), Scripted())
    assert [state.role(seat) for seat in range(4)] == ["robber", "cop", "robber", "cop"]
    assert state.view(0).points == state.setup(0).points == [64, 75, 66, 75]
    assert state.board.slots == ((0, 2), (1, 3))


@pytest.mark.parametrize(("die", "worth"), [(2, 2), (3, 3), (4, 2), (5, 2), (6, 2)])
def test_the_highest_opening_throw_deducts_its_worth_with_no_special_effect(die, worth):
    state = opened(1, die, 1, 1)
    assert state.points == [64, 75 - worth, 66, 75]
    assert (state.seat, state.turns) == (2, 0)


def test_those_tied_in_the_opening_throw_again_and_the_last_throw_counts():
    assert opened(6, 2, 5, 6, 1, 3).points == [64, 75, 66, 72]


@pytest.mark.parametrize(("winner", "first"), [(0, 2), (1, 2), (2, 0), (3, 0)])
def test_the_next_robber_after_the_opening_winner_has_the_first_turn(winner, first):
    assert opened(*(3 if seat == winner else 1 for seat in range(4))).seat == first


def test_the_opening_winners_throw_is_the_previous_throw_and_not_the_last_one_made():
    assert throw(opened(3, 1, 1, 2), 3).points[2] == 66
    assert throw(opened(3, 1, 1, 2), 2).points[2] == 64


@pytest.mark.parametrize(
    ("die", "left", "next_seat"), [(1, 29, 1), (2, 28, 1), (3, 27, 1), (4, 28, 3), (5, 28, 2)]
)
def test_a_throw_deducts_its_worth_and_a_4_or_5_makes_seats_miss_a_turn(die, left, next_seat):
    state = throw(position(), die)
    assert (state.points, state.seat) == ([left, 50, 30, 50], next_seat)
    assert missed(state) == list(range(1, next_seat))


@pytest.mark.parametrize("die", range(1, 7))
def test_a_repeat_of_the_previous_throw_does_nothing(die):
    state = throw(position(previous=die), die)
    assert (state.points, state.seat) == ([30, 50, 30, 50], 1)


def test_a_throw_that_scored_nothing_is_still_the_previous_throw():
    assert throw(throw(throw(position(), 3), 3), 3).points == [27, 50, 30, 50]


@pytest.mark.parametrize(("extra", "left"), [(1, 27), (3, 25), (4, 26), (5, 26), (6, 26)])
def test_a_6_earns_one_extra_throw_that_counts_for_its_worth_alone(extra, left):
    state = throw(position(), 6, extra=extra)
    assert (state.points[0], state.seat, state.phase) == (left, 1, Dice.PHASE_THROW)


def test_the_extra_throw_is_the_previous_throw():
    assert throw(throw(position(), 6, extra=3), 3).points[1] == 50
    assert throw(throw(position(), 6, extra=3), 6).points[1] == 47


def test_no_one_goes_below_0():
    assert throw(position(points=(1, 50, 30, 50)), 3).points[0] == 0


def test_a_seat_at_0_takes_no_more_turns():
    assert throw(position(seat=1, points=(30, 50, 0, 50)), 1).seat == 3


def test_a_seat_at_0_is_not_counted_among_those_that_miss_a_turn():
    state = throw(position(seat=1, points=(30, 50, 0, 50)), 5)
    assert (missed(state), state.seat) == ([3], 0)


def test_the_throw_that_brings_a_seat_to_0_has_its_effect():
    assert throw(position(points=(2, 50, 30, 50)), 4).seat == 3
    assert throw(position(points=(2, 50, 30, 50)), 6, extra=3).previous == 3


def test_a_seat_misses_its_own_turn_if_the_count_comes_round_to_it():
    state = throw(position(points=(30, 50, 0, 0)), 4)
    assert (missed(state), state.seat) == ([1, 0], 1)


def test_a_seat_that_has_just_reached_0_does_not_count_itself():
    state = throw(position(seat=1, points=(10, 2, 0, 50)), 4)
    assert (missed(state), state.seat) == ([3, 0], 3)


def test_the_robbers_win_when_both_are_at_0():
    assert throw(position(points=(1, 50, 1, 50)), 1).outcome is None
    outcome = throw(position(points=(1, 50, 0, 50)), 1).outcome
    assert outcome.ranks == [1, 2, 1, 2]
    assert outcome.sides == ["robbers", "cops", "robbers", "cops"]


def test_the_cops_win_with_a_lower_total_and_not_with_an_equal_one():
    assert throw(position(seat=1, points=(30, 12, 30, 50)), 2).outcome is None
    assert throw(position(seat=1, points=(30, 12, 30, 50)), 3).outcome.ranks == [2, 1, 2, 1]


def test_with_catch_any_one_cop_below_one_robber_is_enough():
    def ending(die):
        return throw(position("dice:catch=any", seat=1, points=(5, 32, 30, 70)), die).ending

    assert (ending(2), ending(3)) == (Dice.ENDING_UNSPECIFIED, Dice.ENDING_CAUGHT)


def test_the_end_is_checked_only_after_the_extra_throw():
    state = throw(position(seat=1, points=(30, 30, 30, 30)), 6, extra=3)
    assert (state.ending, state.points[1]) == (Dice.ENDING_CAUGHT, 25)


def test_a_sides_score_is_the_points_that_it_deducted():
    assert throw(position(points=(1, 50, 0, 40)), 3).outcome.scores == [130, 60, 130, 60]


def test_missed_turns_extra_throws_and_rerolls_are_no_turns():
    state = position("dice:rerolls=1", points=(2, 50, 1, 50))
    throw(throw(throw(state, 1, reroll=4), 6, extra=2), 1)  # Seats 0, 3 and 1.
    assert throw(state, 3).outcome.turns == 4


def test_the_printed_game_asks_nothing():
    match = Match(parse_board("dice"), b"deal")
    assert match.state.outcome is not None
    assert match.choices == []


def test_a_seat_with_a_token_is_asked_before_its_throw_counts():
    state = position("dice:rerolls=2", previous=5)
    state.chance = dice({"dice 0": [3]})
    state.play([])
    ((question,), view) = state.ask(), state.view(0)
    assert [state.action(move).reroll for move in question.options] == [False, True]
    assert (question.seat, view.last_throw.die, view.previous, view.points[0]) == (0, 3, 5, 30)


def test_keeping_a_throw_costs_no_token():
    state = throw(position("dice:rerolls=2"), 3)
    assert (state.points[0], state.tokens) == (27, [2, 2, 2, 2])


def test_a_reroll_costs_that_seat_a_token_and_stands():
    state = throw(position("dice:rerolls=2"), 3, reroll=1)
    assert (state.points[0], state.tokens, state.seat) == (29, [1, 2, 2, 2], 1)


def test_a_discarded_throw_never_counts():
    assert throw(position("dice:rerolls=1", previous=1), 3, reroll=3).points[0] == 27
    assert throw(position("dice:rerolls=1", previous=1), 3, reroll=1).points[0] == 30
    assert throw(throw(position("dice:rerolls=1"), 3, reroll=2), 3).points[1] == 47


def test_a_reroll_has_its_effect_and_its_extra_throw_is_not_asked_about():
    state = throw(position("dice:rerolls=2"), 1, reroll=6, extra=3)
    assert (state.points[0], state.phase) == (25, Dice.PHASE_THROW)


def test_a_seat_with_no_token_left_is_not_asked():
    state = position("dice:rerolls=1")
    state.tokens[0] = 0
    assert throw(state, 3, reroll=1).points[0] == 27


def test_a_seats_turns_open_with_the_same_dice_however_tokens_are_spent():
    def first_throws(luck):
        match = play_randomly(Match(parse_board("dice:rerolls=5"), b"deal"), Chance(luck))
        throws = [event.threw for event in events(match.state)]
        return [t.die for t in throws if (t.seat, t.purpose) == (1, Dice.PURPOSE_TURN)][:10]

    assert first_throws(b"one") == first_throws(b"two")
    assert len(first_throws(b"one")) == 10


def test_an_imagined_match_with_the_same_luck_plays_on_like_the_real_one():
    board = parse_board("dice:rerolls=9,catch=any")
    match = Match(board, b"deal")
    for _ in range(9):
        match.answer(match.state.seat, [1])
    real = match.state
    seen = Seen(board, real.seat, real.setup(real.seat), events(real), real.view(real.seat))
    imagined, real.chance = DiceState.imagine(seen, Chance(b"luck")), Chance(b"luck")
    for state in (real, imagined):
        play_randomly(Match(board, b"", state), Chance(b"play"))
    assert (imagined.outcome, imagined.view(None)) == (real.outcome, real.view(None))


def test_the_narrator_tells_each_throw_and_what_it_did():
    state = position("dice:rerolls=1", points=(30, 50, 30, 13))
    throw(throw(throw(state, 1, reroll=5), 5), 6, extra=6)
    assert story(state) == [
        "Robber 0 throws a 1.",
        "Robber 0 spends a token and throws a 5 instead.",
        "Robber 0 deducts 2.",
        "Cop 1 misses a turn.",
        "Robber 2 throws a 5.",
        "Robber 2 keeps it.",
        "Robber 2 has repeated the previous throw, and scores nothing.",
        "Cop 3 throws a 6.",
        "Cop 3 keeps it.",
        "Cop 3 deducts 2.",
        "Cop 3 throws once more: a 6.",
        "Cop 3 deducts 2.",
    ]


@pytest.mark.parametrize(
    ("previous", "effect"), [(5, "does nothing."), (2, "deducts 2, and the next seat misses")]
)
def test_the_text_board_says_what_keeping_the_throw_would_do(previous, effect):
    state = position("dice:rerolls=1", previous=previous)
    state.chance = dice({"dice 0": [5]})
    state.play([])
    text = GAME.narrator.view(state.setup(0), state.view(0))
    assert "Robbers 60, cops 100." in text
    assert f"If kept, it {effect}" in text
