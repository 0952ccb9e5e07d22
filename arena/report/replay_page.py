"""Gathers the data for the replay page of a stored match."""

from collections import Counter

from arena.report.boards import describe_game, describe_match
from arena.report.replay_data import replay_frames
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from engine.game import Game
from engine.replay import BrokenReplay
from leaderboards.site.content import Renderer, ReplayPage


def replay_page(
    store: ResultsReader, stored: StoredMatch, *, or_broken: bool = False
) -> ReplayPage:
    """With `or_broken`, a broken replay gives a page that says so, and raises no error."""
    replay = store.replay(stored)
    try:
        data = replay_frames(replay)
    except BrokenReplay:
        if not or_broken:
            raise
        data = None
    shown = {
        key: version.package.name for key, version in store.versions().items() if version.shown
    }
    sharing = Counter(shown.values())
    labels = {key: name for key, name in shown.items() if sharing[name] == 1}
    facts = store.boards()[stored.lineup.board]
    match, picture = describe_match(stored, labels), renderer_of(replay.board.game)
    return ReplayPage(facts.name, describe_game(facts), match, data, picture)


def renderer_of(game: Game) -> Renderer | None:
    return Renderer(game.id, game.picture.read_bytes()) if game.picture else None
