"""The rules of Cops and Robbers Dice. A step is at most one throw and its effects."""

from collections.abc import Sequence
from typing import Self

from copsarena.v1.dice_pb2 import Dice
from engine.chance import Chance
from engine.game import Board
from engine.games.dice import events
from engine.games.rolloff import RollOff
from engine.state import Outcome, Question, Seen, State

SEATS = range(4)
ROBBERS, COPS = (0, 2), (1, 3)
STARTING_POINTS = (64, 75, 66, 75)
WORTH = {1: 1, 2: 2, 3: 3, 4: 2, 5: 2, 6: 2}
TURNS_MISSED = {4: 2, 5: 1}
CATCH_RULES = {"total": Dice.CATCH_TOTAL, "any": Dice.CATCH_ANY}

KEEP, REROLL = False, True

# Rerolls and extra throws have their own streams, so a seat's nth turn opens with the same die in
# every match of a group, however its tokens were spent.
_STREAMS = {
    Dice.PURPOSE_OPENING: ["opening" for _ in SEATS],
    Dice.PURPOSE_TURN: [f"dice {seat}" for seat in SEATS],
    Dice.PURPOSE_REROLL: [f"reroll {seat}" for seat in SEATS],
    Dice.PURPOSE_EXTRA: [f"extra {seat}" for seat in SEATS],
}


class DiceState(State[bool]):
    """A match of `dice`. A move is whether to spend a token."""

    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.catch = CATCH_RULES[board.options["catch"]]
        self.points = list(STARTING_POINTS)
        self.tokens: list[int] = [board.options["rerolls"] for _ in SEATS]
        self.opening = RollOff(len(SEATS))
        self.phase = Dice.PHASE_OPENING
        self.seat = 0
        self.previous = 0
        self.last_throw: tuple[int, int, Dice.Purpose.ValueType] | None = None
        """The seat, the die and why it was thrown."""
        self.turns = 0
        self.ending = Dice.ENDING_UNSPECIFIED

    def role(self, seat: int) -> str:
        return "robber" if seat in ROBBERS else "cop"

    def setup(self, seat: int) -> Dice.Setup:
        return Dice.Setup(
            points=STARTING_POINTS,
            rerolls=self.board.options["rerolls"],
            catch_rule=self.catch,
            worth=WORTH.values(),
        )

    def view(self, seat: int | None) -> Dice.View:
        return Dice.View(
            phase=self.phase,
            seat=self.seat,
            points=self.points,
            tokens=self.tokens,
            previous=self.previous,
            last_throw=events.threw(*self.last_throw).threw if self.last_throw else None,
            turns=self.turns,
            ending=self.ending,
        )

    @staticmethod
    def action(move: bool) -> Dice.Action:
        return Dice.Action(reroll=move)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        state, view, throw = cls(seen.board, chance), seen.view, seen.view.last_throw
        state.phase, state.seat, state.turns = view.phase, view.seat, view.turns
        state.points, state.tokens = view.points[:], view.tokens[:]
        state.previous, state.last_throw = view.previous, (throw.seat, throw.die, throw.purpose)
        return state

    def ask(self) -> Sequence[Question[bool]]:
        return (Question(self.seat, (KEEP, REROLL)),) if self.phase == Dice.PHASE_DECIDE else ()

    def play(self, answers: Sequence[Sequence[bool]]) -> None:
        match self.phase:
            case Dice.PHASE_THROW:
                self._begin_turn()
            case Dice.PHASE_DECIDE:
                self._decide(answers[0][0])
            case Dice.PHASE_EXTRA:
                self._deduct(self._throw(Dice.PURPOSE_EXTRA))
                self._end_turn()
            case Dice.PHASE_OPENING:
                self._throw_for_start()

    def _throw_for_start(self) -> None:
        winning_throw = self.opening.record(self._throw(Dice.PURPOSE_OPENING))
        self.seat = self.opening.seat
        if winning_throw:
            self._deduct(winning_throw)
            self.seat = next((robber for robber in ROBBERS if robber > self.seat), ROBBERS[0])
            self.phase = Dice.PHASE_THROW

    def _begin_turn(self) -> None:
        self.turns += 1
        die = self._throw(Dice.PURPOSE_TURN)
        if self.tokens[self.seat]:
            self.phase = Dice.PHASE_DECIDE
        else:
            self._count(die)

    def _decide(self, reroll: bool) -> None:
        if reroll:
            self.tokens[self.seat] -= 1
            die = self._throw(Dice.PURPOSE_REROLL)
        else:
            assert self.last_throw
            _, die, _ = self.last_throw
            self.tell(events.kept(self.seat))
        self._count(die)

    def _count(self, die: int) -> None:
        if die == self.previous:
            self.tell(events.wasted(self.seat))
            self._end_turn()
            return
        self._deduct(die)
        if die == 6:
            self.phase = Dice.PHASE_EXTRA
        else:
            self._end_turn(TURNS_MISSED.get(die, 0))

    def _throw(self, purpose: Dice.Purpose.ValueType) -> int:
        die = self.chance.die(_STREAMS[purpose][self.seat])
        self.last_throw = self.seat, die, purpose
        self.tell(events.threw(self.seat, die, purpose))
        return die

    def _deduct(self, die: int) -> None:
        self.previous = die
        points = min(WORTH[die], self.points[self.seat])
        self.points[self.seat] -= points
        self.tell(events.deducted(self.seat, points))

    def _end_turn(self, turns_missed: int = 0) -> None:
        robber, cop, other_robber, other_cop = self.points
        if self.catch == Dice.CATCH_TOTAL:
            caught = cop + other_cop < robber + other_robber
        else:
            caught = min(cop, other_cop) < max(robber, other_robber)
        if robber == other_robber == 0:
            self._finish(Dice.ENDING_ESCAPED, ROBBERS)
        elif caught:
            self._finish(Dice.ENDING_CAUGHT, COPS)
        else:
            self._pass_die()
            for _ in range(turns_missed):
                self.tell(events.missed(self.seat))
                self._pass_die()
            self.phase = Dice.PHASE_THROW

    def _pass_die(self) -> None:
        """Passes the die to the next seat that has points left. That may be the same seat."""
        self.seat = (self.seat + 1) % len(SEATS)
        if not self.points[self.seat]:
            self._pass_die()

    def _finish(self, ending: Dice.Ending.ValueType, winners: Sequence[int]) -> None:
        self.phase, self.ending = Dice.PHASE_OVER, ending
        self.tell(Dice.Event(ended=ending))
        robbers, cops = (
            sum(STARTING_POINTS[seat] - self.points[seat] for seat in side)
            for side in (ROBBERS, COPS)
        )
        self.outcome = Outcome(
            sides=["robbers" if seat in ROBBERS else "cops" for seat in SEATS],
            ranks=[1 if seat in winners else 2 for seat in SEATS],
            turns=self.turns,
            scores=[robbers if seat in ROBBERS else cops for seat in SEATS],
        )
