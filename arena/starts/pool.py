"""A board's pool of starts, and which of them each group gets.

Stored results depend on every draw in this module, so none of them can ever change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from math import gcd
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from arena.lineups import Lineup
from engine.chance import Chance
from engine.game import Board
from engine.game_faults import RULES_ERRORS
from engine.hangs import calls_rules
from engine.match import Match, random_choices
from engine.start import USUAL_START, Start

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Counters = TypeVar("Counters", int, "NDArray[np.int64]")
"""A deal's counter, or an array of them."""

_TRIES = 200
"""For random moves that leave the match unfinished. A pool in which few do is refused."""


@dataclass(frozen=True)
class Pool:
    """Maps or a book's openings, each of which may be followed by random moves."""

    starts: Sequence[Start] = field(default=(USUAL_START,), repr=False)
    random_moves: int = 0
    variations: int = 1
    """How many different runs of random moves follow each of `starts`."""
    book: str = field(default="", compare=False)
    """The name of the book's file, if there is one."""
    digest: str = field(default="", compare=False)
    """A hash of the files that it was read from."""

    @property
    def size(self) -> int:
        return len(self.starts) * self.variations

    @property
    def maps(self) -> Sequence[Start]:
        return self.starts if self.starts[0].map is not None else ()

    @property
    def has_openings(self) -> bool:
        return bool(self.book or self.random_moves)

    def ran_out(self, board: str) -> str:
        """The warning for when a line-up needs more openings than there are."""
        return (
            f"The openings of {board} have run out: there are {self.size:,}, so some are played "
            "again by the same bots. Bots that always answer alike then only repeat their games. "
            f"For new games, use {'a larger book' if self.book else 'more random moves'}."
        )

    def __str__(self) -> str:
        count = len(self.starts)
        plural = "s" if count != 1 else ""
        parts = {
            f"{count:,} map{plural}": self.maps,
            f"{count:,} opening{plural} from {self.book}": self.book,
            f"the openings random:{self.random_moves}": self.random_moves,
        }
        return " and ".join(words for words, has in parts.items() if has) or "no openings or maps"

    def number(self, counter: Counters) -> Counters:
        """The groups of one line-up that have the same start have the same number."""
        return counter % self.size

    def place(self, secret: bytes, lineup: Lineup, counter: Counters) -> Counters:
        """The index in `starts` for a group. Each line-up goes through them in its own order."""
        return self._place(_key(secret, lineup), counter)

    def start(self, board: Board, secret: bytes, lineup: Lineup, counter: int) -> Start:
        """The start of all the rotations of a group."""
        if self is NO_POOL:
            return USUAL_START
        return self._start(board, lineup.deal(secret, counter), _key(secret, lineup), counter)

    def for_deal(self, board: Board, deal: bytes) -> Board:
        """The board with one of the starts, for a match that belongs to no group."""
        return board.starting(self._start(board, deal, _key(deal, None), 0))

    def _place(self, key: bytes, counter: Counters) -> Counters:
        return _shuffled(counter, len(self.starts), Chance(key), "order")

    def _start(self, board: Board, deal: bytes, key: bytes, counter: int) -> Start:
        place = self._place(key, counter)
        start = self.starts[place]
        if not self.random_moves:
            return start
        variation = counter // len(self.starts) % self.variations
        for attempt in range(_TRIES):
            chance = Chance(blake2b(f"{place}/{attempt}".encode(), key=key).digest())
            line = random_line(board.starting(start), deal, self.random_moves, variation, chance)
            if not line.ends_the_match:
                break
        return replace(start, moves=(*start.moves, *line.moves))


Pools = Mapping[str, Pool]
"""The pools of a run, by the names of their boards."""
NO_POOL = Pool()


class Line(NamedTuple):
    moves: Sequence[int]
    alternatives: int
    """The product of the numbers of options along the way."""
    ends_the_match: bool


@calls_rules
def random_line(board: Board, deal: bytes, steps: int, variation: int, chance: Chance) -> Line:
    """Plays the first steps at random, so that variations 0, 1, 2 and so on all differ.

    The variation is read as a number with one digit for each move, and the first move changes
    fastest. If the rules fail, the line leads up to the failure, so that the match reports it.
    """
    moves: list[int] = []
    alternatives = 1
    try:
        match = Match(board, deal)
        for _ in range(steps):
            answers: dict[int, list[int]] = {}
            for seat, question in match.waiting.items():
                stream, count = f"after {moves}", len(question.options)
                variation, digit = divmod(variation, count)
                alternatives *= count
                if question.picks == 1:
                    answers[seat] = [_shuffled(digit, count, chance, stream)]
                else:
                    answers[seat] = sorted(random_choices(question, chance, f"{stream} {digit}"))
                moves += answers[seat]
            for seat, answer in answers.items():
                match.answer(seat, answer)
    except RULES_ERRORS:
        return Line(moves, alternatives, ends_the_match=False)
    return Line(moves, alternatives, ends_the_match=not match.waiting)


def _key(secret: bytes, lineup: Lineup | None) -> bytes:
    """It is a one-way hash, so a start tells a bot nothing about its deal."""
    return blake2b(f"starts/{lineup and lineup.dealer.id}".encode(), key=secret).digest()


def _shuffled(index: Counters, size: int, chance: Chance, stream: str) -> Counters:
    """Visits each number below `size` once as `index` counts up, in random strides."""
    first, stride = chance.below(stream, size), 0
    while gcd(stride, size) != 1:
        stride = chance.below(stream, size)
    return (first + index % size * stride) % size
