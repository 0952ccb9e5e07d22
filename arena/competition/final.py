"""The final: a tournament among the teams' last qualified versions, on deals of its own."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from arena.competition.config import Competition, read_competition
from arena.competition.gate import deadline_for, show_moment
from arena.competition.registry import Note, Registry
from arena.packages.package import Package
from arena.store.layout import FINAL
from arena.store.reader import read
from arena.tomlfile import parse_toml
from arena.tournament.config import MOST_MATCHES, Tournament, Venue
from arena.tournament.field import Contest
from engine.errors import BadInput


class Final(Tournament):
    share_cache: ClassVar[bool] = False


def find_competition(file: Path | None, out: Path | None) -> tuple[Competition, Registry]:
    """By its file, or else by the copy of the one that was last served in the folder."""
    config = read_competition(file) if file else None
    registry = Registry(out or (config or Venue()).out)
    if config is None:
        if (served := registry.note(Note.FILE)) is None:
            raise BadInput(f'"{registry.folder}" has never been served. Run: arena serve FILE.toml')
        path, text = served
        config = parse_toml(text.encode(), Competition, path).read_from(Path(path))
    return config.model_copy(update={"out": registry.folder}), registry


def check_closed(config: Competition, registry: Registry) -> None:
    """Refuses while the entrants may still change."""
    teams = {team.name: team for team in registry.teams() if team.disqualified is None}
    for team in sorted(teams.values(), key=lambda each: -each.extra_time)[:1]:
        deadline = deadline_for(team, config)
        if deadline and time.time() <= deadline.timestamp():
            who = team.name if team.extra_time else "Teams"
            raise BadInput(f"{who} may submit until {show_moment(deadline)}. Wait, or add --now.")
    if waiting := sorted({each.package.name for each in registry.pending()} & teams.keys()):
        raise BadInput(
            f"Submissions from {', '.join(waiting)} are still to be checked. Let `arena serve` "
            "finish them, or add --now to play without them."
        )


def final_terms(config: Competition) -> Final:
    """The ladder's terms, but never its secret: teams have seen its deals."""
    with read(config.out) as ladder:
        config = config.with_sandbox(ladder.settings()["sandbox"]).hiding_secrets()
    keys = {name: getattr(config, name) for name in Venue.model_fields}
    return Final().model_copy(update=keys | {"out": config.out / FINAL, "seed": None})


def final_contests(
    config: Competition, entrants: Mapping[str, Package], matches: int | None
) -> list[Contest]:
    """`matches` is the total for each board, in place of the file's number for each team."""
    contests = []
    for board in config.boards:
        bots = [bot for bot in entrants.values() if bot.plays(board.game.id)]
        total = config.final.matches * len(bots) // min(len(board.slots), max(len(bots), 1))
        if bots:
            contests.append(Contest(board, bots, min(matches or total, MOST_MATCHES)))
    if not contests:
        raise BadInput("No team has a qualified bot, so there is no final. See: arena team list")
    return contests
