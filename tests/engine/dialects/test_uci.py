import random

import chess
import pytest

from engine.dialects.dialect import BadParameter, DialectError
from engine.dialects.uci import Uci
from engine.errors import BadInput
from tests.support.local import play_locally, stored_faults
from tests.support.pipes import play_seats
from tests.support.talks import Seat, hear, said

CHESS, BLACK, WHITE = "openspiel.chess", 0, 1
GREETING = [
    "A banner, which is no command",
    "id name Test",
    "option name Skill Level type spin default 20 min -20 max 20",
    "option  name\tUCI_Chess960 type check default false\r",
    "option name Style type combo default Normal var Solid var Very Risky",
    "option name Clear Hash type button",
    "option name Book File type string default book.bin",
    "uciok",
    "readyok",
]


def ready(seat, params=None):
    uci = Uci(params or {})
    hear(uci.greet(), *GREETING)
    hear(uci.start(seat.start), "readyok")
    said(uci)
    return uci


def test_options_are_set_by_their_own_names_before_isready():
    given = {"skill_level": "-3", "style": "very risky", "clear hash": "", "book file": ""}
    uci = Uci({f"option.{name}": value for name, value in given.items()})
    assert hear(uci.greet(), *GREETING).reads.parts == ["events", "options.id"]
    assert said(uci) == [
        "uci",
        "setoption name Skill Level value -3",
        "setoption name Style value Very Risky",
        "setoption name Clear Hash",
        "setoption name Book File value <empty>",
        "isready",
    ]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("skil level", "3", 'Did you mean "Skill Level". It has: Skill Level, UCI_Chess960, Style'),
        ("skill level", "21", "a number from -20 to 20"),
        ("skill level", "high", "a whole number"),
        ("style", "wild", "one of Solid, Very Risky"),
        ("uci_chess960", "yes", "one of true, false"),
    ],
)
def test_an_option_that_the_engine_would_ignore_is_refused(name, value, words):
    with pytest.raises(BadParameter, match=words):
        hear(Uci({f"option.{name}": value}).greet(), *GREETING)


def test_an_engine_that_refuses_an_option_once_it_has_qualified_stops_no_tournament(tmp_path):
    (engine := tmp_path / "engine.sh").write_text("echo uciok; cat > /dev/null")
    bots, params = [f"e=uci:sh {engine}", "random"], ["e.option.Hash=2"]
    faults = stored_faults(play_locally(tmp_path / "results", [CHESS], bots, 1, params))
    assert [found.fault.kind for found in faults] == ["protocol"] * 2
    assert 'has no option "hash"' in faults[0].fault.detail


@pytest.mark.parametrize("params", [{"node": "5"}, {"nodes": "5k"}, {"option.a": "1\nquit"}])
def test_a_bad_parameter_is_refused_before_the_engine_runs(params):
    with pytest.raises(BadInput):
        Uci.check_params(params)


@pytest.mark.parametrize(
    ("params", "fields", "go"),
    [
        ({}, {}, "go movetime 900"),
        ({"nodes": "50", "depth": "3"}, {}, "go nodes 50 depth 3"),
        ({}, {"clocks_ms": [0, 700]}, "go wtime 700 btime 1"),
        ({}, {"clocks_ms": [600, 700], "increment_ms": 2}, "go wtime 700 btime 600 winc 2 binc 2"),
    ],
)
def test_go_holds_the_limits_or_the_time(params, fields, go):
    seat = Seat(CHESS, BLACK)
    uci = ready(seat, params)
    seat.play("e4")
    hear(uci.decide(seat.decision(**fields)))
    assert said(uci) == ["position startpos moves e2e4", go]


@pytest.mark.parametrize(
    ("infos", "note", "evaluation"),
    [
        (["depth 6 seldepth 9 score cp -14 pv e2e4 e7e5"], "-0.14 at depth 6: e2e4 e7e5", (-14, 0)),
        (["score cp 5", "score cp 90 lowerbound"], "+0.05", (5, 0)),
        (["multipv 1 score mate 3", "multipv 2 score cp 0"], "mate in 3", (0, 3)),
        (["score mate -2", "string score cp 7"], "mated in 2", (0, -2)),
        (["depth 4 nodes 100"], "", None),
    ],
)
def test_the_last_score_of_the_best_line_is_the_note_and_the_evaluation(infos, note, evaluation):
    seat = Seat(CHESS, WHITE)
    lines = [*(f"info {info}" for info in infos), "bestmove e2e4 ponder e7e5"]
    answer = hear(ready(seat).decide(seat.decision()), *lines)
    assert (seat.names()[answer.choices[0]], answer.note) == ("e4", note)
    given = answer.evaluation
    assert ((given.score, given.mate) if answer.HasField("evaluation") else None) == evaluation


@pytest.mark.parametrize("move", ["e2e5", "0000", "(none)", "zz", ""])
def test_a_move_that_is_not_legal_is_an_illegal_answer(move):
    seat = Seat(CHESS, WHITE)
    with pytest.raises(DialectError, match="no legal move in rnbqkbnr/") as raised:
        hear(ready(seat).decide(seat.decision()), f"bestmove {move}")
    assert raised.value.kind == "illegal"


@pytest.mark.parametrize("is_960", [False, True])
def test_moves_mean_what_they_mean_to_python_chess(is_960):
    """Both sides castle and promote whenever they can."""
    chance, special = random.Random(1), set()
    for deal in range(4):
        seat = Seat(f"{CHESS}:chess960={str(is_960).lower()}", WHITE, b"%d" % deal)
        uci, state = ready(seat), seat.match.state
        while seat.match.waiting and len(seat.match.choices) < 150:
            if BLACK in seat.match.waiting:
                seat.play(chance.choice(seat.names()))
                continue
            talk = uci.decide(seat.decision())
            next(talk)
            start, _, moves = said(uci)[0].partition(" moves ")
            fen = start.partition(" fen ")[2] or chess.STARTING_FEN
            board = chess.Board(fen, chess960=is_960)
            for move in moves.split():
                board.push_uci(move)
            assert board.board_fen() == state.view(None).observation.split()[0]
            legal = list(board.legal_moves)
            rare = [move for move in legal if move.promotion or board.is_castling(move)]
            calm = [m for m in legal if board.piece_type_at(m.from_square) < chess.ROOK]
            move = chance.choice(rare or calm or legal)
            with pytest.raises(StopIteration) as stop:
                talk.send(f"bestmove {board.uci(move)}")
            name = seat.names()[stop.value.value.choices[0]]
            assert board.parse_san(name) == move
            special |= {mark for mark in ("O-O", "=") if mark in name}
            seat.play(name)
    assert special == {"O-O", "="}


@pytest.mark.parametrize(
    ("engine", "sandbox"),
    [
        ("ethereal-chess", True),
        pytest.param("stockfish", True, marks=pytest.mark.slow),
        pytest.param("fairy-stockfish", False, marks=pytest.mark.slow),
    ],
)
def test_debians_engines_beat_random_play_with_either_colour(engine, sandbox):
    params = {"depth": "4", "option.Hash": "2"}
    matches, _ = play_seats(f"uci:{engine}", CHESS, [BLACK, WHITE], params, sandbox=sandbox)
    assert [(match.faults, match.outcome.ranks) for match in matches] == [
        ([], [1, 2]),
        ([], [2, 1]),
    ]
    assert all("at depth" in match.notes[0].text for match in matches)
