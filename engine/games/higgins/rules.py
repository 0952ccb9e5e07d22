"""The rules of Inspector Higgins. A step is one seat's move and then the next seat's throw."""

from collections.abc import Sequence
from typing import Self, TypeAlias

from copsarena.v1.higgins_pb2 import Higgins
from engine import Board, Chance, Outcome, Question, Seen, State
from engine.games.higgins import messages
from engine.games.higgins.dice import FACES, INSPECTOR_DICE, ROBBER_DIE
from engine.games.higgins.town import GANG, HIDEOUT, HOUSES, JAIL, Move
from engine.games.higgins.walks import walks_of_length

INSPECTOR, ROBBERS = "inspector", "robbers"
INSPECTOR_SEAT = 0

Result: TypeAlias = Higgins.Result.ValueType
_MOVED = Higgins.RESULT_MOVED
_HOUSES = frozenset(HOUSES)
_DICE_STREAMS = [f"dice of seat {seat}" for seat in range(max(ROBBER_DIE))]


class HigginsState(State[Move]):
    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.treasure = chance.choice("treasure", HOUSES)
        self.unsearched = list(HOUSES)
        self.inspector = JAIL
        self.robbers = [HIDEOUT] * GANG
        """The dots of the free robbers, in rising order."""
        self.finder: int | None = None
        self.round = 1
        self.seat = 1
        self.dice = self._throw()
        self.last = b""
        """The encoded Event of the last turn."""

    def role(self, seat: int) -> str:
        return INSPECTOR if seat == INSPECTOR_SEAT else ROBBERS

    def setup(self, seat: int) -> Higgins.Setup:
        return messages.setup(self.board)

    def view(self, seat: int | None) -> Higgins.View:
        return Higgins.View.FromString(self._encoded_view(seat))

    def _encoded_view(self, seat: int | None) -> bytes:
        treasure = None if seat is not None and self.treasure in self.unsearched else self.treasure
        return messages.view(
            self.round,
            self.seat,
            self.dice,
            self.inspector,
            self.robbers,
            self.finder,
            self.unsearched,
            treasure,
            self.last,
        )

    def ask(self) -> Sequence[Question[Move]]:
        if self.seat != INSPECTOR_SEAT:
            moves = self._robber_moves()
        elif len(self.dice) == 1:
            moves = self._inspector_moves(self.dice[0])
        else:  # With two dice, he may move by either one or by their sum.
            distances = (*self.dice, sum(self.dice))
            moves = sorted({move for steps in distances for move in self._inspector_moves(steps)})
        return (Question(self.seat, moves),) if moves else ()

    def _robber_moves(self) -> list[Move]:
        walks = walks_of_length(self.dice[0])
        entering = walks.entering
        blocked = entering[HIDEOUT]
        if self.finder is not None:  # Only the finder may go back into the hideout.
            blocked &= ~walks.starting[self.finder]
        blocked |= entering[self.inspector]
        for dot in self.robbers:
            blocked |= entering[dot]
        if HIDEOUT in self.robbers and (exits := walks.moves((HIDEOUT,), blocked)):
            return exits
        return walks.moves(self.robbers, blocked)

    def _inspector_moves(self, distance: int) -> list[Move]:
        walks = walks_of_length(distance)
        blocked = walks.entering[HIDEOUT]
        for dot in self.robbers:  # He may end his move on a robber, but not pass one.
            blocked |= walks.passing[dot]
        return walks.moves((self.inspector,), blocked)

    def play(self, answers: Sequence[Sequence[Move]]) -> None:
        move = answers[0][0] if answers else None
        thrown = self.dice  # A move that ends the match clears them.
        if move is None:
            result = Higgins.RESULT_PASSED
        elif self.seat == INSPECTOR_SEAT:
            result = self._move_inspector(move[1])
        else:
            result = self._move_robber(move[0], move[1])
        event = messages.event(self.seat, thrown, move, result)
        self.log.append(event)
        self.last = event[0]
        if self.outcome is None:
            self._next_turn()

    def _move_robber(self, start: int, end: int) -> Result:
        self.robbers[self.robbers.index(start)] = end
        self.robbers.sort()
        if start == self.finder:
            self.finder = end
        if end == HIDEOUT:
            self._end(ROBBERS)
            return Higgins.RESULT_ESCAPED
        if end in _HOUSES and HIDEOUT not in self.robbers and not self._treasure_found():
            return self._look_under(end)
        return _MOVED

    def _look_under(self, house: int) -> Result:
        if house in self.unsearched:
            self.unsearched.remove(house)
        if house != self.treasure:
            return Higgins.RESULT_FOUND_NOTHING
        self.finder = house
        return Higgins.RESULT_FOUND_TREASURE

    def _treasure_found(self) -> bool:
        return self.treasure not in self.unsearched

    def _move_inspector(self, end: int) -> Result:
        self.inspector = end
        if end not in self.robbers:
            return _MOVED
        self.robbers.remove(end)
        if end == self.finder:
            self.finder = None
            self._end(INSPECTOR)
            return Higgins.RESULT_CAUGHT_FINDER
        if not self.robbers:
            self._end(INSPECTOR)
        return Higgins.RESULT_CAUGHT_ROBBER

    def _next_turn(self) -> None:
        if self.seat == INSPECTOR_SEAT:
            if self.round == self.board.options["max_rounds"]:
                winners = [INSPECTOR] if self.board.options["no_draws"] else [INSPECTOR, ROBBERS]
                self._end(*winners)
                return
            self.round += 1
        self.seat = (self.seat + 1) % self.board.seats
        self.dice = self._throw()

    def _throw(self) -> tuple[int, ...]:
        stream, seats = _DICE_STREAMS[self.seat], self.board.seats
        dice = INSPECTOR_DICE[seats] if self.seat == INSPECTOR_SEAT else (ROBBER_DIE[seats],)
        first = dice[0][self.chance.below(stream, FACES)]
        return (first,) if len(dice) == 1 else (first, dice[1][self.chance.below(stream, FACES)])

    def _end(self, *winners: str) -> None:
        sides = [self.role(seat) for seat in range(self.board.seats)]
        scores = {INSPECTOR: GANG - len(self.robbers), ROBBERS: len(self.robbers)}
        self.dice = ()
        self.outcome = Outcome(
            sides=sides,
            ranks=[1 if side in winners else 2 for side in sides],
            turns=self.round,
            scores=[scores[side] for side in sides],
        )

    @staticmethod
    def action(move: Move) -> Higgins.Action:
        return messages.action(move)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        view: Higgins.View = seen.view
        state = cls(seen.board, chance)
        state.round, state.seat, state.dice = view.round, view.seat, tuple(view.dice)
        state.inspector, state.robbers = view.inspector, list(view.robbers)
        state.unsearched = list(view.unsearched)
        state.last = view.last.SerializeToString()
        if view.HasField("finder"):
            state.finder, state.treasure = view.finder, view.treasure
        else:
            state.treasure = chance.choice("treasure", state.unsearched)
        return state

    def disguise(self, seat: int, chance: Chance) -> Self:
        state = self.clone()
        if not self._treasure_found():
            state.treasure = chance.choice("treasure", self.unsearched)
        return state
