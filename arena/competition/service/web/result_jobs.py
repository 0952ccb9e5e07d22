"""Rates a ladder or a final, and makes its pages. These jobs run outside the service's process."""

import pickle
import time
from collections import OrderedDict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from arena.competition.service.web import addresses
from arena.competition.service.web.games import boards_by_game
from arena.competition.service.web.overview import Overview, ResultsView
from arena.competition.service.web.rendering import render
from arena.config.competition import Competition
from arena.report.site.results_site import Site
from arena.store.reader import ResultsReader, read
from leaderboards.output.tables import rating_cells
from leaderboards.site.content import SiteData

MAX_RATED_FOLDERS = 16


class VersionRating(NamedTuple):
    """A version's rating on one board, in the words of its bot's page."""

    board: str
    scale: str
    value: str
    margin: str


VersionRatings = Mapping[str, Sequence[VersionRating]]
"""By the version's key."""


@dataclass(frozen=True)
class Rated:
    at: float
    packed: bytes | None
    """The pickled SiteData. It is large, so it is sent only to a process that lacks it."""
    versions: VersionRatings = field(default_factory=dict)


class NotLoaded(Exception):
    """The job must be sent again, with the packed ratings."""


_loaded: OrderedDict[Path, tuple[float, SiteData]] = OrderedDict()


def get_ready() -> None:
    """A process that is sent this job imports this module, and so all that the others need."""


def rate(view: ResultsView, title: str, house_bots: Collection[str]) -> Rated:
    with read(view.folder) as store:
        began, data = time.monotonic(), _site(store, view, title, house_bots).data
    versions: dict[str, list[VersionRating]] = {}
    for board in data.boards:
        scale = board.leaderboard.scale
        for (name, version), row in board.versions.items():
            rating = VersionRating(board.name, scale.title, *rating_cells(row.rating, scale))
            versions.setdefault(f"{name}@{version}", []).append(rating)
    return Rated(began, pickle.dumps(data), versions)


def page(view: ResultsView, path: str, query: Mapping[str, str], rated: Rated) -> bytes | None:
    data = _site_data(view, rated)
    with read(view.folder) as store:
        site = _site(store, view, data.title, data.house_bots)
        site.data = data
        return site.page(path, query)


def index(config: Competition, overview: Overview, address: str, rated: Rated | None) -> bytes:
    """Without `rated`, the page has all but the ladder."""
    view = overview.views[address]
    unrated = SiteData(config.title, [], {}, [], view.standings, view.live, is_served=True)
    report = _site_data(view, rated) if rated else unrated
    if not address:
        finals = {standings.round: where for where, standings in overview.finals.items()}
        report = replace(report, finals=finals, champions=overview.champions)
    return render(
        "results.html" if address else "front.html",
        root="",
        home=addresses.home(address),
        title=config.title,
        navigation=view.navigation,
        report=report,
        is_rated=rated is not None,
        overview=overview,
        config=config,
        games=boards_by_game(overview.rounds),
        languages=overview.languages,
    )


def _site_data(view: ResultsView, rated: Rated) -> SiteData:
    if view.folder not in _loaded or _loaded[view.folder][0] < rated.at:
        if rated.packed is None:
            raise NotLoaded
        _loaded[view.folder] = rated.at, pickle.loads(rated.packed)
    _loaded.move_to_end(view.folder)
    if len(_loaded) > MAX_RATED_FOLDERS:
        _loaded.popitem(last=False)
    _, data = _loaded[view.folder]
    return replace(data, overall=view.standings, live=view.live, bot_notes=view.bot_notes)


def _site(store: ResultsReader, view: ResultsView, title: str, house_bots: Collection[str]) -> Site:
    return Site(
        store,
        title=title,
        anchor=view.anchor,
        live=view.live,
        navigation=view.navigation,
        house_bots=house_bots,
        served=True,
    )
