"""A competition's rounds: their settings, their folders, and which one is open."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from hashlib import blake2b
from pathlib import Path
from typing import Any

from arena.competition.registry import Registry, Team
from arena.config.competition import Competition, RoundHosting
from arena.config.layout import FINAL, OLD_LADDERS, ROUNDS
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

    @property
    def is_past_deadline(self) -> bool:
        return self.deadline is not None and time.time() > self.deadline.timestamp()

    @property
    def is_frozen(self) -> bool:
        """Whether it keeps its games and limits, whatever the file says now."""
        return bool(self.name) and self.is_past_deadline

    @property
    def folder(self) -> Path:
        """The results folder of its ladder."""
        return self.config.out

    @property
    def final_folder(self) -> Path:
        return self.folder / FINAL

    @property
    def old_ladders(self) -> list[Path]:
        """The results folders of the ladders that it had under other terms, oldest first."""
        found = (self.folder / OLD_LADDERS).glob("*")
        return sorted((path for path in found if path.name.isdecimal()), key=lambda p: int(p.name))

    def due_for(self, team: Team) -> datetime | None:
        """The team's own deadline, with its extra time."""
        return self.deadline and self.deadline + timedelta(seconds=team.extra_time(self.number))

    def closes_for(self, team: Team) -> datetime | None:
        """The last moment at which the team may submit to this round, even late."""
        due = self.due_for(team)
        return due and due + timedelta(seconds=self.config.late.period)

    def is_open_for(self, team: Team, moment: float) -> bool:
        closes = self.closes_for(team)
        return closes is None or moment <= closes.timestamp()


def rounds_in_file(config: Competition) -> list[Round]:
    """Returns the rounds as the file has them, which may not be how they were played."""
    if not config.rounds:
        return [Round(1, "", 1.0, config, _hash(_terms(config)))]
    rounds = []
    for number, settings in enumerate(config.rounds, 1):
        folder = config.out if number == 1 else config.out / ROUNDS / str(number)
        own = config.for_round(settings).model_copy(update={"out": folder})
        rounds.append(Round(number, settings.name, settings.weight, own, _hash(_terms(own))))
    return rounds


def load_rounds(config: Competition, registry: Registry) -> list[Round]:
    """Returns the rounds, each with the games and limits that the service has recorded for it."""
    rounds = rounds_in_file(config)
    _check_order(rounds, registry)
    recorded = recorded_terms(registry)
    return [
        _with_terms(round, recorded[round.number]) if round.number in recorded else round
        for round in rounds
    ]


def current_round(rounds: Sequence[Round]) -> Round:
    """The round whose ladder is played: the next to reach its deadline, or else the last."""
    return next((round for round in rounds if not round.is_past_deadline), rounds[-1])


def open_round(rounds: Sequence[Round], team: Team, moment: float) -> Round | None:
    """The round to which the team submits. With extra time, it may be before the current one."""
    return next((round for round in rounds if round.is_open_for(team, moment)), None)


def find_round(rounds: Sequence[Round], text: str) -> Round:
    """Finds a round by its name, or else by its number."""
    known = {str(round.number): round for round in rounds}
    known |= {round.name.casefold(): round for round in rounds if round.name}
    if (found := known.get(text.strip().casefold())) is None:
        raise unknown_name_error("round", text, [round.name or "1" for round in rounds])
    return found


def recorded_terms(registry: Registry) -> dict[int, str]:
    return dict(registry.select("SELECT number, terms FROM rounds"))


def record_terms(registry: Registry, round: Round) -> None:
    with registry.transaction() as sql:
        sql.execute(
            "INSERT INTO rounds (number, name, terms) VALUES (?, ?, ?)"
            " ON CONFLICT (number) DO UPDATE SET terms = excluded.terms",
            [round.number, round.name, _terms(round.config)],
        )


def record_progress(registry: Registry, rounds: Sequence[Round], current: Round) -> None:
    """Records the rounds' names, and that all up to the current one have begun."""
    with registry.transaction() as sql:
        sql.execute("DELETE FROM rounds WHERE number > ?", [len(rounds)])
        sql.executemany(
            "UPDATE rounds SET name = ?, has_begun = max(has_begun, ?) WHERE number = ?",
            [(round.name, round.number <= current.number, round.number) for round in rounds],
        )


def _check_order(rounds: Sequence[Round], registry: Registry) -> None:
    """Results are stored by a round's number, so a round that has begun can't be moved."""
    numbers = {round.name: round.number for round in rounds if round.name}
    recorded = registry.select("SELECT number, name, has_begun FROM rounds ORDER BY number")
    begun = {number: name for number, name, has_begun in recorded if has_begun}
    for number, name, _ in recorded:
        now = numbers.get(name, number)
        if (now != number or number > len(rounds)) and (moved := begun.keys() & {number, now}):
            raise BadInput(
                f'"{begun[min(moved)]}" has begun as round {min(moved)}, so it must keep that '
                "place in [[rounds]]. To leave it out of the overall standings, set: weight = 0"
            )


def _terms(config: Competition) -> str:
    return json.dumps(
        {
            "games": {board.name: board.game.rules_version for board in config.boards},
            "time": asdict(config.limits),
            "hosting": {name: getattr(config.hosting, name) for name in RoundHosting.model_fields},
        }
    )


def _hash(terms: str) -> str:
    """The order of the games makes no difference to it."""
    ordered = json.dumps(json.loads(terms), sort_keys=True)
    return blake2b(ordered.encode(), digest_size=8).hexdigest()


def _with_terms(round: Round, recorded: str) -> Round:
    terms: dict[str, Any] = json.loads(recorded)
    hosting = round.config.hosting.model_copy(update=terms["hosting"])
    changes = {"games": tuple(terms["games"]), **terms["time"], "hosting": hosting}
    # Without [[rounds]], `arena final FILE` plays what the file says, even if it was not served.
    config = round.config.model_copy(update=changes) if round.name else round.config
    return replace(round, config=config, terms=_hash(recorded))
