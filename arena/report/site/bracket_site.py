"""A folder's brackets as a small site of their own, which has only what has been revealed."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from arena.config.layout import SITE
from arena.lineups import MatchId
from arena.report.site.assets import site_assets
from arena.report.site.replay_page import replay_page
from arena.report.site.writer import check_site_folder, read_site, remove_site, replace_site
from arena.schedules.bracket import read_bracket
from arena.store.draws import read_draws
from arena.store.reader import ResultsReader
from arena.store.replays import Replays
from engine.errors import ArenaError, BadInput
from leaderboards.rating.bracket import Bracket
from leaderboards.site import pages, paths
from leaderboards.site.content import Navigation

_LINKED_GROUPS_FOR_A_STAGE, _LINKED_GROUPS_FOR_A_TIE = 64, 12
_STYLE = "bracket.css"
_FOLDER = "bracket"
BRACKET_PAGE = f"{_FOLDER}/{paths.INDEX}"


class BracketSite:
    """The store must stay open for as long as pages are asked for."""

    def __init__(
        self,
        store: ResultsReader,
        title: str,
        navigation: Navigation | None = None,
    ) -> None:
        self.brackets = [read_bracket(store, draw) for draw in read_draws(store)]
        self._store = store
        self._title = title
        self._navigation = navigation or Navigation()
        self._linked = {
            id for bracket in self.brackets if self._can_replay(bracket) for id in _linked(bracket)
        }
        self._makers: dict[str, Callable[[], bytes]] = {
            **site_assets(store),
            paths.asset(_STYLE): partial(pages.asset, _STYLE),
            paths.INDEX: partial(self._drawing, self.brackets, ""),
        }
        for board in {bracket.board for bracket in self.brackets}:  # Replays link to their board.
            own = [bracket for bracket in self.brackets if bracket.board == board]
            self._makers[paths.board(board)] = partial(self._drawing, own, "../")
        for id in sorted(self._linked):
            self._makers[paths.match(id)] = partial(self._replay, id)

    @property
    def is_hidden(self) -> bool:
        return any(bracket.is_hidden for bracket in self.brackets)

    def page(self, path: str) -> bytes | None:
        """A match of a hidden stage has no page, just like a match that does not exist."""
        return self._makers[path]() if path in self._makers else None

    def write(self, site: Path) -> None:
        """Writes it into a folder of this site."""
        check_site_folder(site / _FOLDER)
        replace_site(site / _FOLDER, {path: make() for path, make in self._makers.items()})

    def _drawing(self, brackets: list[Bracket], root: str) -> bytes:
        template = pages.environment().get_template("bracket.html")
        return template.render(
            brackets=brackets,
            linked=self._linked,
            title=self._title,
            navigation=self._navigation,
            root=root,
        ).encode()

    def _replay(self, id: str) -> bytes:
        page = replay_page(self._store, self._store.match(MatchId.parse(id)), or_broken=True)
        return pages.replay(page, self._title, self._navigation, has_bot_pages=False)

    def _can_replay(self, bracket: Bracket) -> bool:
        try:
            Replays(self._store, bracket.board)
        except (BadInput, ArenaError):
            return False
        return True


def _linked(bracket: Bracket) -> Iterator[str]:
    """The ids of the matches that get a replay: those of the last groups of each tie."""
    for stage in bracket.stages:
        ties = [tie for tie in stage.ties if tie.groups][:_LINKED_GROUPS_FOR_A_STAGE]
        for tie in ties:
            share = min(_LINKED_GROUPS_FOR_A_STAGE // len(ties), _LINKED_GROUPS_FOR_A_TIE)
            yield from (match.id for group in tie.groups[-share:] for match in group.matches)


def way_back(text: str) -> Navigation:
    """The bar of a bracket that is a folder of another site."""
    return Navigation("The bracket", [(text, f"../{paths.INDEX}")])


def copy_bracket_site(final: Path | None, site: Path) -> bool:
    """Gives the site the bracket that was published with this final, and no other one.

    Returns whether there is one.
    """
    if final and (final / SITE).resolve() == site.resolve():
        return (site / BRACKET_PAGE).exists()
    if files := read_site(final / SITE / _FOLDER) if final else {}:
        replace_site(site, read_site(site))  # A new folder is marked as a site of ours first.
        check_site_folder(site / _FOLDER)
        replace_site(site / _FOLDER, files)
    else:
        remove_site(site / _FOLDER)
    return bool(files)


def write_bracket_site(store: ResultsReader, site: Path, title: str) -> BracketSite:
    """Writes the brackets into a folder of the site.

    While a stage is hidden, a notice replaces the rest of the site, which would give it away.
    """
    brackets = BracketSite(store, title, way_back("Front page"))
    # A new site starts with the notice too, so that the folder is always marked as a site of ours.
    if brackets.is_hidden or not (site / paths.INDEX).exists():
        notice = pages.environment().get_template("bracket_hidden.html")
        page = notice.render(title=title, address=BRACKET_PAGE, root="").encode()
        replace_site(site, {paths.INDEX: page, paths.asset("site.css"): pages.asset("site.css")})
    brackets.write(site)
    return brackets
