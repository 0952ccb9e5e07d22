from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Chance
from engine.match import Match, play_randomly
from engine.replay import BrokenReplay, Replay, pack, unpack
from tests.support.boxes import BOARD, DRAW, HIDE, OPEN

PLAYED = play_randomly(Match(BOARD, b"deal"), Chance(b"play"))
REPLAY = Replay(BOARD, b"deal", PLAYED.choices)


def test_a_replay_gives_the_same_events_and_outcome():
    again = REPLAY.play().state
    assert (again.log, again.outcome) == (PLAYED.state.log, PLAYED.state.outcome)


def test_an_observer_sees_the_start_and_every_step_even_those_without_a_decision():
    phases = []
    REPLAY.play(lambda state: phases.append(state.phase))
    assert phases == [HIDE, *[DRAW, OPEN, HIDE] * 4]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        (PLAYED.choices[:-1], "made 1 choice instead of 2"),
        ([*PLAYED.choices, 0], "left over"),
        ([9, *PLAYED.choices[1:]], "seat 0 chose option 9"),
    ],
)
def test_choices_that_do_not_make_a_whole_match_are_a_broken_replay(choices, words):
    with pytest.raises(BrokenReplay, match=words):
        replace(REPLAY, choices=choices).play()


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 0x10FFFF) | st.integers(0xD800, 0xDFFF)))
def test_packed_choices_unpack_to_the_same(choices):
    assert unpack(pack(choices)) == choices


def test_the_stored_form_is_a_byte_for_each_small_choice():
    assert pack([0, 5, 127, 128]) == b"\x00\x05\x7f\xc2\x80"


def test_bytes_that_hold_no_choices_are_a_broken_replay():
    with pytest.raises(BrokenReplay, match="can't be read"):
        unpack(b"\xff")
