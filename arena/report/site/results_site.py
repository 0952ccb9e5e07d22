"""A results folder as a web site, to be served live or written out."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from threading import Lock

from arena.lineups import MatchId
from arena.report.site.assets import site_assets
from arena.report.site.boards import report_board
from arena.report.site.bot_matches import BotMatches, ServedSiteData
from arena.report.site.bracket_site import BRACKET_PAGE, copy_bracket_site, write_bracket_site
from arena.report.site.final_standings import read_standings
from arena.report.site.params import public_params
from arena.report.site.replay_page import replay_page
from arena.report.site.run_settings import describe_run_settings
from arena.report.site.writer import check_site_folder, replace_site
from arena.store.columns import read_columns
from arena.store.draws import read_draws
from arena.store.reader import ResultsReader
from engine.errors import ArenaError, BadInput
from leaderboards.site import pages, paths
from leaderboards.site.content import Champion, LiveStatus, Navigation, SiteData, VersionSummary

MAX_EXTRA_REPLAYS = 200
"""The most replays in a site beside each bot's loss and forfeit. Its boards share them evenly."""
_EXTRA_REPLAYS_FOR_EACH_BOT = 3
_TITLE = "Tournament results"


class Site:
    """The store must stay open for as long as pages are asked for. Any thread may ask."""

    def __init__(
        self,
        store: ResultsReader,
        *,
        title: str | None = None,
        anchor: tuple[str, float] | None = None,
        live: LiveStatus | None = None,
        navigation: Navigation | None = None,
        bot_notes: Mapping[str, str] | None = None,
        house_bots: Collection[str] = (),
        served: bool = False,
    ) -> None:
        """`served` says that `page` answers a reader's requests. A live site is always served."""
        self._served = served or live is not None
        self._store = store
        self._live = live
        self._overall = live.final if live else read_standings(store.folder)
        self._title = title or (self._overall.title if self._overall else _TITLE)
        self._anchor = anchor
        showing = "The ladder" if live else "The final" if self._overall else ""
        self._navigation = navigation or Navigation(showing)
        self._bot_notes, self._house_bots = bot_notes or {}, house_bots
        self._lock = Lock()

    def paths(self) -> Iterable[str]:
        """Every page that another links to."""
        with self._lock:
            replays = [paths.match(id) for board in self.data.boards for id in board.replays]
            return [*self._assets, *self._contents, *self._match_lists, *replays]

    def page(self, path: str, query: Mapping[str, str] | None = None) -> bytes | None:
        """Every rated match has a page, so that a link still works after the sample changes."""
        if not paths.ANY.fullmatch(path):
            return None
        with self._lock:
            if path.endswith(paths.MATCH_LIST) and (name := self._match_lists.get(path)):
                listing = self._bot_matches.listing(name, query or {})
                return pages.match_list(self.data, self._navigation, listing)
            if id := paths.match_id(path):
                return self._replay(id)
            make = self._assets.get(path) or self._contents.get(path)
            return make() if make else None

    def _replay(self, id: str) -> bytes | None:
        try:
            stored = self._store.match(MatchId.parse(id))
            if id != str(stored.id) or not self._store.is_rated(stored):
                return None
            page = replay_page(self._store, stored, or_broken=True)
        except (BadInput, ArenaError):
            return None
        return pages.replay(page, self._title, self._navigation)

    @cached_property
    def _assets(self) -> dict[str, Callable[[], bytes]]:
        return site_assets(self._store)

    @cached_property
    def _contents(self) -> dict[str, Callable[[], bytes]]:
        if self._served:
            return pages.contents(self.data, self._navigation, self._bot_matches.histories)
        return pages.contents(self.data, self._navigation, lambda name: {})

    @cached_property
    def _match_lists(self) -> dict[str, str]:
        """The bot whose matches each path lists. Only a served site can filter them."""
        return {paths.bot_matches(name): name for name in self.data.bots} if self._served else {}

    @cached_property
    def _bot_matches(self) -> BotMatches:
        assert isinstance(self.data, ServedSiteData)
        return BotMatches(self._store, self.data)

    @cached_property
    def data(self) -> SiteData:
        """What the pages show. The first call rates every board.

        A server may keep it, and assign it to a later Site of the same folder.
        """
        store, names = self._store, self._store.boards()
        bots: dict[str, list[VersionSummary]] = {}
        is_private = store.is_of_competition() or self._live or self._overall
        for stored in store.versions().values():
            params = {} if is_private else public_params(stored.package.params)
            version = VersionSummary(
                stored.package.version, stored.added, stored.shown, stored.remote, params
            )
            bots.setdefault(stored.package.name, []).append(version)
        share = min(
            _EXTRA_REPLAYS_FOR_EACH_BOT * len(bots), MAX_EXTRA_REPLAYS // max(len(names), 1)
        )
        boards, kept = [], {}
        for name in names:
            columns = read_columns(store, name, timed=self._served)
            boards.append(report_board(store, columns, self._anchor, share))
            if self._served:
                kept[name] = columns
        settings = list(describe_run_settings(store))
        make = partial(ServedSiteData, columns=kept) if self._served else SiteData
        return make(
            self._title,
            settings,
            bots,
            boards,
            self._overall,
            self._live,
            self._bot_notes,
            self._house_bots,
            self._served,
        )


def write_site(
    store: ResultsReader,
    folder: Path,
    *,
    title: str | None = None,
    anchor: tuple[str, float] | None = None,
) -> Path:
    """Writes the site in place of any earlier one there, and returns its front page."""
    check_site_folder(folder)
    final, champions = store.folder if read_standings(store.folder) else None, []
    if has_draws := bool(read_draws(store)):
        drawn = write_bracket_site(store, folder, title or _TITLE)
        if drawn.is_hidden:
            return folder / BRACKET_PAGE
        champions = Champion.of(drawn.brackets)
    links = [("The bracket", BRACKET_PAGE)] if has_draws or copy_bracket_site(final, folder) else []
    navigation = Navigation("The final" if final else "", links)
    site = Site(store, title=title, anchor=anchor, navigation=navigation)
    site.data = replace(site.data, champions=champions)
    replace_site(folder, {path: page for path in site.paths() if (page := site.page(path))})
    return folder / paths.INDEX
