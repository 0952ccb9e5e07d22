"""The Go Text Protocol, as the specification of its version 2 gives it."""

import re
from math import ceil

from copsarena.v1.openspiel_pb2 import OpenSpiel
from copsarena.v1.referee_pb2 import Answer, Decision, Hello, MatchStart
from engine.dialects.dialect import DEBUG_TEXT, BadParameter, DialectError, Talk
from engine.dialects.engines import EngineDialect, load_game, moves_only, new_moves, option_ids
from engine.faults import FaultKind

_COLOURS = ("B", "W")
_COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_CLEANUP = "kgs-genmove_cleanup"
"""Like genmove, but the engine passes only when no dead stone of its opponent is left.

The rules count every stone on the board as alive, so an earlier pass could lose a won game.
"""
_SEED_SHIFT = 33
_RESPONSE = re.compile(r"([=?])[0-9]*(.*)")


class Gtp(EngineDialect):
    games = ("openspiel.go",)
    limits = ("level",)
    silence = "start it in GTP mode, and end each response with an empty line"

    def greet(self) -> Talk[Hello]:
        self._known = (yield from self._ask("list_commands")).split()
        settings = list(self.given_options(self._known))
        if "level" in self.params:
            settings.append(("level", self.params["level"]))
        for name, value in settings:
            try:
                yield from self._ask(f"{name} {value}".strip())
            except _Refusal as refusal:
                raise BadParameter(str(refusal), refusal.line) from None
        return moves_only()

    def start(self, start: MatchStart) -> Talk[None]:
        game = load_game(OpenSpiel.Setup.FromString(start.setup).game)
        rules = game.get_parameters()
        size = rules["board_size"]
        points = [f"{column}{row + 1}" for row in range(size) for column in _COLUMNS[:size]]
        self._vertices = [*points, "PASS"]
        """By OpenSpiel's id of the move."""
        self._seat, self._has_time_settings = start.seat, False
        self._own_move: int | None = None
        """The move that the engine has made on its own board, until we are told of it."""
        is_black = game.new_initial_state().observation_tensor(0)
        handicap = [point for point, stone in zip(points, is_black, strict=False) if stone]
        # OpenSpiel takes a point from Black for each handicap stone.
        komi = rules["komi"] + len(handicap)
        stones = (f"play B {point}" for point in handicap)
        yield from self._ask(f"boardsize {size}", "clear_board", f"komi {komi:g}", *stones)

    def decide(self, decision: Decision) -> Talk[Answer]:
        moves = list(new_moves(decision))[self._own_move is not None :]
        commands = [f"play {_COLOURS[move.seat]} {self._vertices[move.id]}" for move in moves]
        commands += self._time(decision)
        if "set_random_seed" in self._known:
            commands.append(f"set_random_seed {decision.seed >> _SEED_SHIFT}")
        generate = _CLEANUP if _CLEANUP in self._known else "genmove"
        response = yield from self._ask(*commands, f"{generate} {_COLOURS[self._seat]}")
        vertex = response.upper()
        if vertex == "RESIGN":
            return Answer(resign=True)
        for index, action in enumerate(option_ids(decision)):
            if self._vertices[action] == vertex:
                self._own_move = action
                return Answer(choices=[index])
        raise DialectError("which is no legal move", f"= {response}", FaultKind.ILLEGAL)

    def part(self) -> None:
        self.say("quit")

    def _time(self, decision: Decision) -> list[str]:
        """GTP counts whole seconds and has no increment, so the engine hears what it has now."""
        if decision.clocks_ms:
            seconds, stones = decision.clocks_ms[self._seat] // 1000, 0
            settings = f"{ceil(decision.clocks_ms[self._seat] / 1000)} 0 0"
        elif decision.time_limit_ms and "level" not in self.params:
            seconds, stones = max(decision.time_limit_ms // 1000, 1), 1
            settings = f"0 {seconds} 1"
        else:
            return []
        commands = [] if self._has_time_settings else [f"time_settings {settings}"]
        commands.append(f"time_left {_COLOURS[self._seat]} {seconds} {stones}")
        self._has_time_settings = True
        return [command for command in commands if command.split()[0] in self._known]

    def _ask(self, *commands: str) -> Talk[str]:
        """Sends the commands together, and returns the response to the last."""
        self.unsent += commands
        for command in commands:
            while not (line := (yield).strip()):
                pass
            if not (found := _RESPONSE.match(line)):
                raise DialectError(f'where "=" or "?" was expected ({DEBUG_TEXT})', line)
            if found[1] == "?":
                raise _Refusal(f'in answer to "{command}"', line)
            response = [found[2]]
            while more := (yield).strip():
                response.append(more)
        return " ".join(response).strip()


class _Refusal(DialectError):
    """The engine answered that it could not carry out a command."""
