"""The kit finds the usual mistakes in an encoding."""

from dataclasses import replace

import pytest

from engine import Board, Encoding
from engine.conformance import Violation, check
from engine.games.abcs import GAME
from engine.games.abcs.encoding import AbcsEncoding


class LacksAnAction(AbcsEncoding):
    def actions(self):
        return super().actions()[1:]


class RepeatsAnAction(AbcsEncoding):
    def actions(self):
        return super().actions() * 2


class ForgetsToScale(AbcsEncoding):
    def observe(self, seen, parts):
        parts["turn"][0] = seen.view.turn


class FailsAtTheEnd(AbcsEncoding):
    def observe(self, seen, parts):
        parts["phase"][seen.view.phase] = 1


class IgnoresPlans(AbcsEncoding):
    observe_plan = Encoding.observe_plan


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        (LacksAnAction, r"actions\(\) lacks .*ROW_BOAT"),
        (RepeatsAnAction, "repeats an Action"),
        (ForgetsToScale, 'The part "turn" holds 2'),
        (FailsAtTheEnd, "The observation of seat 0 raised IndexError"),
        (IgnoresPlans, r"needs observe_plan\(\)"),
        (AbcsEncoding(Board(GAME, 2)), "must be a subclass of engine.Encoding"),
    ],
)
def test_a_broken_encoding_is_named(encoding, words):
    with pytest.raises(Violation, match=words):
        check(Board(replace(GAME, encoding=encoding), 2), matches=1)
