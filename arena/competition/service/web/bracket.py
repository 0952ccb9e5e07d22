"""Makes the pages of the competition's bracket. They hold only what has been revealed."""

from arena.competition.finals.bracket import bracket_folder
from arena.competition.ladder.context import ServiceContext
from arena.competition.rules.rounds import Round
from arena.competition.service.web import addresses
from arena.competition.service.web.rendering import navigation
from arena.report.site.bracket_site import BracketSite
from arena.store.reader import read_if_any


def bracket_page(service: ServiceContext, last: Round, path: str) -> bytes | None:
    with read_if_any(bracket_folder(last)) as store:
        if store is None:
            return None
        bar = navigation("The bracket", addresses.home(addresses.BRACKET), refresh=True)
        return BracketSite(store, service.config.title, bar).page(path)
