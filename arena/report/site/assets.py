"""The styles and scripts that the pages of a site need."""

from collections.abc import Callable
from functools import partial

from arena.report.site.boards import game_of
from arena.report.site.replay_page import renderer_of
from arena.store.reader import ResultsReader
from leaderboards.site import pages, paths


def site_assets(store: ResultsReader) -> dict[str, Callable[[], bytes]]:
    """A function that makes each file, by its path."""
    makers: dict[str, Callable[[], bytes]] = {
        paths.asset(name): partial(pages.asset, name) for name in pages.ASSETS
    }
    for board in store.boards():
        if (game := game_of(store, board)) and (picture := renderer_of(game)):
            makers[paths.picture(picture.game)] = partial(bytes, picture.script)
    return makers
