"""Plays a match again from its board, deal and choices, with no bots."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, cast

from engine.game import Board
from engine.match import Answer, Choice, IllegalAnswer, Match
from engine.program.process import ProgramFailed
from engine.rulings import FIRST_CODE, Ground, Ruling
from engine.state import State

_ACTION_MARK = b"\xff"
"""Starts an Action in packed choices. UTF-8 never uses this byte."""
_LENGTH_BYTES = 2
ACTION_INDEX = 0xFFFFFFFF
"""Marks the place of an Action in a list that can hold only numbers. No option has this index."""


class BrokenReplay(ValueError):
    """The choices don't make a complete match under these rules."""


class Note(NamedTuple):
    """A remark that a bot attached to an answer."""

    seat: int
    decision: int
    """Counts the seat's own decisions, from 0."""
    text: str


@dataclass(frozen=True)
class Replay:
    board: Board
    deal: bytes
    choices: Sequence[Choice]
    notes: Sequence[Note] = ()
    """Only those that the reader of this replay may see."""
    confirm: Callable[[Match], None] = field(default=lambda match: None, compare=False)
    """It gets the finished match, and may raise BrokenReplay."""

    @property
    def has_stopped(self) -> bool:
        """Whether a ruling ended the match before its rules did."""
        return any(type(last) is int and last >= FIRST_CODE for last in self.choices[-1:])

    def play(
        self,
        watch: Callable[[State[Any]], None] = lambda state: None,
        on_decision: Callable[[int], None] = lambda seat: None,
        on_note: Callable[[Note], None] = lambda note: None,
    ) -> Match:
        """The finished match. `watch` is shown the state at the start and after each step.

        `on_decision` is given each seat just before it answers, and `on_note` then gets its note.
        """
        match = Match(self.board, self.deal, watch=watch)
        for seat, _, note in self.noted_answers(match):
            on_decision(seat)
            if note:
                on_note(note)
        return match

    def noted_answers(self, match: Match) -> Iterator[tuple[int, Answer, Note | None]]:
        """Like `answers`, with the note on each answer."""
        notes, answered = {note[:2]: note for note in self.notes}, Counter[int]()
        for seat, answer in self.answers(match):
            yield seat, answer, notes.get((seat, answered[seat]))
            answered[seat] += 1

    def decisions(self, match: Match) -> Iterator[int]:
        """Plays the choices into a new match, and yields each seat just before it answers."""
        return (seat for seat, _ in self.answers(match))

    def answers(self, match: Match) -> Iterator[tuple[int, Answer]]:
        """Like `decisions`, but yields each seat together with the answer that it will give."""
        left = iter(self.choices)
        while match.waiting:
            seat, question = next(iter(match.waiting.items()))
            choices: list[Any] = list(islice(left, 1))
            if choices and type(choices[0]) is int and choices[0] >= FIRST_CODE:
                match.rule(_ruling(match.board, choices[0]))
                continue
            if question.picks > 1:
                choices += islice(left, question.picks - 1)
            answer = choices
            if bytes in map(type, choices):
                if question.picks != 1:
                    raise BrokenReplay(f"seat {seat} has an action among the choices of a plan")
                answer = choices[0]
            yield seat, answer
            try:
                match.answer(seat, answer)
            except IllegalAnswer as error:
                raise BrokenReplay(f"seat {seat} {error}") from None
            except ProgramFailed as failure:
                raise BrokenReplay(f"the game's program {failure.what}") from None
        if next(left, None) is not None:
            raise BrokenReplay("it has choices left over after the end")
        self.confirm(match)


def _ruling(board: Board, code: int) -> Ruling:
    with suppress(ValueError):
        ruling = Ruling.of(code)
        if ruling.seat < board.seats and (board.can_stop or ruling.ground is Ground.RESIGNED):
            return ruling
    raise BrokenReplay(f"it has the choice {code}, which means nothing")


def pack(choices: Sequence[Choice]) -> bytes:
    """The stored form of the choices.

    An index is a UTF-8 code point, so nearly all take one byte. An Action is the byte 0xFF, its
    length in two big-endian bytes, and then its own bytes.
    """
    try:
        return _pack_indexes(cast(Sequence[int], choices))
    except TypeError:  # There is an Action among them, so they are packed one at a time.
        return b"".join(
            _ACTION_MARK + len(choice).to_bytes(_LENGTH_BYTES) + choice
            if isinstance(choice, bytes)
            else _pack_indexes([choice])
            for choice in choices
        )


def _pack_indexes(indexes: Sequence[int]) -> bytes:
    return "".join(map(chr, indexes)).encode("utf-8", "surrogatepass")


def unpack(data: bytes) -> list[Choice]:
    choices: list[Choice] = []
    position = 0
    while (mark := data.find(_ACTION_MARK, position)) >= 0:
        choices += _unpack_indexes(data[position:mark])
        start = mark + 1 + _LENGTH_BYTES
        position = start + int.from_bytes(data[mark + 1 : start])
        if position > len(data):
            raise BrokenReplay("its choices can't be read")
        choices.append(data[start:position])
    choices += _unpack_indexes(data[position:])
    return choices


def _unpack_indexes(data: bytes) -> Iterator[int]:
    try:
        return map(ord, data.decode("utf-8", "surrogatepass"))
    except UnicodeDecodeError:
        raise BrokenReplay("its choices can't be read") from None


def split_actions(choices: Sequence[Choice]) -> tuple[list[int], list[bytes]]:
    """The choices with ACTION_INDEX in place of each Action, and those Actions in order."""
    indexes = [ACTION_INDEX if isinstance(choice, bytes) else choice for choice in choices]
    return indexes, [choice for choice in choices if isinstance(choice, bytes)]


def join_actions(indexes: Sequence[int], actions: Sequence[bytes]) -> list[Choice]:
    """The reverse of `split_actions`."""
    left = iter(actions)
    return [next(left, index) if index == ACTION_INDEX else index for index in indexes]
