import chess
import pytest

from arena.starts.load import Sources
from engine.catalog import parse_board
from engine.errors import BadInput
from engine.match import Match

CHESS = parse_board("openspiel.chess")
ENDGAME = "8/8/8/4k3/8/8/4P3/4K3 b - -"
PGN = f"""[Event "Spanish"]

1. e4 e5 2. Nf3 {{a comment}} Nc6 (2... d6) 3. Bb5 Nf6 4. O-O *

[Event "Forced"]

1. e4 f5 2. Qh5+ g6 3. Qe2 *
[Event "Café"]
[FEN "{ENDGAME} 3 40"]

40... Ke4 *

[Event "The first again"]

1. e4 e5 2. Nf3 Nc6 3. Bb5 Nf6 4. O-O 1/2-1/2
"""
POSITIONS = [
    "r1bqkb1r/pppp1ppp/2n2n2/1B2p3/4P3/5N2/PPPP1PPP/RNBQ1RK1 b kq - 5 4",
    "rnbqkbnr/ppppp2p/6p1/5p2/4P3/8/PPPPQPPP/RNB1KBNR b KQkq - 1 3",
    "8/8/8/8/4k3/8/4P3/4K3 w - - 4 41",
]


def positions(path, data, board=CHESS, **keys):
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    pool = Sources(str(path)).load([board], {}, **keys)[board.name]
    matches = (Match(board.starting(start), b"deal") for start in pool.starts)
    return [str(match.state._state) for match in matches]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_pgn_book_gives_each_main_line_once_however_it_was_saved(tmp_path, encoding, line_end):
    data = PGN.replace("\n", line_end).encode(encoding)
    assert positions(tmp_path / "book.PGN", data) == POSITIONS


def test_an_epd_book_takes_operations_and_whole_fens(tmp_path):
    book = f'# mine\n\n{ENDGAME} bm Ke4; id "one";\n{POSITIONS[0]}\n{POSITIONS[1]}; c0 "x";\n'
    assert positions(tmp_path / "book.epd", book) == [f"{ENDGAME} 0 1", *POSITIONS[:2]]


def test_a_book_of_chess960_may_castle(tmp_path):
    book = '[FEN "1r2k1r1/8/8/8/8/8/8/1R2K1R1 w KQkq - 0 1"]\n\n1. O-O-O Rb7 *'
    (fen,) = positions(tmp_path / "b.pgn", book, parse_board("openspiel.chess:chess960=true"))
    assert chess.Board(fen, chess960=True).board_fen() == "4k1r1/1r6/8/8/8/8/8/2KR2R1"


def test_of_a_long_book_some_openings_are_taken_from_every_part(tmp_path):
    book = "".join(f"{ENDGAME} 0 {number}\n" for number in range(1, 101))
    found = positions(tmp_path / "book.fen", book, most=4)
    assert [fen.split()[-1] for fen in found] == ["1", "26", "51", "76"]


@pytest.mark.parametrize(
    ("name", "book", "problem"),
    [
        ("b.pgn", "1. e4 *\n\n1. e4 e5 2. Ke3 *", r"game 2 can't be read .*Ke3"),
        ("b.pgn", "1. f3 e5 2. g4 Qh4# 0-1", "game 1 is a finished game"),
        ("b.pgn", "1. e4 -- *", "game 1 has a null move"),
        ("b.pgn", "Dear reader", "game 1 has no moves"),
        ("b.pgn", '[Variant "Atomic"]\n\n1. e4 *', "game 1 is not a legal position"),
        ("b.epd", f"{ENDGAME}\n8/8/8/8/8/8/8/8 w - -", "line 2 is not a legal position"),
        ("b.epd", "e4 e5", "line 1 can't be read"),
        ("b.epd", "\n", "holds no openings"),
        ("b.pgn", b"PK\3\4\0\0\0\xff\0\0\1", "is not text"),
    ],
)
def test_a_bad_book_is_refused_with_the_place(tmp_path, name, book, problem):
    with pytest.raises(BadInput, match=problem):
        positions(tmp_path / name, book)
