"""The dialect `text`: a bot gets exactly the lines of a game that is a program, and no others."""

from collections.abc import Iterable

from copsarena.v1.program_pb2 import Program
from copsarena.v1.referee_pb2 import Answer, Decision, Hello, MatchEnd, MatchStart
from engine.dialects.dialect import Dialect, DialectError, Talk, at_once
from engine.faults import FaultKind
from engine.match import MAX_ACTION_BYTES


class Text(Dialect):
    adds_no_lines = True

    def greet(self) -> Talk[Hello]:
        return at_once(Hello())

    def start(self, start: MatchStart) -> Talk[None]:
        return at_once(None)

    def decide(self, decision: Decision) -> Talk[Answer]:
        view = Program.View.FromString(decision.view)
        self.unsent.extend(view.lines)
        lines: list[str] = []
        size = 0
        while not _is_whole(lines, view):
            lines.append((yield).removesuffix("\r"))
            if (size := size + len(lines[-1]) + 1) > MAX_ACTION_BYTES:
                problem = f"printed an answer of over {MAX_ACTION_BYTES:,} bytes"
                raise DialectError(problem, kind=FaultKind.ILLEGAL)
        action = Program.Action(text="\n".join(lines)).SerializeToString()
        options = list(decision.options)
        # An index takes one byte of the replay.
        return (
            Answer(choices=[options.index(action)]) if action in options else Answer(action=action)
        )

    def end(self, end: MatchEnd) -> None:
        self.unsent.extend(_lines_in(end.events))


def _is_whole(lines: list[str], view: Program.View) -> bool:
    if view.answer_end:
        return bool(lines) and lines[-1].strip() == view.answer_end
    return len(lines) == view.answer_lines


def _lines_in(events: Iterable[bytes]) -> list[str]:
    return [event.line for event in map(Program.Event.FromString, events) if event.HasField("line")]
