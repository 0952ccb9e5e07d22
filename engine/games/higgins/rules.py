"""The rules of Inspector Higgins. A step is one seat's go, and ends with the next seat's throw."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Self, TypeAlias

from copsarena.v1.higgins_pb2 import Higgins
from engine import Board, Chance, Outcome, Question, Seen, State
from engine.games.higgins.dice import INSPECTOR_DICE, ROBBER_DIE
from engine.games.higgins.town import HIDEOUT, HOUSES, JAIL, NEIGHBOURS, PLACES, Move, ways

INSPECTOR, ROBBERS = "inspector", "robbers"
INSPECTOR_SEAT = 0
GANG = 5

Result: TypeAlias = Higgins.Result.ValueType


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
        self.last: Higgins.Event | None = None

    def role(self, seat: int) -> str:
        return INSPECTOR if seat == INSPECTOR_SEAT else ROBBERS

    def setup(self, seat: int) -> Higgins.Setup:
        return _setup(self.board)

    def view(self, seat: int | None) -> Higgins.View:
        view = Higgins.View(
            round=self.round,
            seat=self.seat,
            dice=self.dice,
            inspector=self.inspector,
            robbers=self.robbers,
            finder=self.finder,
            unsearched=self.unsearched,
            last=self.last,
        )
        if seat is None or self._treasure_found():
            view.treasure = self.treasure
        return view

    def ask(self) -> Sequence[Question[Move]]:
        moves = self._inspector_moves() if self.seat == INSPECTOR_SEAT else self._robber_moves()
        return (Question(self.seat, moves),) if moves else ()

    def _robber_moves(self) -> list[Move]:
        (distance,) = self.dice
        taken = self._robber_dots() | 1 << self.inspector
        if HIDEOUT in self.robbers and (exits := self._walks([HIDEOUT], distance, taken)):
            return exits
        return self._walks(self.robbers, distance, taken)

    def _walks(self, starts: Sequence[int], distance: int, taken: int) -> list[Move]:
        moves: dict[Move, None] = {}
        for start in starts:
            barred = taken if start == self.finder else taken | 1 << HIDEOUT
            for move, entered in ways(start, distance):
                if not entered & barred:
                    moves[move] = None
        return list(moves)

    def _inspector_moves(self) -> list[Move]:
        taken = self._robber_dots()
        moves = set()
        for distance in {*self.dice, sum(self.dice)}:
            for move, entered in ways(self.inspector, distance):
                end = move[1]
                if end != HIDEOUT and entered & taken in (0, 1 << end):
                    moves.add(move)
        return sorted(moves)

    def _robber_dots(self) -> int:
        dots = 0
        for dot in self.robbers:
            dots |= 1 << dot
        return dots

    def play(self, answers: Sequence[Sequence[Move]]) -> None:
        move = answers[0][0] if answers else None
        thrown = self.dice  # A move that ends the match clears them.
        if move is None:
            result = Higgins.RESULT_PASSED
        elif self.seat == INSPECTOR_SEAT:
            result = self._move_inspector(move[1])
        else:
            result = self._move_robber(*move)
        self.last = _event(self.seat, thrown, move, result)
        self.tell(self.last)
        if self.outcome is None:
            self._next_go()

    def _move_robber(self, start: int, end: int) -> Result:
        self.robbers[self.robbers.index(start)] = end
        self.robbers.sort()
        if start == self.finder:
            self.finder = end
        if end == HIDEOUT:
            self._end(ROBBERS)
            return Higgins.RESULT_ESCAPED
        if end in HOUSES and HIDEOUT not in self.robbers and not self._treasure_found():
            return self._look_under(end)
        return Higgins.RESULT_MOVED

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
            return Higgins.RESULT_MOVED
        self.robbers.remove(end)
        if end == self.finder:
            self.finder = None
            self._end(INSPECTOR)
            return Higgins.RESULT_CAUGHT_FINDER
        if not self.robbers:
            self._end(INSPECTOR)
        return Higgins.RESULT_CAUGHT_ROBBER

    def _next_go(self) -> None:
        if self.seat == INSPECTOR_SEAT:
            if self.round == self.board.options["max_rounds"]:
                self._end(INSPECTOR, ROBBERS)
                return
            self.round += 1
        self.seat = (self.seat + 1) % self.board.seats
        self.dice = self._throw()

    def _throw(self) -> tuple[int, ...]:
        stream, seats = f"dice of seat {self.seat}", self.board.seats
        if self.seat == INSPECTOR_SEAT:
            return tuple([self.chance.choice(stream, die) for die in INSPECTOR_DICE[seats]])
        return (self.chance.choice(stream, ROBBER_DIE[seats]),)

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
        return Higgins.Action(start=move[0], end=move[1])

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        view: Higgins.View = seen.view
        state = cls(seen.board, chance)
        state.round, state.seat, state.dice = view.round, view.seat, tuple(view.dice)
        state.inspector, state.robbers = view.inspector, list(view.robbers)
        state.unsearched = list(view.unsearched)
        state.last = view.last if view.HasField("last") else None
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


@lru_cache(maxsize=1 << 14)
def _event(seat: int, dice: tuple[int, ...], move: Move | None, result: Result) -> Higgins.Event:
    action = HigginsState.action(move) if move else None
    return Higgins.Event(seat=seat, dice=dice, move=action, result=result)


@cache
def _setup(board: Board) -> Higgins.Setup:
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
    )
