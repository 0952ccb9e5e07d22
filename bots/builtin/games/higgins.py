"""Two bots for Inspector Higgins. Each gives every option a score, and plays the best."""

from collections.abc import Collection
from functools import cache
from itertools import product
from statistics import fmean

from bots import Bot, Turn
from copsarena.v1.higgins_pb2 import Higgins

WIN = 1000.0

# The expert's weights. A weight of 1 is worth one turn of the finder's way to the hideout.
ROBBER = 4.0
FINDER = 22.0
LOOK = 2.0
ESCAPE = 11.0


class Town:
    """What can be worked out before a match: distances, walks, and the odds of the dice."""

    def __init__(self, setup: Higgins.Setup) -> None:
        self.hideout = setup.hideout
        self._jail = setup.jail
        self._neighbours = [list(dot.neighbours) for dot in setup.dots]
        self.faces = list(setup.robber_die.faces)
        dice = [die.faces for die in setup.inspector_dice]
        self._throws = [{*throw, sum(throw)} for throw in product(*dice)]
        # Each result is computed when it is first needed.
        self.steps = cache(self._steps)
        self.walks = cache(self._walks)
        self.turns = cache(self._turns)
        self.threats = cache(self._threats)
        self.catch_odds = cache(self._catch_odds)

    def _steps(self, goal: int) -> dict[int, int]:
        """How far each dot is from the goal."""
        steps, queue = {goal: 0}, [goal]
        for dot in queue:
            for other in self._neighbours[dot]:
                if other not in steps:
                    steps[other] = steps[dot] + 1
                    queue.append(other)
        return steps

    def _walks(self, start: int, distance: int) -> list[tuple[int, ...]]:
        """The walks of that length through the empty town, as the dots that each enters."""
        if distance == 0:
            return [()]
        return [
            (*walk, dot)
            for walk in self.walks(start, distance - 1)
            if self.hideout not in walk
            for dot in self._neighbours[walk[-1] if walk else start]
            if dot not in (*walk, start, self._jail)
        ]

    def ends(self, start: int, distance: int, barred: int | None = None) -> set[int]:
        """Where a robber can be after that throw. He can stay if another robber moves."""
        return {start, *(walk[-1] for walk in self.walks(start, distance) if barred not in walk)}

    def _turns(self, goal: int) -> list[float]:
        """From each dot, the turns that a robber needs on average to land exactly on the goal."""
        dots = range(len(self._neighbours))
        turns = [float(self.steps(goal)[dot]) for dot in dots]
        ends = [[self.ends(dot, face) for face in self.faces] for dot in dots]
        for _ in range(10):  # Value iteration.
            for dot in dots:
                if dot != goal:
                    turns[dot] = 1 + fmean(
                        [min(turns[end] for end in choices) for choices in ends[dot]]
                    )
        return turns

    def _threats(self, inspector: int) -> dict[int, list[tuple[int, frozenset[int]]]]:
        """For each dot that the inspector can reach, the length and the dots of each walk to it."""
        threats: dict[int, list[tuple[int, frozenset[int]]]] = {}
        for distance in set().union(*self._throws):
            for *passed, end in self.walks(inspector, distance):
                if end != self.hideout:
                    threats.setdefault(end, []).append((distance, frozenset(passed)))
        return threats

    def _catch_odds(self, distances: frozenset[int]) -> float:
        return fmean([not distances.isdisjoint(throw) for throw in self._throws])

    def risk(self, inspector: int, robber: int, blockers: Collection[int] = ()) -> float:
        """The chance that the inspector's next throw can end on the robber."""
        ways = self.threats(inspector).get(robber)
        if not ways:
            return 0
        return self.catch_odds(frozenset([n for n, passed in ways if passed.isdisjoint(blockers)]))


_towns: dict[str, Town] = {}


class Greedy(Bot):
    """Moves towards the nearest goal, and ignores the other side's next move."""

    def start(self) -> None:
        if self.seat.board not in _towns:
            _towns[self.seat.board] = Town(self.seat.setup)
        self.town = _towns[self.seat.board]

    def decide(self, turn: Turn) -> int:
        view = turn.view
        self.inspector: int = view.inspector
        self.robbers: list[int] = view.robbers[:]
        self.houses: list[int] = view.unsearched[:]
        self.finder: int | None = view.finder if view.HasField("finder") else None
        score = self.as_inspector if self.seat.role == "inspector" else self.as_robbers
        scores = [score(move.start, move.end) for move in turn.options]
        top = max(scores)
        best = [index for index, value in enumerate(scores) if value == top]
        return best[turn.seed % len(best)]

    def as_inspector(self, start: int, end: int) -> float:
        targets = self.robbers if self.finder is None else [self.finder]
        return -min(map(self.town.steps(end).__getitem__, targets))

    def as_robbers(self, start: int, end: int) -> float:
        steps = self.town.steps(end)
        if self.finder is None:
            return -min(map(steps.__getitem__, self.houses))
        return -steps[self.town.hideout] if start == self.finder else -WIN


class Expert(Greedy):
    """Counts the throws that catch a robber or bring him home, and allows for blocked walks."""

    def as_inspector(self, start: int, end: int) -> float:
        if end == self.finder:
            return WIN
        town, catch = self.town, end in self.robbers
        if self.finder is None:
            odds = sum(town.risk(end, robber, self.robbers) for robber in self.robbers)
            return 2 * catch + odds - 0.2 * fmean([town.steps(end)[dot] for dot in self.houses])
        # For each throw, expect the finder's best reply.
        replies = [town.ends(self.finder, face, barred=end) for face in town.faces]
        return catch + fmean([min(self.danger(dot, end) for dot in dots) for dots in replies])

    def danger(self, finder: int, inspector: int) -> float:
        """How bad the finder's position is when the inspector throws next."""
        town = self.town
        if finder == town.hideout:
            return -ESCAPE
        steps = town.steps(inspector)
        slack = 0.6 * steps[finder] + 0.25 * steps[town.hideout]
        return town.turns(town.hideout)[finder] + FINDER * town.risk(inspector, finder) - slack

    def as_robbers(self, start: int, end: int) -> float:
        town = self.town
        if end == town.hideout:
            return WIN
        robbers = self.robbers.copy()
        robbers[robbers.index(start)] = end
        # Other robbers shield a dot. A seat that is not the last can leave safety to the next.
        care = 1 if self.seat.number == self.seat.seats - 1 else 0.25
        risks = {dot: care * town.risk(self.inspector, dot, robbers) for dot in robbers}
        score = -ROBBER * sum(risks.values())
        if self.finder is not None:
            finder = end if start == self.finder else self.finder
            near, home = town.steps(finder), town.steps(town.hideout)
            in_the_way = sum(near[dot] + home[dot] == home[finder] for dot in robbers)
            turns = town.turns(town.hideout)[finder] + 0.2 * in_the_way
            return score - turns - FINDER * risks[finder]
        if end in self.houses and town.hideout not in robbers:
            score += LOOK - FINDER * risks[end] / len(self.houses)
        nearest = [min(map(town.turns(house).__getitem__, robbers)) for house in self.houses]
        return score - 0.1 * sum(nearest)


BOTS: dict[str, type[Bot]] = {"greedy": Greedy, "expert": Expert}
