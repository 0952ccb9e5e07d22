"""The data of a bracket: the stages of a knockout or a Swiss tournament, and their ties."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from leaderboards.rating.repeats import Repeats


@dataclass(frozen=True)
class Seed:
    """A bot in a bracket. The first seed has the number 1."""

    number: int
    name: str
    version: str

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"


@dataclass(frozen=True)
class Vacancy:
    """A place in a tie that has no bot, such as "Winner of tie 3"."""

    name: str


BYE = Vacancy("bye")
Contestant = Seed | Vacancy


@dataclass(frozen=True)
class TieMatch:
    id: str
    winner: Seed | None


@dataclass(frozen=True)
class TieGroup:
    """A group in which the game failed has no matches, and counts as drawn."""

    winner: Seed | None
    matches: Sequence[TieMatch] = ()


class TieEnding(StrEnum):
    GROUPS = "groups"
    SUDDEN_DEATH = "sudden death"
    HIGHER_SEED = "higher seed"
    WALKOVER = "walkover"
    BYE = "bye"


@dataclass(frozen=True)
class Tie:
    """Two bots that play a series of groups. It has no `ending` until it is decided."""

    first: Contestant
    second: Contestant
    groups: Sequence[TieGroup] = ()
    ending: TieEnding | None = None
    winner: Contestant | None = None
    number: int | None = None
    """A knockout numbers its ties from 1, so that later ties can name them. A bye has none."""
    repeats: Repeats = field(default_factory=Repeats)

    @property
    def contestants(self) -> tuple[Contestant, Contestant]:
        return self.first, self.second

    def groups_won(self, contestant: Contestant) -> int:
        return sum(group.winner == contestant for group in self.groups)

    @property
    def remark(self) -> str:
        """What the numbers of groups won do not say by themselves."""
        games = self.repeats.distinct + self.repeats.faults
        repeats = f"only {games} different games" if games < self.repeats.matches else ""
        return ", ".join(filter(None, [self._ending_remark(), repeats]))

    def _ending_remark(self) -> str:
        if self.ending is TieEnding.GROUPS:
            return "" if self.winner else "drawn"
        if self.ending is None:
            return "not finished" if self.groups else ""
        return "" if self.ending is TieEnding.BYE else self.ending.value


class BracketPart(StrEnum):
    MAIN = "main"
    LOSERS = "losers"


@dataclass(frozen=True)
class Stage:
    """Ties that are played, and revealed, together."""

    name: str
    ties: Sequence[Tie]
    part: BracketPart = BracketPart.MAIN

    @property
    def is_finished(self) -> bool:
        return all(tie.ending for tie in self.ties)


@dataclass(frozen=True)
class SwissRow:
    rank: int
    seed: Seed
    points: float
    buchholz: float
    """The sum of its opponents' points."""
    group_lead: int
    """The groups that it won, minus those that it lost."""


@dataclass(frozen=True)
class Bracket:
    """It holds nothing about the results of stages that are not revealed."""

    board: str
    schedule: str
    title: str
    rules: str
    """How a tie is decided, in whole sentences."""
    seeds: Sequence[Seed]
    stages: Sequence[Stage]
    champion: Seed | None
    is_hidden: bool
    """Whether the organiser has stages left to reveal."""
    table: Sequence[SwissRow] = ()
    """Only a Swiss tournament has one."""
    disqualified: Sequence[Seed] = ()
    """Teams that were disqualified after the draw. Their ties stay as they were played."""
    is_out_of_date: bool = False
    """Whether the final that gave its seeds and bots has changed since the draw."""

    @property
    def finished_stages(self) -> int:
        unfinished = (done for done, stage in enumerate(self.stages) if not stage.is_finished)
        return next(unfinished, len(self.stages))

    @property
    def status(self) -> str:
        if self.champion is None:
            state = f"Next: {self.stages[self.finished_stages].name}."
        elif self.champion in self.disqualified:
            state = "There is no champion."
        else:
            state = f"{self.champion.name} won."
        names = ", ".join(seed.name for seed in self.disqualified)
        if names:
            state += f" Disqualified since the draw: {names}."
        if self.is_out_of_date:
            state += " This bracket is out of date, because the final has changed since the draw."
        return state
