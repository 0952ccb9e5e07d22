"""The rules of A.B.C.'s of Cops and Robbers. A step is one phase of a turn."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from copsarena.v1.abcs_pb2 import Abcs
from engine import Board, Chance, Outcome, Question, Seen, State
from engine.games.abcs.cards import CARDS, Card, play_card
from engine.games.abcs.pieces import (
    COP_COUNT,
    DEN,
    GANG_SIZE,
    LOOT_SPACES,
    STATION,
    VEHICLES,
    Cops,
    Gang,
    Row,
)

COPS, ROBBERS = "cops", "robbers"
SIDES = {2: (COPS, ROBBERS), 3: (COPS, f"{ROBBERS}-1", f"{ROBBERS}-2")}
COPS_SEAT = 0
ROW_LIMIT = 3
TURNS = 7

Phase: TypeAlias = Abcs.Phase.ValueType
Fate: TypeAlias = Abcs.Fate.ValueType


class Target(NamedTuple):
    gang: int


class Sting(NamedTuple):
    start: Row
    end: Row


Move: TypeAlias = Target | Row | Sting | None
"""A Row puts a figure there, and None is no sting."""


class AbcsState(State[Move]):
    turn: int
    phase: Phase
    target: int
    """The seat of the gang whose Den the cops may attack, or 0 before they choose."""

    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.cops = Cops()
        self.gangs = [Gang(seat, GANG_SIZE[board.seats - 1]) for seat in range(1, board.seats)]
        self.deck = chance.shuffled("deck", CARDS)
        """The top card is first. No match is long enough to draw a used card again."""
        self.drawn: list[Card] = []
        self.pending: list[Row] = []
        """The rows with robbers that no phase has dealt with yet."""
        self.last: list[Abcs.Event] = []
        self._begin_turn(1)

    def role(self, seat: int) -> str:
        return COPS if seat == COPS_SEAT else ROBBERS

    def setup(self, seat: int) -> Abcs.Setup:
        return Abcs.Setup(
            cops=COP_COUNT,
            gangs=len(self.gangs),
            gang_size=GANG_SIZE[len(self.gangs)],
            row_limit=ROW_LIMIT,
            turns=TURNS,
            vehicles=VEHICLES,
        )

    def view(self, seat: int | None) -> Abcs.View:
        knows_target = seat in (COPS_SEAT, None) or len(self.gangs) == 1 or self.cops.plan
        return Abcs.View(
            turn=self.turn,
            phase=self.phase,
            loot=self._loot(),
            cops=self.cops.to_view(),
            gangs=[gang.to_view() for gang in self.gangs],
            target=self.target if knows_target else 0,
            pending=self.pending,
            drawn=self.drawn,
            deck=self.deck if seat is None else None,
            last=self.last,
        )

    def ask(self) -> Sequence[Question[Move]]:
        match self.phase:
            case Abcs.PHASE_TARGET:
                return [Question(COPS_SEAT, [Target(gang.seat) for gang in self.gangs])]
            case Abcs.PHASE_PLAN:
                rows = [*self._loot(), DEN, STATION]
                figures = [self.cops.available, *[gang.free for gang in self.gangs]]
                limits = [ROW_LIMIT] * len(rows)
                return [
                    Question(seat, rows, min(count, sum(limits)), limits)
                    for seat, count in enumerate(figures)
                    if count
                ]
            case Abcs.PHASE_STING:
                return [Question(COPS_SEAT, [None, *self._stings()])]
        return ()

    def play(self, answers: Sequence[Sequence[Any]]) -> None:
        self.last = []
        match self.phase:
            case Abcs.PHASE_TARGET:
                self._choose_target(answers[0][0])
            case Abcs.PHASE_PLAN:
                self._show_plans(answers)
                self._recover_loot()
                self.phase = Abcs.PHASE_STING
                if not self._stings():
                    self._next_phase()
            case Abcs.PHASE_STING:
                self._sting(answers[0][0])
                self._next_phase()
            case Abcs.PHASE_CARD:
                self._draw_card()
            case phase:
                for row in [row for row in self.pending if self._phase_for(row) == phase]:
                    self._resolve(row)
                self._next_phase()

    def _begin_turn(self, turn: int) -> None:
        self.turn = turn
        self.cops.return_to_duty(turn)
        self.target = 1 if len(self.gangs) == 1 else 0
        self.phase = Abcs.PHASE_PLAN if self.target else Abcs.PHASE_TARGET

    def _choose_target(self, target: Target) -> None:
        self.target = target.gang
        self.tell(Abcs.Event(target=target.gang), to=[COPS_SEAT])
        self.phase = Abcs.PHASE_PLAN

    def _show_plans(self, answers: Sequence[Sequence[Row]]) -> None:
        self.cops.plan, *plans = map(sorted, answers)
        for gang in self.gangs:
            gang.plan = plans.pop(0) if gang.free else []
        rows = {row for gang in self.gangs for row in gang.plan}
        self.pending = sorted(rows if self._gangs_at(DEN) else rows - {DEN})
        shown = [Abcs.Plan(rows=side.plan) for side in self._sides()]
        self._announce(plans=Abcs.Plans(turn=self.turn, target=self.target, plans=shown))

    def _recover_loot(self) -> None:
        if DEN not in self.cops.plan:
            return
        if DEN in self.pending:
            self._roll_for(DEN)
        else:
            self._announce(recovery=self.gangs[self.target - 1].give_back())

    def _stings(self) -> list[Sting]:
        cops_at = self.cops.plan.count
        return [
            Sting(start, end)
            for start in dict.fromkeys(self.cops.plan)
            if start != DEN and start not in self.pending
            for end in self.pending
            if cops_at(start) + cops_at(end) <= ROW_LIMIT
        ]

    def _sting(self, sting: Sting | None) -> None:
        if sting is None:
            self._announce(no_sting=True)
            return
        self.cops.plan = sorted(sting.end if row == sting.start else row for row in self.cops.plan)
        self._announce(sting=self.action(sting).sting)
        self._roll_for(sting.end)

    def _next_phase(self) -> None:
        """Goes to the first phase after the sting that has robbers to deal with."""
        idle = [DEN] if self._breakers() else [DEN, STATION]
        self.pending = [row for row in self.pending if row not in idle]
        self.phase = min(map(self._phase_for, self.pending), default=Abcs.PHASE_CARD)
        if not self.pending:
            self._check_end()

    def _phase_for(self, row: Row) -> Phase:
        if row == STATION:
            return Abcs.PHASE_JAIL_BREAK
        if row not in self.cops.plan:
            return Abcs.PHASE_THEFT
        return Abcs.PHASE_CAR_CHASE if row in VEHICLES else Abcs.PHASE_BUST

    def _resolve(self, row: Row) -> None:
        match self.phase:
            case Abcs.PHASE_THEFT:
                self._settle(row, Abcs.FATE_TOOK_LOOT)
            case Abcs.PHASE_JAIL_BREAK:
                self._break_jail()
            case Abcs.PHASE_CAR_CHASE:
                self._roll_for(row)
            case Abcs.PHASE_BUST:
                self._bust(row)

    def _breakers(self) -> list[Gang]:
        return [gang for gang in self._gangs_at(STATION) if gang.jailed]

    def _break_jail(self) -> None:
        for gang in self._breakers():
            die = self.chance.die(f"dice of seat {gang.seat}")
            if die <= 2:
                gang.jail(1)
            elif die >= 5:
                gang.free_one()
            self._announce(jail_break=Abcs.JailBreak(gang=gang.seat, die=die))
        self.pending.remove(STATION)

    def _bust(self, row: Row) -> None:
        cops = self.cops.plan.count(row)
        robbers = sum(gang.plan.count(row) for gang in self.gangs)
        if cops > robbers:
            self._settle(row, Abcs.FATE_JAILED)
        elif robbers > cops:
            self._settle(row, Abcs.FATE_TOOK_LOOT)
        else:
            self._roll_for(row)

    def _roll_for(self, row: Row) -> None:
        die = self.chance.die(f"dice of seat {COPS_SEAT}")
        if die <= 2:
            self._settle(row, Abcs.FATE_JAILED, die)
        elif die <= 4 or row in (DEN, STATION):
            self._settle(row, Abcs.FATE_EMPTY_HANDED, die)
        else:
            self._settle(row, Abcs.FATE_TOOK_LOOT, die)

    def _settle(self, row: Row, fate: Fate, die: int = 0) -> None:
        """Applies the fate to all robbers on the row. They take no part in later phases."""
        event = Abcs.Encounter(
            phase=self.phase, row=row, cops=self.cops.plan.count(row), die=die, fate=fate
        )
        for gang in self._gangs_at(row):
            robbers = gang.plan.count(row)
            if fate == Abcs.FATE_JAILED:
                gang.jail(robbers)
            elif fate == Abcs.FATE_TOOK_LOOT:
                gang.den.append(row)
            event.robbers += robbers
            event.gangs.append(gang.seat)
        self.pending.remove(row)
        self._announce(encounter=event)

    def _draw_card(self) -> None:
        for side in self._sides():
            side.plan = []
        self.drawn.append(self.deck.pop(0))
        self._announce(draw=play_card(self.drawn[-1], self.turn, self.cops, self.gangs))
        self._check_end()
        if self.outcome is None:
            self._begin_turn(self.turn + 1)

    def _check_end(self) -> None:
        loot = [len(gang.den) for gang in self.gangs]
        if not any(gang.free for gang in self.gangs):
            ranks = [1] + [2] * len(self.gangs)
        elif len(self.drawn) == TURNS or not self._loot():
            ranks = [2] + [1 if pieces == max(loot) else 2 for pieces in loot]
        else:
            return
        self.phase = Abcs.PHASE_OVER
        scores = [sum(gang.jailed for gang in self.gangs), *loot]
        self.outcome = Outcome(SIDES[self.board.seats], ranks, self.turn, scores)

    def _sides(self) -> list[Cops | Gang]:
        return [self.cops, *self.gangs]

    def _loot(self) -> list[Row]:
        """The pieces of loot that are still on the board, and in no Den."""
        held = {piece for gang in self.gangs for piece in gang.den}
        return [piece for piece in LOOT_SPACES if piece not in held]

    def _gangs_at(self, row: Row) -> list[Gang]:
        """The gangs with robbers on the row. The only Den that counts is the target's."""
        gangs = [self.gangs[self.target - 1]] if row == DEN else self.gangs
        return [gang for gang in gangs if row in gang.plan]

    def _announce(self, **kind: Any) -> None:
        self.last.append(Abcs.Event(**kind))
        self.tell(self.last[-1])

    @staticmethod
    def action(move: Move) -> Abcs.Action:
        match move:
            case None:
                return Abcs.Action(no_sting=True)
            case Target(gang):
                return Abcs.Action(target=gang)
            case Sting(start, end):
                return Abcs.Action(sting=Abcs.Sting(start=start, end=end))
        return Abcs.Action(place=move)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        view: Abcs.View = seen.view
        state = cls(seen.board, chance)
        state.turn, state.phase, state.target = view.turn, view.phase, view.target
        state.cops = Cops.from_view(view.cops)
        state.gangs = [Gang.from_view(seat, gang) for seat, gang in enumerate(view.gangs, 1)]
        state.pending, state.last = list(view.pending), list(view.last)
        state.drawn = list(view.drawn)
        state.deck = [card for card in state.deck if card not in state.drawn]
        if state.phase == Abcs.PHASE_PLAN and not state.target:
            state.target = chance.choice("target", state.gangs).seat
        return state

    def disguise(self, seat: int, chance: Chance) -> Self:
        state = self.clone()
        state.deck = chance.shuffled("deck", self.deck)
        if self.phase == Abcs.PHASE_PLAN and seat != COPS_SEAT:
            state.target = chance.choice("target", self.gangs).seat
        return state
