"""The final: a tournament among the teams' last qualified versions, on deals of its own."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from arena.competition.config import Competition, read_competition
from arena.competition.gate import deadline_for, show_moment
from arena.competition.registry import Note, Registry
from arena.packages.package import Package
from arena.store.layout import FINAL
from arena.store.reader import read
from arena.tomlfile import MOST_BYTES, decode, parse_toml
from arena.tournament.config import MOST_MATCHES, Tournament, Venue
from arena.tournament.field import Contest
from engine.errors import BadInput
from leaderboards.site.content import Overall


class Final(Tournament):
    share_cache: ClassVar[bool] = False


def find_competition(
    file: Path | None, out: Path | None, warn: Callable[[str], None]
) -> tuple[Competition, Registry]:
    """By its file, or else by the copy of the one that was last served in the folder."""
    config = read_competition(file) if file else None
    registry = Registry(out or (config or Venue()).out)
    if config is None:
        if (served := registry.note(Note.FILE)) is None:
            raise BadInput(f'"{registry.folder}" has never been served. Run: arena serve FILE.toml')
        path, text = served
        if _has_changed(Path(path), text):
            warn(
                f'"{path}" has changed since it was served. This uses the copy that was saved '
                "then. Name the file to use it as it is now."
            )
        config = parse_toml(text.encode(), Competition, path).read_from(Path(path))
    return config.model_copy(update={"out": registry.folder}), registry


def _has_changed(file: Path, text: str) -> bool:
    """A file that is gone has not: the folder may have been moved to another machine."""
    with suppress(OSError), file.open("rb") as original:
        try:
            return decode(original.read(MOST_BYTES + 1), str(file)) != text
        except BadInput:
            return True
    return False


def why_open(config: Competition, registry: Registry) -> str | None:
    """Why the entrants may still change, if they may."""
    teams = {team.name: team for team in registry.teams() if team.disqualified is None}
    for team in sorted(teams.values(), key=lambda each: -each.extra_time)[:1]:
        deadline = deadline_for(team, config)
        if deadline and time.time() <= deadline.timestamp():
            who = team.name if team.extra_time else "Teams"
            return f"{who} may submit until {show_moment(deadline)}."
    if waiting := sorted({each.package.name for each in registry.pending()} & teams.keys()):
        return f"Submissions from {', '.join(waiting)} are still to be checked by `arena serve`."
    return None


def why_provisional(config: Competition, registry: Registry, decided: Overall) -> str | None:
    """Why a final that has been played is not the last word, if it isn't."""
    if reason := why_open(config, registry):
        return reason
    played = {(each.team, each.version) for each in decided.placings if each.version}
    entered = {
        (team, bot.version)
        for team, bot in registry.entrants().items()
        if any(bot.plays(board.game.id) for board in config.boards)
    }
    if changed := sorted({team for team, _ in played ^ entered}):
        return f"Entries have changed since the final: {', '.join(changed)}. Run it again."
    if decided.provisional:
        return "The final was played before every submission was in. Run it again."
    return None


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
