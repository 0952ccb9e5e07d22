"""The final: a tournament among the teams' last qualified versions, on deals of its own."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from arena.competition.auth import deadline_for, format_moment
from arena.competition.registry import MetadataKey, Registry
from arena.config.competition import Competition, read_competition
from arena.config.layout import ARCHIVES, FINAL
from arena.config.settings import RunSettings
from arena.config.toml import MAX_BYTES, decode, parse_toml
from arena.config.tournament import MAX_MATCHES, Tournament
from arena.packages.archive import ArchiveStore
from arena.packages.resolve import BotResolver
from arena.packages.version import BotVersion
from arena.report.final_standings import delete_standings
from arena.store.reader import read
from arena.store.versions import resolve_version
from arena.store.writer import write
from arena.tournament.entrants import BoardPlan
from arena.tournament.play import TournamentPlan
from engine.errors import BadInput
from leaderboards.site.content import Overall

logger = logging.getLogger(__name__)


class Final(Tournament):
    share_cache: ClassVar[bool] = False


def find_competition(file: Path | None, out: Path | None) -> tuple[Competition, Registry]:
    """Reads the file, or else the copy of the file that was last served in the folder."""
    config = read_competition(file) if file else None
    registry = Registry(out or (config or RunSettings()).out)
    if config is None:
        if (served := registry.get_metadata(MetadataKey.FILE)) is None:
            raise BadInput(f'"{registry.folder}" has never been served. Run: arena serve FILE.toml')
        path, text = served
        if _has_changed(Path(path), text):
            logger.warning(
                f'"{path}" has changed since it was served. This uses the copy that was saved '
                "then. Name the file to use it as it is now."
            )
        config = parse_toml(text.encode(), Competition, path).resolve_paths(Path(path))
    return config.model_copy(update={"out": registry.folder}), registry


def _has_changed(file: Path, text: str) -> bool:
    """A missing file counts as unchanged, because the folder may be on another machine now."""
    with suppress(OSError), file.open("rb") as original:
        try:
            return decode(original.read(MAX_BYTES + 1), str(file)) != text
        except BadInput:
            return True
    return False


def open_reason(config: Competition, registry: Registry) -> str | None:
    """Why the entrants may still change, if they may."""
    teams = {team.name: team for team in registry.teams() if team.disqualified is None}
    for team in sorted(teams.values(), key=lambda team: -team.extra_time)[:1]:
        deadline = deadline_for(team, config)
        if deadline and time.time() <= deadline.timestamp():
            who = team.name if team.extra_time else "Teams"
            return f"{who} may submit until {format_moment(deadline)}."
    if waiting := sorted({sent.package.name for sent in registry.pending()} & teams.keys()):
        return f"Submissions from {', '.join(waiting)} are still to be checked by `arena serve`."
    return None


def provisional_reason(config: Competition, registry: Registry, decided: Overall) -> str | None:
    """Why a final that has been played may still change, or None if it can't."""
    if reason := open_reason(config, registry):
        return reason
    played = {(row.team, row.version) for row in decided.placings if row.version}
    entered = {
        (team, bot.version)
        for team, bot in registry.entrants().items()
        if any(bot.plays(board.name) for board in config.boards)
    }
    if changed := sorted({team for team, _ in played ^ entered}):
        return f"Entries have changed since the final: {', '.join(changed)}. Run it again."
    if decided.provisional:
        return "The final was played before every submission was in. Run it again."
    return None


def prepare_final(config: Competition, registry: Registry, matches: int | None) -> TournamentPlan:
    """Plans the final, and clears what an earlier run of it has left that is now out of date.

    `matches` is the total for each board, in place of the file's number for each team.
    """
    entrants = registry.entrants()
    boards, settings = _plan_boards(config, entrants, matches), _final_settings(config)
    delete_standings(settings.out)
    if settings.out.exists():  # A team may have been disqualified since the last run.
        with write(settings.out) as store:
            store.withdraw({team.name for team in registry.teams()} - entrants.keys())
    archives = ArchiveStore(config.out / ARCHIVES)
    return TournamentPlan(
        settings, boards, BotResolver(archives, partial(resolve_version, config.out))
    )


def _final_settings(config: Competition) -> Final:
    """The final has the ladder's settings but not its secret, since teams have seen those deals.

    It keeps no notes, because its folder is published.
    """
    with read(config.out) as ladder:
        config = config.with_sandbox(ladder.settings()["sandbox"]).with_hidden_paths()
    keys = {name: getattr(config, name) for name in RunSettings.model_fields}
    return Final().model_copy(
        update=keys | {"out": config.out / FINAL, "seed": None, "notes": False}
    )


def _plan_boards(
    config: Competition, entrants: Mapping[str, BotVersion], matches: int | None
) -> list[BoardPlan]:
    plans = []
    for board in config.boards:
        bots = [bot for bot in entrants.values() if bot.plays(board.name)]
        total = config.final.matches * len(bots) // min(len(board.slots), max(len(bots), 1))
        if bots:
            plans.append(BoardPlan(board, bots, min(matches or total, MAX_MATCHES)))
    if not plans:
        raise BadInput("No team has a qualified bot, so there is no final. See: arena team list")
    return plans
