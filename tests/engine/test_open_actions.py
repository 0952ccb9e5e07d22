"""A seat answers an open question with any Action, which the rules accept or refuse."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Board, Chance, Question
from engine.faults import format_answer, summarize_answer
from engine.match import MAX_ACTION_BYTES, IllegalAnswer, Match, play_randomly
from engine.playthrough import playthrough
from engine.replay import BrokenReplay, Replay, join_actions, pack, split_actions, unpack
from tests.support import boxes
from tests.support.auction import BOARD, GAME, bid, variant
from tests.support.pages import excerpts

seeded = settings(derandomize=True, database=None, deadline=None)
CHOICES = st.lists(st.integers(0, 0x10FFFF) | st.binary() | st.just(b"\xff" * 300))
ACTIONS = st.builds(bid, st.integers(-5, 130), ignored=st.lists(st.integers(-9, 9)))
ANY_BYTES = st.lists(ACTIONS | st.binary(max_size=6), max_size=3).map(b"".join)


def test_one_seat_may_send_an_action_while_the_other_picks_an_option():
    match = Match(BOARD, b"deal")
    match.answer(1, bid(17))
    match.answer(0, [1])
    assert (match.state.points, match.choices) == ([0, 1], [1, bid(17)])


def test_an_open_question_with_one_option_is_still_asked():
    game = variant(ask=lambda self: [Question(0, [0]), Question(1, [0], open=True)])
    assert list(Match(Board(game, 2), b"deal").waiting) == [1]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (bid(1000), r"the rules refused: a bid must be from 0 to \d+, not 1000$"),
        (b"\xff", "not a valid Action"),
        (b"\x08\x01" * 8193, "of 16,386 bytes, over the limit of 16,384"),
        # Each -1 is sent in five bytes, and protobuf writes it again in ten.
        (b"\x10\xff\xff\xff\xff\x0f" * 2000, "of 20,004 bytes, over the limit"),
    ],
    ids=["refused", "garbage", "large", "grows"],
)
def test_an_illegal_action_is_refused_with_the_reason(data, words):
    with pytest.raises(IllegalAnswer, match=words):
        Match(BOARD, b"deal").answer(0, data)


def test_an_action_of_exactly_the_limit_is_accepted_and_stored():
    data = bid(2, ignored=[0] * (MAX_ACTION_BYTES - 5))
    match = Match(BOARD, b"deal")
    match.answer(0, data)
    assert len(data) == MAX_ACTION_BYTES
    assert unpack(pack(play_randomly(match, Chance(b"rest")).choices))[0] == data


@pytest.mark.parametrize("data", [b"", b"\x00", b"\x08\x01"])
def test_a_question_that_is_not_open_takes_no_action(data):
    with pytest.raises(IllegalAnswer, match="takes only a listed option"):
        Match(boxes.BOARD, b"deal").answer(0, data)


def test_any_exception_in_accept_is_a_short_refusal():
    game = variant(accept=lambda self, seat, action: {}["x" * 10_000])
    with pytest.raises(IllegalAnswer, match="refused: they raised KeyError") as refusal:
        Match(Board(game, 2), b"deal").answer(0, bid(2))
    assert len(str(refusal.value)) < 600


def test_unknown_fields_are_not_stored():
    match = Match(BOARD, b"deal")
    match.answer(0, bid(5) + b"\x7a\x06secret")
    match.answer(1, b"")
    assert match.choices == [bid(5), b""]


@seeded
@given(st.lists(ANY_BYTES, max_size=8))
def test_any_bytes_are_refused_without_a_trace_or_are_played_and_replayed(answers):
    match = Match(BOARD, b"deal")
    for data in answers:
        before = list(match.waiting), match.choices[:], match.state.view(None)
        try:
            match.answer(before[0][-1], data)
        except IllegalAnswer:
            assert (list(match.waiting), match.choices, match.state.view(None)) == before
            assert len(format_answer(summarize_answer(GAME, data))) < 400
    played = play_randomly(match, Chance(b"rest")).state
    again = Replay(BOARD, b"deal", unpack(pack(match.choices))).play().state
    assert (again.log, again.outcome) == (played.log, played.outcome)


@seeded
@given(CHOICES)
def test_actions_among_the_choices_survive_the_store_and_the_wire(choices):
    assert unpack(pack(choices)) == choices
    assert join_actions(*split_actions(choices)) == choices


def test_the_stored_form_of_an_action_is_a_mark_a_length_and_its_bytes():
    assert pack([1, b"\x08\xff", 255, b""]) == b"\x01\xff\x00\x02\x08\xff\xc3\xbf\xff\x00\x00"


@pytest.mark.parametrize("cut", [1, 2, 3, 4])
def test_a_stored_action_that_is_cut_short_is_a_broken_replay(cut):
    with pytest.raises(BrokenReplay, match="can't be read"):
        unpack(pack([bid(9)])[:cut])


@pytest.mark.parametrize(
    ("board", "choices", "words"),
    [
        (BOARD, [bid(1000)], "seat 0 sent an action that the rules refused"),
        (boxes.BOARD, [0, 0, b""], "an action among the choices of a plan"),
    ],
)
def test_a_stored_action_that_the_rules_do_not_take_is_a_broken_replay(board, choices, words):
    with pytest.raises(BrokenReplay, match=words):
        Replay(board, b"deal", choices).play()


def test_the_excerpt_in_the_docs_is_what_its_file_says():
    ((path, code),) = excerpts("open-actions.md")
    assert code in path.read_text(encoding="utf-8")


def test_a_playthrough_names_an_unlisted_action():
    lines = list(playthrough(Replay(Board(GAME, 2, {"lots": 1}), b"deal", [bid(9), 0])))
    asked = lines.index("  ? seat 0: bid: 0 ignored: [] | bid: 1 ignored: [] | or any other action")
    assert lines[asked + 1] == "  > bid: 9 ignored: []"
