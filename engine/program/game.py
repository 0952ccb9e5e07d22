"""The facts of a game that is a program, and the words for its replays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from engine.game import Game, Narrator, Value
from engine.program.process import Processes


class ProgramNarrator(Narrator):
    """The program has already put everything into words."""

    _unseen_label = ""

    def event(self, setup: Any, event: Any) -> str:
        if event.HasField("answer"):
            return f"Answer: {_on_one_line(event.answer)}"
        return str(event.line)

    def action(self, setup: Any, action: Any) -> str:
        return _on_one_line(action.text)

    def view(self, setup: Any, view: Any) -> str:
        return "\n".join(view.lines)


def _on_one_line(text: str) -> str:
    return text.replace("\n", " / ") or "an empty line"


@dataclass(frozen=True, kw_only=True, eq=False)
class ProgramGame(Game):
    processes: Processes
    files: str
    """The hash of its files."""
    rules: str
    """Its rules.md, or nothing."""
    role_of_seat: tuple[str, ...]
    side_of_seat: tuple[str, ...]
    usual_options: tuple[str, ...]
    """The options of a seat for which the program lists none."""
    answer_end: str
    """If it is not empty, an answer goes on until this line."""
    seed_bits: int
    max_steps: int

    def _for_board(self, seats: int, options: Mapping[str, Value]) -> Game:
        roles, sides = self.role_of_seat[:seats], self.side_of_seat[:seats]
        return replace(self, roles=tuple(dict.fromkeys(roles)), sides=tuple(dict.fromkeys(sides)))

    def _max_live_matches(self) -> int:
        return self.processes.capacity()
