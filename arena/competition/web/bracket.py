"""Makes the pages of the competition's bracket. They hold only what has been revealed."""

from arena.competition.bracket import bracket_folder, disqualified_teams
from arena.competition.context import ServiceContext
from arena.competition.rounds import Round
from arena.competition.web import addresses
from arena.competition.web.rendering import navigation
from arena.report.bracket_site import BracketSite
from arena.store.reader import read_if_any


def bracket_page(service: ServiceContext, last: Round, path: str) -> bytes | None:
    with read_if_any(bracket_folder(last)) as store:
        if store is None:
            return None
        bar = navigation("The bracket", addresses.home(addresses.BRACKET), refresh=True)
        out = disqualified_teams(service.registry)
        return BracketSite(store, service.config.title, bar, out).page(path)
