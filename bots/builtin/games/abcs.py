"""Two bots for A.B.C.'s of Cops and Robbers.

An opponent can beat a plan that it can predict, so both choose at random among equally good rows.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

from bots import Bot, Turn
from copsarena.v1.abcs_pb2 import Abcs

Row: TypeAlias = Abcs.Row.ValueType

DEN, STATION = Abcs.ROW_DEN, Abcs.ROW_POLICE_STATION
VEHICLES = (Abcs.ROW_TRUCK, Abcs.ROW_CAR, Abcs.ROW_MOTORBIKE)
CROWDS = range(4)
"""The numbers of figures that a seat can have on one row. Such a group is called a crowd."""

# The expert's weights. A weight of 1 is worth as much as one jailed robber.
LOOT_TO_COPS = 0.5
ALL_LOOT_TO_COPS = 3.0
"""This is divided among the pieces on the board, because the cops lose when the last is gone."""
LOOT_TO_LONE_GANG = 0.5
LOOT_TO_RIVAL_GANG = 5.0
GUARD = 0.5
"""The pieces of loot that a guard at the Den saves."""
STING_RISK = 0.03
"""This is multiplied by the square of a crowd's size, because the cops sting the biggest crowd."""


class Greedy(Bot):
    """Spreads its figures evenly over the loot, and stings the biggest crowd."""

    def decide(self, turn: Turn) -> int | list[int]:
        if turn.view.phase == Abcs.PHASE_PLAN:
            return self.plan(turn)
        scores = [(self.score(turn.view, option), turn.random.random()) for option in turn.options]
        return scores.index(max(scores))

    def plan(self, turn: Turn) -> list[int]:
        spaces = len(turn.view.loot)
        den, station = spaces, spaces + 1  # The last two options.
        order = turn.random.sample(range(spaces), spaces)
        return (order * 3 + [den, station] * 3)[: turn.picks]

    def score(self, view: Abcs.View, option: Abcs.Action) -> float:
        if view.phase == Abcs.PHASE_TARGET:
            return len(view.gangs[option.target - 1].den)
        return 0 if option.no_sting else self.score_sting(view, option.sting.end)

    def score_sting(self, view: Abcs.View, row: Row) -> float:
        return robbers_at(view, row)


class Expert(Greedy):
    """Learns how the other side groups its figures, and plans for the best expected value."""

    def start(self) -> None:
        self.is_cops = self.seat.role == "cops"
        self.crowd_counts = [0, 3, 1, 0.5] if self.is_cops else [0, 1, 1, 0.5]
        """How often the other side has put each crowd on a loot space. It starts as a guess."""

    def decide(self, turn: Turn) -> int | list[int]:
        for event in turn.events:
            if event.HasField("plans"):
                cops, *gangs = event.plans.plans
                self.learn(gangs if self.is_cops else [cops])
        return super().decide(turn)

    def learn(self, plans: Sequence[Abcs.Plan]) -> None:
        self.crowd_counts = [weight / 2 for weight in self.crowd_counts]
        for crowd in Counter(row for plan in plans for row in plan.rows if row < DEN).values():
            self.crowd_counts[min(crowd, CROWDS[-1])] += 1

    def crowd_chances(self, view: Abcs.View) -> list[float]:
        """The chance of meeting each crowd of the other side on a row."""
        opponents = sum(gang.free for gang in view.gangs) if self.is_cops else view.cops.available
        figures = sum(crowd * weight for crowd, weight in enumerate(self.crowd_counts))
        scale = min(opponents / figures / (len(view.loot) + 1), 1 / sum(self.crowd_counts))
        return [
            1 - scale * sum(self.crowd_counts),
            *(scale * weight for weight in self.crowd_counts[1:]),
        ]

    def loot_worth(self, view: Abcs.View) -> float:
        if self.is_cops:
            return LOOT_TO_COPS + ALL_LOOT_TO_COPS / len(view.loot)
        return LOOT_TO_LONE_GANG if len(view.gangs) == 1 else LOOT_TO_RIVAL_GANG

    def score_sting(self, view: Abcs.View, row: Row) -> float:
        robbers = robbers_at(view, row)
        jailed, looted = odds(row, view.cops.plan.rows[:].count(row), robbers)
        saved = looted - 1 / 3 if row in view.loot else 0
        return (1 / 3 - jailed) * robbers + saved * self.loot_worth(view)

    def plan(self, turn: Turn) -> list[int]:
        view = turn.view
        chances, loot = self.crowd_chances(view), self.loot_worth(view)
        building, vehicle, den, station = (
            [self.worth(row, mine, chances, loot) for mine in CROWDS]
            for row in (Abcs.ROW_BANK, Abcs.ROW_CAR, DEN, STATION)
        )
        if not self.is_cops and view.gangs[self.seat.number - 1].den:
            den[1:] = [worth + GUARD * loot for worth in den[1:]]
        worths = [*(vehicle if row in VEHICLES else building for row in view.loot), den, station]
        order = turn.random.sample(range(len(worths)), len(worths))
        crowds = best_crowds([worths[row] for row in order], turn.picks)
        return [row for row, crowd in zip(order, crowds, strict=True) for _ in range(crowd)]

    def worth(self, row: Row, mine: int, chances: Sequence[float], loot: float) -> float:
        """The expected value of sending `mine` figures to the row."""
        for_cops = 0.0
        for theirs, chance in enumerate(chances):
            cops, robbers = (mine, theirs) if self.is_cops else (theirs, mine)
            jailed, looted = odds(row, cops, robbers)
            for_cops += chance * (jailed * robbers - looted * loot)
        return for_cops if self.is_cops else -for_cops - STING_RISK * mine**2


def robbers_at(view: Abcs.View, row: Row) -> int:
    gangs = [view.gangs[view.target - 1]] if row == DEN else view.gangs
    return sum(gang.plan.rows[:].count(row) for gang in gangs)


@cache
def odds(row: Row, cops: int, robbers: int) -> tuple[float, float]:
    """With no sting, the chances that a row's robbers are jailed, and that they take its loot."""
    if not robbers or row == STATION:
        return 0, 0
    if row == DEN:
        return 1 / 3 if cops else 0, 0
    if cops == robbers or (cops and row in VEHICLES):
        return 1 / 3, 1 / 3
    return (1, 0) if cops > robbers else (0, 1)


def best_crowds(worths: Sequence[Sequence[float]], figures: int) -> tuple[int, ...]:
    """How many figures to put on each row for the highest total value (a knapsack problem)."""
    best: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for worth in worths:
        # best[n] is the best way to put n figures on the rows so far.
        before, best = best, []
        for used, (total, crowds) in enumerate(before):
            for crowd in CROWDS[: figures - used + 1]:
                if used + crowd == len(best):
                    best.append((total + worth[crowd], (*crowds, crowd)))
                elif total + worth[crowd] > best[used + crowd][0]:
                    best[used + crowd] = (total + worth[crowd], (*crowds, crowd))
    return best[figures][1]


BOTS: dict[str, type[Bot]] = {"greedy": Greedy, "expert": Expert}
