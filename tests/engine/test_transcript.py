import pytest

from copsarena.v1.higgins_pb2 import Higgins
from engine import Board, Narrator, Outcome
from engine.replay import Replay
from engine.transcript import describe_outcome, narrate
from tests.support.boxes import variant


class Words(Narrator):
    def event(self, setup, event):
        return "opens" if event.opened else "hides" if event.coin else "draws"


REPLAY = Replay(Board(variant(narrator=Words()), 2, {"turns": 1}), b"deal", [0, 1, 2])


def test_the_whole_story_marks_who_saw_each_secret():
    assert list(narrate(REPLAY)) == [
        "[seen by seat 0] draws",
        "[seen by seat 1] draws",
        "[seen by seat 0] hides",
        "[seen by seat 0] draws",
        "opens",
    ]


def test_a_seats_story_has_only_what_it_saw():
    assert list(narrate(REPLAY, 1)) == ["[seen by seat 1] draws", "opens"]


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (Outcome("ab", [1, 1], 1), "A draw after 1 turn."),
        (Outcome("abab", [2, 1, 2, 1], 9), "Won by b (seats 1 and 3) after 9 turns."),
        (Outcome(["seat 0", "seat 1"], [1, 2], 9), "Won by seat 0 after 9 turns."),
        (
            Outcome("abc", [2, 1, 1], 9),
            "A draw for first place between b (seat 1) and c (seat 2) after 9 turns.",
        ),
        (
            Outcome("abc", [3, 1, 2], 9, [0, 7, 5]),
            "Won by b (seat 1) after 9 turns. Ranks by seat: 3, 1, 2. Scores by seat: 0, 7, 5.",
        ),
    ],
)
def test_an_outcome_reads_as_a_sentence(outcome, words):
    assert describe_outcome(outcome) == words


def test_a_game_with_no_narrator_shows_its_fields_even_when_they_are_zero():
    event = Higgins.Event(seat=0, dice=[2, 3], move=Higgins.Action(start=0, end=5))
    assert Narrator().event(None, event) == (
        "seat: 0 dice: [2, 3] move: {'end': 5, 'start': 0} result: RESULT_UNSPECIFIED"
    )
