import math
from collections import Counter

import numpy as np
import pytest

from bots import Result, Seat, Turn
from copsarena.v1.referee_pb2 import Decision, MatchEnd, MatchStart
from tests.support.boxes import Boxes

OPTIONS = [Boxes.Action(box=box) for box in (1, 2, 3)]


def encoded(messages):
    return [message.SerializeToString() for message in messages]


def cards(*numbers):
    return [Boxes.Event(card=number) for number in numbers]


@pytest.fixture
def seat():
    setup = Boxes.Setup(turns=6).SerializeToString()
    facts = {"game": "boxes", "board": "boxes:turns=6", "seat": 1, "seats": 2, "role": "player"}
    return Seat(MatchStart(**facts, setup=setup, types="tests.Boxes"))


def turn_of(seat, **fields):
    return Turn(seat, Decision(**{"options": encoded(OPTIONS), "picks": 1, **fields}))


def test_a_seat_has_the_facts_of_its_match(seat):
    assert (seat.game, seat.board, seat.role) == ("boxes", "boxes:turns=6", "player")
    assert (seat.number, seat.seats, seat.setup) == (1, 2, Boxes.Setup(turns=6))


def test_a_turn_gives_the_games_own_message_classes(seat):
    turn = turn_of(seat, view=Boxes.View(turn=3).SerializeToString())
    assert (turn.view, turn.options) == (Boxes.View(turn=3), OPTIONS)
    assert isinstance(turn.view, Boxes.View)


def test_a_turns_history_is_all_events_up_to_it_even_when_read_later(seat):
    first, second = (turn_of(seat, events=encoded(seen)) for seen in (cards(1, 2), cards(3)))
    assert (second.events, second.history) == (cards(3), cards(1, 2, 3))
    assert first.history == cards(1, 2)


def test_no_limits_mean_once_each(seat):
    assert turn_of(seat).limits == [1, 1, 1]


def test_times_are_in_seconds_and_no_clock_is_endless(seat):
    timed = turn_of(seat, time_limit_ms=250, time_bank_ms=1500)
    assert (timed.time_limit, timed.time_bank, turn_of(seat).time_limit) == (0.25, 1.5, math.inf)


def test_a_turns_randomness_follows_from_its_seed(seat):
    one, same, other = (turn_of(seat, seed=seed).random.random() for seed in (5, 5, 6))
    assert one == same != other


def test_a_random_answer_takes_each_option_alike(seat):
    boxes = Counter(turn_of(seat, seed=seed).random_answer().box for seed in range(30))
    assert boxes == {1: 10, 2: 10, 3: 10}


def test_a_random_plan_keeps_to_the_limits(seat):
    turns = [turn_of(seat, seed=seed, picks=3, limits=[2, 1, 1]) for seed in range(50)]
    plans = {tuple(sorted(option.box for option in turn.random_answer())) for turn in turns}
    assert plans == {(1, 1, 2), (1, 1, 3), (1, 2, 3)}


@pytest.mark.parametrize(
    ("answer", "choices"),
    [(2, [2]), (np.int64(1), [1]), (Boxes.Action(box=2), [1]), ([OPTIONS[2], 0], [2, 0])],
)
def test_an_answer_is_an_option_an_index_or_a_list_of_them(seat, answer, choices):
    assert turn_of(seat)._choices(answer) == choices


def test_an_answer_is_found_even_if_the_bot_has_sorted_its_options(seat):
    turn = turn_of(seat)
    turn.options.reverse()
    assert turn._choices(turn.options[0]) == [2]


def test_an_answer_that_is_no_option_says_so(seat):
    with pytest.raises(ValueError, match=r"\{box: 9\} is not one of this turn's options"):
        turn_of(seat)._choices(Boxes.Action(box=9))
    with pytest.raises(TypeError, match="not None"):
        turn_of(seat)._choices(None)


def test_a_result_has_the_ranks_and_the_last_events(seat):
    result = Result(seat, MatchEnd(rank=2, ranks=[1, 2], side="second", events=encoded(cards(4))))
    assert (result.rank, result.ranks, result.side, result.fault) == (2, [1, 2], "second", "")
    assert result.events == cards(4)


def test_a_result_has_the_score_of_its_own_seat_if_the_game_keeps_scores(seat):
    result = Result(seat, MatchEnd(scores=[-0.5, 1.25]))
    assert (result.score, result.scores) == ([-0.5, 1.25][seat.number], [-0.5, 1.25])
    assert Result(seat, MatchEnd()).score is None
