"""The slips of a game's first draft get a Violation that names the place, and no traceback."""

import pytest

from engine import Narrator, Outcome, State
from engine.conformance import Violation, check
from tests.support.boxes import SIDES, Boxes, BoxesState, variant


def draft(**methods):
    return variant(type("Draft", (BoxesState,), methods))


def nothing(*arguments):
    return None


def ends_with(outcome):
    return draft(finish=lambda self: setattr(self, "outcome", outcome))


MISTAKES = {
    "Draft must define view()": draft(view=State.view),
    "What imagine() returns must be of type State, not None": draft(imagine=classmethod(nothing)),
    "What clone() returns": draft(clone=nothing),
    "What disguise() returns": draft(disguise=nothing),
    "must call super().__init__()": draft(__init__=nothing),
    "The `to` of tell()": draft(hide=lambda self, box: self.tell(Boxes.Event(), to=0)),
    "The outcome that play() sets": ends_with([1, 2]),
    "Reading Outcome(": ends_with(Outcome(SIDES, 1, 4)),
    "Game.seats must be a range, such as range(2, 3) for two seats, not 2": variant(seats=2),
    "Game.roles must be a tuple of str": variant(roles="player"),
    "Game.options must be a tuple of Option": variant(options={"turns": 4}),
    "Game.rules_version must be a whole number": variant(rules_version="1"),
    "Game.state must be a subclass": variant(dict),
    "Game.types must be the class": variant(types=Boxes()),
    "Game.narrator must be an instance": variant(narrator=Narrator),
    "Game.picture must be a Path": variant(picture="picture.js"),
}


@pytest.mark.parametrize(("words", "game"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_first_mistake_is_named(words, game):
    with pytest.raises(Violation) as failure:
        check(game)
    assert words in str(failure.value)


@pytest.mark.parametrize(
    "method", ["role", "setup", "view", "ask", "play", "action", "imagine", "disguise", "clone"]
)
def test_an_exception_in_any_method_names_it_and_is_kept_as_the_cause(method):
    error = LookupError("unfinished")

    def fail(*arguments):
        raise error

    with pytest.raises(Violation, match=rf"{method}\(.* raised LookupError") as failure:
        check(draft(**{method: fail}))
    assert failure.value.__cause__ is error


def test_an_exception_where_no_check_expects_one_is_traced_to_its_method():
    class Unequal(int):
        __hash__ = int.__hash__

        def __ne__(self, other):
            raise LookupError

    class Draft(BoxesState):
        def ask(self):
            questions = super().ask()
            for question in questions:
                question.options = list(map(Unequal, question.options))
            return questions

    with pytest.raises(
        Violation, match=r"__ne__\(\) raised LookupError.*\nWhere: board"
    ) as failure:
        check(variant(Draft))
    assert isinstance(failure.value.__cause__, LookupError)
