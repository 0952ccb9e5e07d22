"""The pieces of the game: the rows of the board, the cops and the gangs."""

from dataclasses import dataclass, field
from typing import Self, TypeAlias

from copsarena.v1.abcs_pb2 import Abcs

Row: TypeAlias = Abcs.Row.ValueType

DEN, STATION = Abcs.ROW_DEN, Abcs.ROW_POLICE_STATION
LOOT_SPACES = tuple(row for row in Abcs.Row.values() if Abcs.ROW_BOAT <= row <= Abcs.ROW_AIRPORT)
VEHICLES = (Abcs.ROW_TRUCK, Abcs.ROW_CAR, Abcs.ROW_MOTORBIKE)

COP_COUNT = 6
GANG_SIZE = {1: 14, 2: 8}
"""How many robbers a gang has, for each number of gangs."""


@dataclass(slots=True)
class Cops:
    available: int = COP_COUNT
    back_on: list[int] = field(default_factory=list)
    """For each cop who is hurt, the turn on which he is back."""
    jailed: int = 0
    plan: list[Row] = field(default_factory=list)

    def hurt_one(self, back_on: int) -> None:
        self.available -= 1
        self.back_on.append(back_on)

    def jail_one(self) -> None:
        self.available -= 1
        self.jailed += 1

    def return_to_duty(self, turn: int) -> None:
        while turn in self.back_on:
            self.back_on.remove(turn)
            self.available += 1

    def to_view(self) -> Abcs.Cops:
        plan = Abcs.Plan(rows=self.plan)
        return Abcs.Cops(
            available=self.available, back_on=self.back_on, jailed=self.jailed, plan=plan
        )

    @classmethod
    def from_view(cls, cops: Abcs.Cops) -> Self:
        return cls(cops.available, list(cops.back_on), cops.jailed, list(cops.plan.rows))


@dataclass(slots=True)
class Gang:
    seat: int
    free: int
    jailed: int = 0
    den: list[Row] = field(default_factory=list)
    """Its loot, oldest first."""
    plan: list[Row] = field(default_factory=list)

    def jail(self, robbers: int) -> None:
        self.free -= robbers
        self.jailed += robbers

    def free_one(self) -> None:
        self.jail(-1)

    def give_back(self) -> Abcs.Recovery:
        """Removes the newest piece of loot from its Den, if there is one."""
        piece = self.den.pop() if self.den else Abcs.ROW_UNSPECIFIED
        return Abcs.Recovery(gang=self.seat, piece=piece)

    def to_view(self) -> Abcs.Gang:
        plan = Abcs.Plan(rows=self.plan)
        return Abcs.Gang(free=self.free, jailed=self.jailed, den=self.den, plan=plan)

    @classmethod
    def from_view(cls, seat: int, gang: Abcs.Gang) -> Self:
        return cls(seat, gang.free, gang.jailed, list(gang.den), list(gang.plan.rows))
