"""Plays a match again from its board, deal and choices, with no bots."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from engine.chance import Chance
from engine.game import Board
from engine.match import IllegalAnswer, Match
from engine.state import State


class BrokenReplay(ValueError):
    """The choices don't make a whole match under these rules."""


class _WatchedMatch(Match):
    def __init__(self, board: Board, deal: bytes, watch: Callable[[State[Any]], None]) -> None:
        state = board.game.state(board, Chance(deal))
        self._watch = watch
        watch(state)
        super().__init__(board, deal, state)

    def _step(self, answers: Sequence[Sequence[Any]]) -> None:
        super()._step(answers)
        self._watch(self.state)


@dataclass(frozen=True)
class Replay:
    board: Board
    deal: bytes
    choices: Sequence[int]

    def play(self, watch: Callable[[State[Any]], None] | None = None) -> Match:
        """The finished match. `watch` is shown the state at the start and after each step."""
        board, deal = self.board, self.deal
        match = _WatchedMatch(board, deal, watch) if watch else Match(board, deal)
        for _ in self.decisions(match):
            pass
        return match

    def decisions(self, match: Match) -> Iterator[int]:
        """Plays the choices into a new match, yielding each seat just before it answers."""
        left = iter(self.choices)
        while match.waiting:
            seat, question = next(iter(match.waiting.items()))
            yield seat
            try:
                match.answer(seat, list(islice(left, question.picks)))
            except IllegalAnswer as error:
                raise BrokenReplay(f"seat {seat} {error}") from None
        if next(left, None) is not None:
            raise BrokenReplay("it has choices left over after the end")


def pack(choices: Sequence[int]) -> bytes:
    """The choices as UTF-8 code points, which is one byte each for nearly all."""
    return "".join(map(chr, choices)).encode("utf-8", "surrogatepass")


def unpack(data: bytes) -> list[int]:
    try:
        return list(map(ord, data.decode("utf-8", "surrogatepass")))
    except UnicodeDecodeError:
        raise BrokenReplay("its choices can't be read") from None
