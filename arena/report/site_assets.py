"""The styles and scripts that the pages of a site need."""

from collections.abc import Callable
from functools import partial

from arena.report.replay_page import renderer_of
from arena.store.reader import ResultsReader
from engine.catalog import parse_board
from engine.errors import ArenaError, BadInput
from leaderboards.site import pages, paths


def site_assets(store: ResultsReader) -> dict[str, Callable[[], bytes]]:
    """A function that makes each file, by its path."""
    makers: dict[str, Callable[[], bytes]] = {
        paths.asset(name): partial(pages.asset, name) for name in pages.ASSETS
    }
    for board in store.boards():
        try:
            picture = renderer_of(parse_board(board).game)
        except (BadInput, ArenaError):
            continue
        if picture:
            makers[paths.picture(picture.game)] = partial(bytes, picture.script)
    return makers
