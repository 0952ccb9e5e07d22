import re
from pathlib import Path

import pytest

from engine.dialects.dialect import DialectError
from engine.dialects.lines import Lines
from engine.game import Board
from tests.support.auction import GAME as AUCTION
from tests.support.auction import Auction
from tests.support.talks import Seat, hear, said


def asked(board, seat, *lines, reads=None, **fields):
    """The answer that these lines make, and all that the bot was told."""
    dialect, seat = Lines({}, reads), Seat(board, seat)
    hear(dialect.greet())
    hear(dialect.start(seat.start))
    return hear(dialect.decide(seat.decision(**fields)), *lines), said(dialect)


def test_the_last_line_asks_with_a_seed_that_fits_an_int():
    answer, lines = asked("abcs", 0, "0 0 5 6 7 8 # a plan", seed=2**64 - 1)
    assert lines[:2] == ["lines 1", "match abcs 0 2 cops"]
    assert "option 5 3 place ROW_BANK" in lines
    assert lines[-1] == f"choose 18 6 1000 {2**31 - 1}"
    assert (answer.choices, answer.note) == ([0, 0, 5, 6, 7, 8], "a plan")


def test_an_open_decision_takes_any_action():
    answer, lines = asked(Board(AUCTION, 2), 0, "action ignored 2 4 -5 bid 17 #bold move")
    assert "open" in lines
    assert Auction.Action.FromString(answer.action) == Auction.Action(bid=17, ignored=[4, -5])
    assert answer.note == "bold move"


def test_an_action_with_no_fields_is_still_an_action():
    assert asked(Board(AUCTION, 2), 0, "action")[0].HasField("action")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("action bet 3", "no field of Action (it has: bid, ignored)"),
        ("action bid", "a value for bid is missing"),
        ("action bid many", "the value of bid is not valid"),
        ("action ignored 3 1 2", "an item of ignored is missing"),
        (f"action bid {2**70}", "out of range"),
    ],
)
def test_a_malformed_action_is_illegal_and_explained(line, reason):
    with pytest.raises(DialectError, match=re.escape(reason)) as raised:
        asked(Board(AUCTION, 2), 0, line)
    assert raised.value.kind == "illegal"


def test_a_bot_hears_the_clocks_and_may_evaluate_and_resign():
    printed = "evaluation score -900 depth 3", "resign"
    answer, lines = asked("higgins", 1, *printed, clocks_ms=[9000, 8000], increment_ms=100)
    assert "clocks 2 9000 8000 100" in lines
    assert (answer.resign, answer.evaluation.score, answer.evaluation.depth) == (True, -900, 3)


def test_a_bot_is_told_only_the_fields_that_it_reads():
    _, lines = asked("higgins", 1, reads=["view.robbers", "options.end"])
    assert [line for line in lines if line.startswith("view")] == ["view robbers 5 63 63 63 63 63"]
    assert all(re.fullmatch(r"option \d+ 1 end \d+", x) for x in lines if x.startswith("option"))


def test_the_reference_shows_lines_that_are_really_sent():
    page = (Path(__file__).parents[3] / "docs/lines.md").read_text()
    shown = re.search(r"(?s)```text\n(lines 1\n.*?)```", page)[1].splitlines()
    _, lines = asked("higgins", 1)
    for line in shown:
        assert any(sent.startswith(line.removesuffix(" ...")) for sent in lines), line
