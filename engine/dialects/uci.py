"""The Universal Chess Interface, as its specification of April 2006 gives it."""

import re
from contextlib import suppress
from dataclasses import dataclass

from copsarena.v1.openspiel_pb2 import OpenSpiel
from copsarena.v1.referee_pb2 import Answer, Decision, Evaluation, Hello, MatchStart
from engine.dialects.dialect import BadParameter, DialectError, Talk
from engine.dialects.engines import EngineDialect, load_game, moves_only, new_moves, option_ids
from engine.faults import FaultKind

_BLACK, _WHITE = 0, 1
_CHESS960 = "UCI_Chess960"
_SHARE_OF_MOVE_TIME = 0.9
"""An engine stops a little after its `movetime`."""
_MOVETIME_WITH_NO_LIMIT = 1000
_MOVES_IN_A_NOTE = 4

_OPTION = re.compile(r"option name (.{1,200}?) type (check|spin|combo|button|string)\b(.*)")
_RANGE = re.compile(r" min (-?[0-9]{1,20}) max (-?[0-9]{1,20})")
_SCORE = re.compile(r"\bscore\s+(cp|mate)\s+([-+]?[0-9]{1,9})\b")
_DEPTH = re.compile(r"\bdepth\s+([0-9]{1,9})\b")
_NOT_THE_BEST_LINE = re.compile(r"\bmultipv\s+(?!1\b)[0-9]|\bstring\b")


class Uci(EngineDialect):
    games = ("openspiel.chess",)
    limits = ("nodes", "depth", "movetime")
    silence = "check that it speaks UCI, and flushes standard output after each line"

    def greet(self) -> Talk[Hello]:
        self.say("uci")
        self._options: dict[str, _Option] = {}
        while (line := " ".join((yield).split())) != "uciok":
            if found := _OPTION.match(line):
                self._options[found[1]] = _Option(*found.groups())
        for name, value in self.given_options(self._options):
            self.say(self._options[name].command(value))
        self._is_chess960 = False
        yield from self._wait_until_ready()
        return moves_only()

    def start(self, start: MatchStart) -> Talk[None]:
        setup = OpenSpiel.Setup.FromString(start.setup)
        game, fen = load_game(setup.game), setup.start_position
        self._state = game.new_initial_state(fen) if fen else game.new_initial_state()
        self._position = f"position fen {fen}" if fen else "position startpos"
        self._moves: list[str] = []
        if self._is_chess960 != (is_chess960 := game.get_parameters()["chess960"]):
            if _CHESS960 not in self._options:
                raise DialectError(f"can't play Chess960, since it has no option {_CHESS960}")
            self._is_chess960 = is_chess960
            self.say(self._options[_CHESS960].command(str(is_chess960)))
        self.say("ucinewgame")
        yield from self._wait_until_ready()

    def decide(self, decision: Decision) -> Talk[Answer]:
        for move in new_moves(decision):
            self._play(move)
        moves = self._moves
        self.say(f"{self._position} moves {' '.join(moves)}" if moves else self._position)
        self.say(self._go(decision))
        infos = []
        while not (line := (yield).lstrip()).startswith("bestmove"):
            if "score" in line and line.startswith("info"):
                infos.append(line)
            else:
                self.overhear(line)
        answer = Answer(choices=[self._index(decision, line)])
        if info := _last_verdict(infos):
            answer.note = _judge(answer.evaluation, info)
        return answer

    def part(self) -> None:
        self.say("quit")

    def overhear(self, line: str) -> None:
        """The specification says to ignore what is unknown. An engine may explain a crash there."""
        if line.strip() and (line.startswith("info string") or not line.startswith("info")):
            self.remark = line

    def _wait_until_ready(self) -> Talk[None]:
        self.say("isready")
        while (words := (line := (yield)).split()) != ["readyok"]:
            if words == ["registration", "error"]:
                self.say("register later")
            self.overhear(line)

    def _play(self, move: OpenSpiel.Move) -> None:
        if self._state.is_chance_node():  # Chess960 begins with a draw of the position.
            self._state.apply_action(move.id)
            self._position = f"position fen {self._state}"
        else:
            self._moves.append(self._name(move.id))
            self._state.apply_action(move.id)

    def _name(self, action: int) -> str:
        from pyspiel import chess

        board = self._state.board()
        return str(chess.action_to_move(action, board).to_lan(self._is_chess960, board))

    def _index(self, decision: Decision, line: str) -> int:
        # OpenSpiel's own parser of moves aborts on some text, so it never gets an engine's.
        with suppress(IndexError):
            best = line.split()[1].lower()
            for index, action in enumerate(option_ids(decision)):
                if self._name(action) == best:
                    return index
        raise DialectError(f"which is no legal move in {self._state}", line, FaultKind.ILLEGAL)

    def _go(self, decision: Decision) -> str:
        limits = [f"{key} {self.params[key]}" for key in self.limits if key in self.params]
        if clocks := decision.clocks_ms:
            # Some engines take a time of 0 for no limit.
            limits.append(f"wtime {clocks[_WHITE] or 1} btime {clocks[_BLACK] or 1}")
            if increment := decision.increment_ms:
                limits.append(f"winc {increment} binc {increment}")
        elif not limits:
            allowed = decision.time_limit_ms or _MOVETIME_WITH_NO_LIMIT
            limits.append(f"movetime {int(allowed * _SHARE_OF_MOVE_TIME) or 1}")
        return " ".join(["go", *limits])


@dataclass(frozen=True)
class _Option:
    name: str
    kind: str
    details: str
    """The rest of the line that declares it: its default, its range or its choices."""

    def command(self, value: str) -> str:
        """The line that sets it. An engine would ignore a bad value, so that is refused here."""
        if self.kind == "button":
            return f"setoption name {self.name}"
        if self.kind == "spin":
            self._check_number(value)
        elif self.kind == "check":
            value = self._one_of(value, ["true", "false"])
        elif self.kind == "combo":
            value = self._one_of(value, self.details.split(" var ")[1:])
        return f"setoption name {self.name} value {value or '<empty>'}"

    def _check_number(self, value: str) -> None:
        if not re.fullmatch("-?[0-9]{1,20}", value):
            raise self._refusal("a whole number", value)
        if (ends := _RANGE.search(self.details)) and not int(ends[1]) <= int(value) <= int(ends[2]):
            raise self._refusal(f"a number from {ends[1]} to {ends[2]}", value)

    def _one_of(self, value: str, choices: list[str]) -> str:
        for choice in choices:
            if choice.lower() == value.lower():
                return choice
        raise self._refusal(f"one of {', '.join(filter(str.isprintable, choices))[:2000]}", value)

    def _refusal(self, wanted: str, value: str) -> BadParameter:
        return BadParameter(f'takes {wanted} for its option "{self.name}", not "{value}"')


def _last_verdict(infos: list[str]) -> str | None:
    """The last score of the best line. A mere bound counts only if there is nothing else."""
    bound = None
    for info in reversed(infos):
        if _SCORE.search(info) and not _NOT_THE_BEST_LINE.search(info):
            if "bound" not in info:
                return info
            bound = bound or info
    return bound


def _judge(evaluation: Evaluation, info: str) -> str:
    """Fills the evaluation from an `info` line that has a score, and returns it in words."""
    unit, text = _SCORE.findall(info)[0]
    if unit == "cp":
        evaluation.score = int(text)
        note = f"{evaluation.score / 100:+.2f}"
    else:
        evaluation.mate = int(text) or -1
        note = f"{'mate' if evaluation.mate > 0 else 'mated'} in {abs(evaluation.mate)}"
    if depth := _DEPTH.search(info):
        evaluation.depth = int(depth[1])
        note += f" at depth {evaluation.depth}"
    expected = info.partition(" pv ")[2].split()[:_MOVES_IN_A_NOTE]
    return f"{note}: {' '.join(expected)}" if expected else note
