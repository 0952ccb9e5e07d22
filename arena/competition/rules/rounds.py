"""A competition's rounds: their settings, their folders, and which one is open."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

from arena.competition.registry.records import RecordedRound, Team
from arena.config.calendar import after
from arena.config.competition import Competition
from arena.config.layout import FINAL, OLD_LADDERS, ROUNDS
from arena.config.rounds import RoundHosting
from engine.errors import BadInput, unknown_name_error


@dataclass(frozen=True)
class Round:
    number: int
    """It counts from 1."""
    name: str
    """It is empty if the competition file has no [[rounds]]."""
    weight: float
    config: Competition
    """The round's settings, as those of a competition with no other round."""
    terms: str
    """A hash of the boards, rules versions and limits for which its bots must be checked."""

    def __str__(self) -> str:
        return self.name or "the competition"

    @property
    def deadline(self) -> datetime | None:
        return self.config.deadline

    def is_over(self, now: float) -> bool:
        """Whether its deadline has passed. Then it keeps its terms, whatever the file says."""
        return self.deadline is not None and now > self.deadline.timestamp()

    @property
    def folder(self) -> Path:
        """The results folder of its ladder."""
        return self.config.out

    @property
    def final_folder(self) -> Path:
        """A link to the results folder of its published final."""
        return self.folder / FINAL

    @property
    def old_ladders(self) -> list[Path]:
        """The results folders of the ladders that it had under other terms, oldest first."""
        found = (self.folder / OLD_LADDERS).glob("*")
        return sorted((path for path in found if path.name.isdecimal()), key=lambda p: int(p.name))

    def due_for(self, team: Team) -> datetime | None:
        """The team's own deadline, with its extra time."""
        return self.deadline and after(self.deadline, team.extra_time(self.number))

    def closes_for(self, team: Team) -> datetime | None:
        """The last moment at which the team may submit to this round, even late."""
        times = team.extra_time(self.number), self.config.late.period
        return self.deadline and after(self.deadline, *times)

    def is_on_time(self, team: Team, moment: float) -> bool:
        if not self.is_over(moment):  # Most calls end here, and this is the quick part.
            return True
        due = self.due_for(team)
        return due is None or moment <= due.timestamp()

    def is_open_for(self, team: Team, moment: float) -> bool:
        if self.is_on_time(team, moment):
            return True
        closes = self.closes_for(team)
        return closes is None or moment <= closes.timestamp()


def rounds_in_file(config: Competition) -> list[Round]:
    """Returns the rounds as the file has them. A file without [[rounds]] has one."""
    listed = [(each.name, each.weight, config.for_round(each)) for each in config.rounds]
    rounds = []
    for number, (name, weight, own) in enumerate(listed or [("", 1.0, config)], 1):
        folder = config.out if number == 1 else config.out / ROUNDS / str(number)
        # A team could test guesses of a seed against any replay, and then know every deal.
        own = own.model_copy(update={"out": folder, "seed": None})
        rounds.append(Round(number, name, weight, own, _hash(terms_of(own))))
    return rounds


def rounds_as_recorded(
    config: Competition, recorded: Mapping[int, RecordedRound], now: float
) -> list[Round]:
    """Returns the rounds, each with the terms under which the service checks its bots."""
    rounds = rounds_in_file(config)
    _check_order(rounds, recorded)
    return [
        _with_terms(round, recorded[round.number].terms, now) if round.number in recorded else round
        for round in rounds
    ]


def current_round(rounds: Sequence[Round], now: float) -> Round:
    """The round whose ladder is played: the next to reach its deadline, or else the last."""
    return next((round for round in rounds if not round.is_over(now)), rounds[-1])


def find_round(rounds: Sequence[Round], text: str) -> Round:
    """Finds a round by its name, or else by its number."""
    known = {str(round.number): round for round in rounds}
    known |= {round.name.casefold(): round for round in rounds if round.name}
    if (found := known.get(text.strip().casefold())) is None:
        raise unknown_name_error("round", text, [round.name or "1" for round in rounds])
    return found


def _check_order(rounds: Sequence[Round], recorded: Mapping[int, RecordedRound]) -> None:
    """Results are stored by a round's number, so a round that has begun can't be moved."""
    numbers = {round.name: round.number for round in rounds if round.name}
    begun = {number: round.name for number, round in recorded.items() if round.has_begun}
    for number, round in recorded.items():
        now = numbers.get(round.name, number)
        if (now != number or number > len(rounds)) and (moved := begun.keys() & {number, now}):
            raise BadInput(
                f'"{begun[min(moved)]}" has begun as round {min(moved)}, so it must keep that '
                "place in [[rounds]]. To leave it out of the overall standings, set: weight = 0"
            )


def terms_of(config: Competition) -> str:
    return json.dumps(
        {
            "games": {board.name: board.game.rules_version for board in config.boards},
            "time": config.time_keys,
            "hosting": {name: getattr(config.hosting, name) for name in RoundHosting.model_fields},
        }
    )


def _hash(terms: str) -> str:
    """The order of the games makes no difference to it."""
    ordered = json.dumps(json.loads(terms), sort_keys=True)
    return blake2b(ordered.encode(), digest_size=8).hexdigest()


def _with_terms(round: Round, recorded: str, now: float) -> Round:
    terms: dict[str, Any] = json.loads(recorded)
    hosting = round.config.hosting.model_copy(update=terms["hosting"])
    changes = {"games": tuple(terms["games"]), "clock": None, **terms["time"], "hosting": hosting}
    config = round.config.model_copy(update=changes) if round.is_over(now) else round.config
    return replace(round, config=config, terms=_hash(recorded))
