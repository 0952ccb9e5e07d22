"""A competition's last stage: a knockout or a Swiss tournament after the last round's final.

It has a results folder of its own, so the final's pages and ratings can't give it away.
"""

from functools import partial
from pathlib import Path

from filelock import FileLock

from arena.competition.entries import entrants
from arena.competition.final import final_settings
from arena.competition.registry import Registry
from arena.competition.rounds import Round
from arena.competition.scoreboard import Scoreboard
from arena.config.bracket import DEFAULT_BEST_OF
from arena.config.layout import ARCHIVES, BRACKET, PUBLISH_LOCK, SITE
from arena.config.tournament import ScheduleName
from arena.packages.archive import ArchiveStore
from arena.packages.resolve import BotResolver
from arena.report.bracket_site import BRACKET_PAGE, BracketSite
from arena.report.site import write_site
from arena.schedules.bracket import read_bracket
from arena.store.draws import read_draws
from arena.store.reader import read, read_if_any
from arena.store.versions import resolve_version
from arena.tournament.entrants import BoardPlan
from arena.tournament.play import TournamentPlan
from engine.catalog import parse_board
from engine.errors import BadInput
from leaderboards.site import paths
from leaderboards.site.content import Navigation


def bracket_folder(last: Round) -> Path:
    return last.folder / BRACKET


def prepare_bracket(scoreboard: Scoreboard, registry: Registry) -> TournamentPlan:
    """Plans the bracket with the final's bots, limits and ratings, and on deals of its own."""
    config, last = scoreboard.config, scoreboard.rounds[-1]
    if config.bracket is None:
        raise BadInput("The competition has no bracket. Add a table [bracket] to its file.")
    final = scoreboard.final(last)
    if final is None or final.provisional:
        doubt = final.doubt if final else "Play it with: arena final"
        raise BadInput(
            f"The bracket is seeded from the final of {last}, which is not over. {doubt}"
        )
    board = parse_board(config.bracket.game or last.config.games[0])
    bots = [bot for bot in entrants(registry, last).values() if bot.plays(board.name)]
    if len(bots) < 2:
        raise BadInput(f"There is no bracket, because fewer than two teams play {board}.")
    keys = config.bracket.model_dump(exclude={"game"})
    keys |= {
        "schedule": ScheduleName(config.bracket.schedule),
        "best_of": config.bracket.best_of or DEFAULT_BEST_OF,
        "out": bracket_folder(last),
        "ratings": last.final_folder,
    }
    resolver = BotResolver(
        ArchiveStore(config.out / ARCHIVES), partial(resolve_version, config.out)
    )
    settings = final_settings(config, last).model_copy(update=keys)
    return TournamentPlan(settings, [BoardPlan(board, bots, matches=1)], resolver)


def is_bracket_due(scoreboard: Scoreboard, registry: Registry) -> bool:
    """Whether the bracket can be played, and has no champion yet."""
    with read_if_any(bracket_folder(scoreboard.rounds[-1])) as store:
        draws = read_draws(store) if store else []
        if store and any(read_bracket(store, draw, with_hidden=True).champion for draw in draws):
            return False
    try:
        prepare_bracket(scoreboard, registry)
    except BadInput:
        return False
    return True


def disqualified_teams(registry: Registry) -> set[str]:
    return {team.name for team in registry.teams() if team.disqualified is not None}


def publish_bracket(registry: Registry, last: Round, *, force: bool = False) -> None:
    """Writes what has been revealed into the final's site, if the drawing there is out of date."""
    site = last.final_folder / SITE
    with FileLock(registry.folder / PUBLISH_LOCK), read_if_any(bracket_folder(last)) as store:
        if store is None or not site.exists():
            return
        navigation = Navigation("The bracket", [("The final", f"../{paths.INDEX}")])
        brackets = BracketSite(store, last.config.title, navigation, disqualified_teams(registry))
        page = site / BRACKET_PAGE
        is_new = not page.exists()
        if force or is_new or page.read_bytes() != brackets.page(paths.INDEX):
            brackets.write(site)
        if is_new:  # The final's pages now get a link to it.
            with read(last.final_folder) as final:
                write_site(final, site)
