from collections import Counter
from itertools import islice

import pytest

from engine import Board, Chance, Outcome, Question
from engine.match import IllegalAnswer, Match, play_randomly, random_choices
from tests.support.boxes import BOARD, DRAW, OPEN, SIDES, Boxes, BoxesState, variant


def one_step(*questions):
    """A match of one step, whose state keeps the answers that the rules were given."""

    class OneStep(BoxesState):
        def ask(self):
            return questions

        def play(self, answers):
            self.answers = [list(answer) for answer in answers]
            self.outcome = Outcome(SIDES, (1, 1), 1)

    return Match(Board(variant(OneStep), 2), b"deal")


def test_a_step_with_no_question_is_taken_without_stopping():
    match = Match(BOARD, b"deal")
    match.answer(0, [2])
    assert match.state.phase == OPEN != DRAW
    assert list(match.waiting) == [1]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (Question(0, "a"), ["a"]),
        (Question(0, "ab", picks=0), []),
        (Question(0, "ab", picks=2), ["a", "b"]),
        (Question(0, "ab", picks=3, limits=(1, 2)), ["a", "b", "b"]),
        (Question(0, "a", picks=2, limits=(3,)), ["a", "a"]),
    ],
)
def test_a_question_with_one_possible_answer_is_played_and_not_recorded(question, answer):
    match = one_step(question)
    assert (match.state.answers, match.choices, match.waiting) == ([answer], [], {})


def test_seats_that_decide_at_once_may_answer_in_any_order():
    match = one_step(Question(0, "ab"), Question(1, "xyz", picks=2))
    match.answer(1, [2, 0])
    assert (list(match.waiting), match.state.outcome) == ([0], None)
    match.answer(0, [1])
    assert (match.state.answers, match.choices) == ([["b"], ["x", "z"]], [1, 0, 2])


def test_a_forced_answer_takes_its_place_beside_a_chosen_one():
    match = one_step(Question(0, "a"), Question(1, "xy"))
    match.answer(1, [1])
    assert (match.state.answers, match.choices) == ([["a"], ["y"]], [1])


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ([0], "made 1 choice instead of 2"),
        ([0, 3], "chose option 3, but the options are 0 to 2"),
        ([0, -1], "chose option -1"),
        ([1, 1], "chose option 1 2 times, but its limit is 1"),
    ],
)
def test_an_illegal_answer_is_refused_and_changes_nothing(choices, words):
    match = one_step(Question(0, "abc", picks=2, limits=(2, 1, 1)))
    with pytest.raises(IllegalAnswer, match=words):
        match.answer(0, choices)
    match.answer(0, [0, 0])
    assert (match.state.answers, match.choices) == ([["a", "a"]], [0, 0])


def test_a_seat_is_given_only_the_events_that_it_saw():
    match = Match(BOARD, b"deal")
    match.answer(0, [2])
    assert [Boxes.Event.FromString(event).seat for event in match.events(1)] == [1]
    assert [Boxes.Event.FromString(event).coin for event in match.events(0, since=2)] == [3, 0]


def test_drawing_a_bots_seed_moves_neither_the_luck_nor_another_seats_seeds():
    plain, seeded = Match(BOARD, b"deal"), Match(BOARD, b"deal")
    assert len(set(islice(seeded.seeds(0), 20))) == 20
    assert next(plain.seeds(1)) == next(seeded.seeds(1)) != next(seeded.seeds(0))
    logs = [play_randomly(match, Chance(b"play")).state.log for match in (plain, seeded)]
    assert logs[0] == logs[1]


def test_a_random_plan_draws_from_the_limits_without_replacement():
    question, chance = Question(0, "ab", picks=2, limits=(3, 1)), Chance(b"deal")
    plans = Counter(tuple(sorted(random_choices(question, chance, "s"))) for _ in range(2000))
    assert plans == pytest.approx({(0, 0): 1000, (0, 1): 1000}, abs=4 * 22.4)
