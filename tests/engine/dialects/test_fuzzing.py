"""Whatever a program prints, a dialect waits, answers, or names the program's fault."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.dialects import DIALECTS
from engine.dialects.dialect import DialectError
from engine.game import Board
from engine.referee.pipes import PipeStream
from tests.support.auction import GAME as AUCTION
from tests.support.talks import Seat, hear

seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)
NUMBERS = ["0", "1", "-1", "17", "1.5", "nan", "٣", "²", "4294967296", "-2147483649", "9" * 5000]
CASES = {
    "lines": (
        ["action", "evaluation", "resign", "#", "0"],
        "verb equipment seat spots position score mate depth { } none VERB_USE # %ff %",
    ),
    "uci": (
        ["info", "info score", "bestmove", "option name Hash type", "uciok", "readyok"],
        "score cp mate depth multipv pv string lowerbound e2e4 e2e5 a7a8q spin combo min max var",
    ),
    "gtp": (["=", "?", "=1", ""], "A1 j9 I5 Z99 pass resign level genmove time_left"),
}
SEATS = [
    ("lines", "departed", None),
    ("lines", Board(AUCTION, 2), 0),
    ("uci", "openspiel.chess", 1),
    ("gtp", "openspiel.go:board_size=9", 0),
]
GREETINGS = {"lines": [], "uci": ["uciok", "readyok"], "gtp": ["=", ""] * 3}


def printed(protocol):
    firsts, vocabulary = CASES[protocol]
    words = st.lists(st.sampled_from([*vocabulary.split(), *NUMBERS]) | st.text(max_size=3))
    line = st.builds(lambda first, rest: " ".join([first, *rest]), st.sampled_from(firsts), words)
    return st.lists(line | st.text() | st.just(""), max_size=6)


@pytest.mark.parametrize(("protocol", "board", "number"), SEATS)
def test_any_lines_in_place_of_an_answer_raise_nothing_else(protocol, board, number):
    seat = Seat(board, min(Seat(board, 0).match.waiting) if number is None else number)
    decision = seat.decision()

    @seeded
    @given(printed(protocol))
    def check(lines):
        dialect = DIALECTS[protocol]({})
        hear(dialect.greet(), *GREETINGS[protocol])
        hear(dialect.start(seat.start), *GREETINGS[protocol])
        last = {"lines": ["0"], "uci": ["bestmove e2e4"], "gtp": ["", "= pass", ""]}[protocol]
        with suppress(DialectError):
            answer = hear(dialect.decide(decision), *lines, *last)
            assert answer.choices or answer.resign or answer.HasField("action")
            assert type(answer).FromString(answer.SerializeToString()) == answer

    check()


@pytest.mark.parametrize("protocol", ["uci", "gtp"])
def test_any_lines_in_place_of_a_greeting_raise_nothing_else(protocol):
    @seeded
    @given(printed(protocol))
    def check(lines):
        dialect = DIALECTS[protocol]({"option.hash": "16"})
        with suppress(DialectError):
            hear(dialect.greet(), *lines, *GREETINGS[protocol])
        assert all(line.isprintable() for line in dialect.unsent)

    check()


class Tap:
    """Pipes whose output the test writes."""

    def listen(self, receive):
        self.receive = receive

    def write(self, data):
        return 0

    def unread(self):
        return 0


@seeded
@given(st.binary(max_size=40), st.lists(st.integers(0, 60)))
def test_lines_are_the_same_however_the_bytes_are_cut(junk, cuts):
    data = b"id \xe2\x99\x94" + junk + b"\nuciok\r\ninfo string \xe2\x99\x94\nreadyok\n"
    stream, tap = PipeStream(DIALECTS["uci"]({})), Tap()
    stream.attach(tap)
    ends = sorted([*cuts, len(data)])
    for start, end in zip([0, *ends], ends, strict=False):
        tap.receive(data[start:end])
    assert (stream.idle, stream.error, stream.dialect.remark) == (True, None, "info string ♔")
