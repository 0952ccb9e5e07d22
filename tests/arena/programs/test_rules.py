"""A real program as the rules of a match, with no bots."""

import pytest

from arena.programs.games import open_boards
from copsarena.v1.program_pb2 import Program
from engine.game_faults import repeat
from engine.limits import check_events
from engine.match import IllegalAnswer, Match
from engine.program.process import ProgramFailed
from engine.replay import Replay, pack
from engine.start import Start
from tests.support.programs import write_game, write_wordy_game

SLOW = pytest.mark.slow


@pytest.fixture
def board(tmp_path):
    def make(settings=None, suffix="", **keys):
        (made,) = open_boards([f"{write_game(tmp_path / 'game', settings, **keys)}{suffix}"])
        made.game.processes.splits_lines = False  # Finding that out takes two more processes.
        return made

    return make


def say(match, *texts):
    for seat, text in zip(list(match.waiting), texts, strict=True):
        match.answer(seat, Program.Action(text=text).SerializeToString())


def finish(match):
    while match.waiting:
        match.answer(next(iter(match.waiting)), [0])
    return match.state.outcome


def test_seats_answer_at_once_and_see_only_their_own_lines(board):
    match = Match(board(suffix=":seats=3"), b"deal")
    assert list(match.waiting) == [0, 1, 2]
    say(match, "1", "5", "1")
    (line,) = match.state.view(1).lines
    assert line.startswith("round 1  secret 1 ")
    assert line.endswith(" ")
    told = [Program.Event.FromString(event) for event in match.events(1)]
    assert [event.answer or event.line[:17] for event in told] == [
        "round 0  secret 1",
        "5",
        "round 1  secret 1",
    ]
    assert match.state.view(None).lines == ["0 said ['1']", "1 said ['5']", "2 said ['1']"]
    outcome = finish(match)
    assert (outcome.ranks, outcome.scores, outcome.turns) == ([2, 1, 2], [3, 7, 3], 3)


def test_roles_and_sides_repeat_around_the_table(board):
    made = board(suffix=":seats=4", roles=["cop", "robber"], sides=["law", "gang"], lowest_score=0)
    assert (made.slots, made.game.roles, made.measure) == (
        ((0, 2), (1, 3)),
        ("cop", "robber"),
        "score",
    )
    assert finish(Match(made, b"deal")).sides == ("law", "gang", "law", "gang")
    match = Match(made, b"deal")
    say(match, "2", "1", "1", "1")
    with pytest.raises(ProgramFailed, match="different ranks to the seats of one side"):
        finish(match)


def test_a_map_is_a_file_that_the_program_reads(board):
    match = Match(board().starting(Start("my map.txt", map=b"#.#")), b"deal")
    word, path, contents = match.state.view(None).lines[0].split()
    assert (word, path[-4:], contents) == ("map", ".txt", "#.#")


def test_a_seat_that_is_named_twice_answers_in_two_lines(board):
    match = Match(board({"lines": 2}), b"deal")
    assert match.waiting[0].options == ["1\n1", "2\n2"]
    with pytest.raises(IllegalAnswer, match="has 1 lines instead of 2"):
        say(match, "1", "1")
    say(match, "3\n4", "1\n1")
    assert finish(match).scores == [11, 6]


def test_an_answer_may_go_on_until_a_last_line(board):
    match = Match(board({"flaw": "go"}, answer_end="go"), b"deal")
    assert match.waiting[0].options == ["1\ngo", "2\ngo"]
    for text in ("1", "go\n1", "go\n1\ngo"):
        with pytest.raises(IllegalAnswer, match='and no other, must be "go"'):
            say(match, text, "go")
    say(match, "3\n4\n5\ngo", "go")
    assert finish(match).scores == [14, 2]


def test_no_answer_can_add_a_line(board):
    match = Match(board(), b"deal")
    for separator in "\n\r\0\v\f\x1c\x85\u2028":
        with pytest.raises(IllegalAnswer):
            say(match, f"1{separator}answer 1 9", "1")
    assert (list(match.waiting), match.choices) == ([0, 1], [])


def test_long_answers_cannot_push_a_match_over_its_limits(board):
    match = Match(board({"flaw": "endless"}), b"deal")
    for _ in range(150):
        say(match, *[" " * 16_000 + "1"] * 2)
    check_events(match.state)
    assert sum(len(event) for event, _ in match.state.log) < 5 << 20


def test_a_seat_that_the_program_calls_illegal_is_not_asked_again(board):
    match = Match(board(), b"deal")
    say(match, "9", "1")
    assert list(match.waiting) == [1]
    assert match.state._refusals[0][:2] == (
        "gave an answer that the game refused: nine is too much",
        "'9'",
    )


@pytest.mark.parametrize(
    ("listed", "options", "answers", "guilty"),
    [
        ("1 2", [], ["7", "boom", "1"], [1]),
        ("1 2", [], ["boom", "7", "bang"], [0, 2]),
        ("", ["boom", "1"], ["1", "1", "boom"], [2]),
        ("", [], ["7", "boom", "8"], [1]),
        ("", [], ["boom", "boom", "boom"], [0, 1, 2]),
        pytest.param("1 2", [], ["hang", "7", "1"], [0], marks=SLOW),
    ],
)
def test_only_the_seats_whose_unlisted_answers_kill_the_program_forfeit(
    board, listed, options, answers, guilty
):
    made = board({"listed": listed}, ":seats=3", options=options, step_time=1)
    match = Match(made, b"deal")
    say(match, *answers)
    assert sorted(match.state._refusals) == guilty
    while match.waiting:
        say(match, *["1"] * len(match.waiting))
    assert sorted(match.state._refusals) == guilty


def test_a_replay_finds_the_same_forfeits(board):
    match = Match(made := board({"flaw": "unlucky"}, ":seats=3"), b"deal")
    say(match, "boom", "13", "1")
    outcome, again = finish(match), Replay(made, b"deal", match.choices).play().state
    assert (again.outcome, sorted(again._refusals)) == (outcome, [0, 1])


@pytest.mark.parametrize(
    ("flaw", "listed", "steps", "guilty"),
    [
        ("unlucky", "1 2", [["3", "13"], ["1", "1"], ["1", "1"]], [1]),
        ("echo", "1 2", [["3", "1".ljust(16_000)]] * 2, [1]),
        pytest.param("unlucky", "", [["13", "3"], ["1", "2"], ["2", "1"]], [0], marks=SLOW),
        pytest.param("unlucky", "1 2", [["13", "1", "14"], *[["1"] * 3] * 2], [0, 2], marks=SLOW),
    ],
)
def test_a_seat_forfeits_if_its_unlisted_answer_makes_the_program_fail_later(
    board, flaw, listed, steps, guilty
):
    made = board({"flaw": flaw, "listed": listed}, f":seats={len(steps[0])}")
    match = Match(made, b"deal")
    for answers in steps:
        say(match, *answers)
    assert (sorted(match.state._refusals), match.waiting) == (guilty, {})


def test_a_failure_that_needs_the_answers_of_every_seat_is_the_games(board):
    match = Match(board({"flaw": "echo"}), b"deal")
    with pytest.raises(ProgramFailed, match="sent seat 0 over 896 KiB"):
        say(match, *["1".ljust(16_000)] * 2)
    assert not match.state._refusals


@SLOW
def test_a_program_that_waits_for_its_second_line_takes_any_text(board):
    made = board({"lines": 2})
    made.game.processes.splits_lines = None
    say(match := Match(made, b"deal"), "1_0\n1", "1\n1")
    assert finish(match).scores == [15, 6]


@pytest.mark.parametrize(
    "reader",
    [
        "(word for line in sys.stdin for word in line.split())",
        "(word for part in iter(lambda: sys.stdin.readline(99), '') for word in part.split())",
    ],
)
def test_a_program_that_reads_word_by_word_gets_no_answer_that_could_pass_for_two(tmp_path, reader):
    (made,) = open_boards([str(write_wordy_game(tmp_path / "game", reader))])
    match = Match(made, b"deal")
    for text in ("go 1 answer 1 go 7", "go 1 x 1 go 7", "go 1x", "go", "", "go 99999999999"):
        with pytest.raises(IllegalAnswer, match="does not read whole lines"):
            say(match, text, "go 1")
    say(match, f" go{' ' * 200}-25 ", "go 3")
    assert match.state.view(None).lines == ["go -25", "go 3"]


@pytest.mark.parametrize(
    ("flaw", "summary"),
    [
        ("crash", "exited with status 3 before `end`"),
        ("hang", "wrote no `ask` or `end` within 0.5 s"),
        ("flood", "wrote over 4 MiB in one step"),
        ("endless", "did not end a match within 20 steps"),
        ("say hello", "wrote 'hello', but a line begins with"),
        ("say send 2 x", "needs a seat from 0 to 1"),
        ("say ask", "needs a seat from 0 to 1"),
        ("say end 1", "a whole number for each of the 2 seats"),
        ("say end", "no rank and no score for seat 0"),
        ("say score 0 nan", "one finite number"),
    ],
)
def test_a_flaw_is_a_fault_of_the_game_with_its_standard_error(board, flaw, summary):
    made = board({"flaw": flaw}, step_time=0.5 if flaw == "hang" else 5, max_steps=20)
    fault = repeat(made, b"deal", pack([0] * 50))
    assert summary in fault.summary
    assert fault.traceback == f"the flaw is {flaw}"
    assert fault.is_hang == (flaw in ("hang", "endless"))


@pytest.mark.parametrize("listed", ["1 2", ""])
def test_a_program_that_dies_whatever_it_is_told_blames_no_seat(board, listed):
    match = Match(board({"flaw": "crash", "listed": listed}, options=["1", "2"]), b"deal")
    with pytest.raises(ProgramFailed, match="status 3"):
        say(match, "1", "7" if listed else "2")
    assert not match.state._refusals


@pytest.mark.parametrize(("flaw", "processes"), [("none", 1), ("once", 3)])
def test_a_program_plays_the_next_match_or_exits(board, tmp_path, flaw, processes):
    (marks := tmp_path / "marks").mkdir()
    made = board({"flaw": flaw, "mark": str(marks)})
    assert [finish(Match(made, b"deal")).scores for _ in range(3)] == [[3, 3]] * 3
    assert len(list(marks.iterdir())) == processes
