"""Writes the standings to the CSV files and the sites that an organiser publishes."""

import logging
import shutil
from collections.abc import Mapping

from filelock import FileLock

from arena.competition.bracket import publish_bracket
from arena.competition.registry import MetadataKey, Registry
from arena.competition.rounds import Round
from arena.competition.scoreboard import Scoreboard
from arena.competition.standings import Standings, as_overall
from arena.competition.standings_text import as_csv
from arena.config.layout import OVERALL, OVERALL_PAGE, PUBLISH_LOCK, SITE
from arena.report.final_standings import FinalRecord, are_saved, read_record, save_standings
from arena.report.site import write_site
from arena.report.site_writer import write_atomically
from arena.store.reader import read
from arena.store.writer import archive_folder, write
from arena.tournament.play import TournamentPlan
from leaderboards.site.pages import lone_standings

logger = logging.getLogger(__name__)


def publish(registry: Registry) -> None:
    """Writes again whatever no longer agrees with the scoreboard."""
    if registry.get_metadata(MetadataKey.FILE) is None:
        return
    with FileLock(registry.folder / PUBLISH_LOCK):
        scoreboard = Scoreboard(registry)
        for round in scoreboard.rounds:
            if (table := scoreboard.final(round)) is None:
                continue
            if not are_saved(round.final_folder, as_overall(table, _title(round)), as_csv(table)):
                _write_final(registry, round, table, read_record(round.final_folder))
                logger.info('Updated the standings and the site in "%s".', round.final_folder)
        if scoreboard.config.rounds and (overall := scoreboard.overall()):
            write_atomically(registry.folder / OVERALL, f"{as_csv(overall)}\n".encode())
            page = lone_standings(as_overall(overall, scoreboard.config.title))
            write_atomically(registry.folder / OVERALL_PAGE, page)
    publish_bracket(registry, scoreboard.rounds[-1])


def publish_final(
    registry: Registry, round: Round, plan: TournamentPlan, *, is_rehearsal: bool
) -> Standings:
    """Makes the final that has just been played the round's final, and returns its standings."""
    teams = {team.name for team in registry.teams()}
    bots = (bot for board_plan in plan.boards for bot in board_plan.bots)
    versions: Mapping[str, str] = {bot.name: bot.version for bot in bots if bot.name in teams}
    record = FinalRecord(versions, is_rehearsal)
    with FileLock(registry.folder / PUBLISH_LOCK):
        if plan.config.out != round.final_folder:
            _replace_results(round, plan)
        table = Scoreboard(registry).final_as_played(round, record)
        _write_final(registry, round, table, record)
    publish(registry)
    return table


def _replace_results(round: Round, plan: TournamentPlan) -> None:
    """A final with other deals than the new one is kept under another name."""
    with read(plan.config.out) as played:
        with read(round.final_folder) as published:
            is_continued = published.secret() == played.secret()
        if not is_continued:
            logger.info('The old results are now in "%s".', archive_folder(round.final_folder))
        with write(round.final_folder) as store:
            played.sql.backup(store.sql)
            for stored in store.versions().values():
                if played.archives.path(stored.package).exists():
                    store.archives.copy_from(played.archives, stored.package)
    shutil.rmtree(plan.config.out)


def _write_final(
    registry: Registry, round: Round, table: Standings, record: FinalRecord | None
) -> None:
    """The final's leaderboards list the same teams as its standings, with their entry times."""
    folder = round.final_folder
    counted = [row.submission for row in table.rows if row.submission]
    with write(folder) as store:
        store.withdraw(row.team for row in table.rows if not row.submission)
        store.enter({entry.package.key: entry.received for entry in counted})
    save_standings(folder, as_overall(table, _title(round)), as_csv(table), record)
    with read(folder) as results:
        write_site(results, folder / SITE)


def _title(round: Round) -> str:
    return ": ".join(filter(None, [round.config.title, round.name]))
