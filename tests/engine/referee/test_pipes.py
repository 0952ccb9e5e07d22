"""Real programs on pipes, good and bad."""

import pytest

from engine.referee.clock import TimeControl
from tests.support.local import BAD_BOTS
from tests.support.pipes import play_seats

PIPED = BAD_BOTS / "piped"
BOARD = "higgins:max_rounds=4"
SHORT = TimeControl(move_time=0.1, time_bank=0)
slow = pytest.mark.slow


@pytest.mark.parametrize("sandbox", [False, True])
def test_a_bot_hears_each_match_whole_and_one_at_a_time(sandbox):
    matches, log = play_seats(PIPED, BOARD, [0, 1, 0], {"mistake": "echo"}, sandbox=sandbox)
    assert [match.faults for match in matches] == [[], [], []]
    said = [line for line in log.splitlines() if line.startswith(("match ", "end "))]
    assert [line.split()[0] for line in said] == ["match", "end"] * 3
    assert said[-1] == f"end {matches[-1].outcome.ranks[0]}"


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        ("debug", "protocol", 'printed "thinking about it", where the index of an option was'),
        ("chatter", "protocol", "print debug text to standard error"),
        ("binary", "protocol", "bytes that are not text"),
        ("endless_line", "protocol", "with no line break"),
        ("endless_lines", "protocol", "printed over 100,000 lines"),
        ("long_lines", "protocol", "or 32 MiB"),
        ("negative", "illegal", 'printed "-1", but no option has that index'),
        ("too_high", "illegal", "chose option 1000"),
        ("one_answer", "crash", "it must go on reading lines"),
        ("no_flush", "timeout", "flush standard output after each answer"),
        pytest.param("no_break", "timeout", 'It printed "0" with no line break', marks=slow),
        pytest.param("stop_reading", "timeout", "had not read its standard input", marks=slow),
    ],
)
def test_a_mistake_costs_only_its_own_match_and_is_named(mistake, kind, words):
    limits = SHORT if kind == "timeout" else TimeControl()
    (before, bad, after), _ = play_seats(
        PIPED, BOARD, [1, 0, 1], {"mistake": mistake}, limits=limits
    )
    assert before.faults == after.faults == []
    (fault,) = bad.faults
    assert fault.kind == kind
    assert words in fault.detail


def test_comments_blank_lines_and_windows_line_ends_are_no_mistake():
    (match,), _ = play_seats(PIPED, BOARD, [0], {"mistake": "comments"})
    assert match.faults == []
    assert {note.text for note in match.notes} == {"the first"}


def test_a_quoted_line_gives_away_no_secret():
    secret = {"KEY": "sk-0123456789abcdef"}
    (match,), _ = play_seats(PIPED, BOARD, [0], {"mistake": "secret"}, variables=secret)
    assert "my key is" in match.faults[0].detail
    assert "0123456789" not in match.faults[0].detail


def test_the_time_until_a_bot_first_reads_is_start_time():
    (match,), _ = play_seats(PIPED, BOARD, [0], {"loading": "0.6"}, limits=SHORT)
    assert match.faults == []


@slow
def test_a_bot_that_never_reads_is_told_so():
    limits = TimeControl(start_time=0.1)
    (match,), _ = play_seats(PIPED, BOARD, [0], {"loading": "100"}, limits=limits)
    assert (
        match.faults[0].detail == "was not ready within 0.1 s. It had not read its standard input"
    )
