"""The Setup of Inspector Higgins, and the encoded parts of its Views and Events."""

from functools import cache

from copsarena.v1.higgins_pb2 import Higgins
from engine import Board
from engine.games.higgins.dice import INSPECTOR_DICE, ROBBER_DIE
from engine.games.higgins.town import GANG, HIDEOUT, HOUSES, JAIL, NEIGHBOURS, PLACES, Move
from engine.games.wire_format import LogEntry, encode, encode_values, headers

MAX_ROUNDS = 1000

_DOTS = (None, *range(len(PLACES)))
_ROUND = encode_values(Higgins.View, "round", range(MAX_ROUNDS + 1))
_INSPECTOR = encode_values(Higgins.View, "inspector", _DOTS)
_ROBBERS_HEADER = headers(Higgins.View, "robbers")
_FINDER = encode_values(Higgins.View, "finder", _DOTS)
_UNSEARCHED_HEADER = headers(Higgins.View, "unsearched")
_TREASURE = encode_values(Higgins.View, "treasure", _DOTS)
_LAST_HEADER = headers(Higgins.View, "last")


def view(
    round: int,
    seat: int,
    dice: tuple[int, ...],
    inspector: int,
    robbers: list[int],
    finder: int | None,
    unsearched: list[int],
    treasure: int | None,
    last: bytes,
) -> bytes:
    """An encoded View. A dot is a number under 128, so a packed list has one byte for each."""
    return b"".join(
        (
            _ROUND[round],
            _throw(seat, dice),
            _INSPECTOR[inspector],
            _ROBBERS_HEADER[len(robbers)],
            bytes(robbers),
            _FINDER[finder],
            _UNSEARCHED_HEADER[len(unsearched)],
            bytes(unsearched),
            _TREASURE[treasure],
            _LAST_HEADER[len(last)],
            last,
        )
    )


@cache
def _throw(seat: int, dice: tuple[int, ...]) -> bytes:
    return encode(Higgins.View, seat=seat, dice=dice)


@cache
def event(seat: int, dice: tuple[int, ...], move: Move | None, result: int) -> LogEntry:
    data = encode(Higgins.Event, seat=seat, dice=dice, move=move and action(move), result=result)
    return data, None


def action(move: Move) -> Higgins.Action:
    return Higgins.Action(start=move[0], end=move[1])


@cache
def setup(board: Board) -> Higgins.Setup:
    return Higgins.Setup(
        dots=[
            Higgins.Dot(x=x, y=y, neighbours=neighbours)
            for (x, y), neighbours in zip(PLACES, NEIGHBOURS, strict=True)
        ],
        jail=JAIL,
        hideout=HIDEOUT,
        houses=HOUSES,
        robber_die=Higgins.Die(faces=ROBBER_DIE[board.seats]),
        inspector_dice=[Higgins.Die(faces=die) for die in INSPECTOR_DICE[board.seats]],
        max_rounds=board.options["max_rounds"],
        gang_size=GANG,
        no_draws=board.options["no_draws"],
    )
