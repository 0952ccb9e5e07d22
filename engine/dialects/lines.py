"""The dialect `lines`, in which any game is played with a language's standard library alone."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from operator import add
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from copsarena.v1.referee_pb2 import Answer, Decision, Evaluation, Hello, MatchEnd, MatchStart
from engine.counters import Counts, add_counts
from engine.dialects.dialect import DEBUG_TEXT, Dialect, DialectError, Talk, at_once
from engine.dialects.words import read_fields, word, write_fields
from engine.faults import FaultKind
from engine.reads import EVERYTHING, Fields, Reads

_SEED_SHIFT = 33
"""This leaves 31 bits, which fit the `int` of every language."""
_INDEXES = re.compile(r"\s*(-?[0-9]{1,20}(\s+|$))+", re.ASCII)
_SMALL_INDEXES = {str(index): [index] for index in range(1000)}
"""Nearly every answer is one of these."""
_MAX_INDEX = 2**32 - 1
_MAX_CACHED_BYTES = 100


class Lines(Dialect):
    def greet(self) -> Talk[Hello]:
        self._schemas: dict[str, bytes] = {}
        self.say("lines 1")
        self._reads, hello = EVERYTHING, Hello()
        if self.reads is not None:
            self._reads = Reads.parse(self.reads)
            hello.reads.SetInParent()
            hello.reads.parts.extend(self.reads)
        return at_once(hello)

    def start(self, start: MatchStart) -> Talk[None]:
        schema = self._schemas.setdefault(start.game, start.schema)
        self._game = game = _game_text(schema, start.types, self._reads)
        self.say(f"match {word(start.board)} {start.seat} {start.seats} {word(start.role)}")
        self.unsent += game.setup(start.setup)
        return at_once(None)

    def decide(self, decision: Decision) -> Talk[Answer]:
        game, lines, limits = self._game, self.unsent, decision.limits
        options = decision.options[:]
        lines += [f"event{game.event[event]}" for event in decision.events[:]]
        lines += game.view(decision.view)
        starts = map("option {} {}".format, count(), limits) if limits else _once_each(len(options))
        lines += map(add, starts, map(game.action.__getitem__, options))
        if decision.open:
            self.say("open")
        if clocks := decision.clocks_ms:
            self.say(" ".join(map(str, ["clocks", len(clocks), *clocks, decision.increment_ms])))
        self.say(f"bank {decision.time_bank_ms}")
        seed = decision.seed >> _SEED_SHIFT
        self.say(f"choose {len(options)} {decision.picks} {decision.time_limit_ms} {seed}")
        evaluation = None
        counts: dict[str, float] = {}
        while True:
            line = yield
            if line.startswith("evaluation "):
                evaluation = Evaluation()
                _read_message(evaluation, line, FaultKind.PROTOCOL)
            elif line.startswith("count "):
                add_counts(counts, _read_count(line))
            elif not _is_skipped(line):
                break
        answer = _read_answer(line, game.types.Action)
        if evaluation is not None:
            answer.evaluation.CopyFrom(evaluation)
        if counts:
            answer.counters.update(counts)
        return answer

    def end(self, end: MatchEnd) -> None:
        self.unsent += [f"event{self._game.event[event]}" for event in end.events]
        self.say(" ".join(map(str, ["ranks", len(end.ranks), *end.ranks])))
        if end.scores:
            self.say(" ".join(map(str, ["scores", len(end.scores), *end.scores])))
        self.say(f"side {word(end.side)}")
        if end.fault:
            self.say(" ".join(["fault", *end.fault.split()]))
        self.say(f"end {end.rank}")

    def overhear(self, line: str) -> None:
        if not _is_skipped(line):
            super().overhear(line)


def _read_answer(line: str, action_class: Any) -> Answer:
    """The answer on a line that the bot printed. Raises DialectError if it is none."""
    if (index := _SMALL_INDEXES.get(line)) is not None:
        return Answer(choices=index)
    said, _, note = line.partition("#")
    if _INDEXES.fullmatch(said):
        choices = list(map(int, said.split()))
        if not 0 <= min(choices) <= max(choices) <= _MAX_INDEX:
            raise DialectError("but no option has that index", line, FaultKind.ILLEGAL)
        return Answer(choices=choices, note=note.strip())
    if said.strip() == "resign":
        return Answer(resign=True, note=note.strip())
    first, *rest = line.split()
    if first == "unavailable":
        return Answer(unavailable=" ".join(rest) or "it gave no reason")
    if first != "action":
        raise DialectError(f"where the index of an option was expected ({DEBUG_TEXT})", line)
    action = action_class()
    note = _read_message(action, line, FaultKind.ILLEGAL)
    return Answer(action=action.SerializePartialToString(), note=note)


def _read_count(line: str) -> Counts:
    try:
        _, name, amount = line.partition("#")[0].split()
        return {name: float(amount)}
    except ValueError:
        raise DialectError('which is not "count NAME AMOUNT"', line) from None


def _read_message(message: Any, line: str, kind: FaultKind) -> str:
    """Fills the message from the words after the line's first, and returns the line's note."""
    first, *words = line.split()
    try:
        return read_fields(message, words)
    except ValueError as error:
        raise DialectError(f"which is no {first}: {error}", line, kind) from None


@lru_cache(256)
def _once_each(options: int) -> list[str]:
    return [f"option {index} 1" for index in range(options)]


def _is_skipped(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


class _Phrases(dict[bytes, str]):
    """Messages of one type as words, each after a space. Short ones are written only once."""

    _MAX_SIZE = 20_000

    def __init__(self, parse: Callable[[bytes], Any], only: Fields = None) -> None:
        self._parse, self._only = parse, only

    def __missing__(self, data: bytes) -> str:
        phrase = " ".join(["", *write_fields(self._parse(data), self._only)])
        if len(self) >= self._MAX_SIZE:
            self.clear()
        if len(data) <= _MAX_CACHED_BYTES:
            self[data] = phrase
        return phrase


class _GameText:
    """Writes one game's messages. It knows them from the schema, so the game need not be here."""

    def __init__(self, schema: bytes, types: str, reads: Reads) -> None:
        classes: Any = message_factory.GetMessages(FileDescriptorSet.FromString(schema).file)
        self.types: Any = classes[types]
        self._reads = reads.in_types(self.types)
        self.event = _Phrases(self.types.Event.FromString)
        self.action = _Phrases(self.types.Action.FromString, self._reads.options)
        self.setup = lru_cache(16)(self._setup)

    def view(self, data: bytes) -> list[str]:
        fields = write_fields(self.types.View.FromString(data), self._reads.view)
        return [f"view {field}" for field in fields]

    def _setup(self, data: bytes) -> list[str]:
        return [f"setup {field}" for field in write_fields(self.types.Setup.FromString(data))]


_game_text = lru_cache(32)(_GameText)
