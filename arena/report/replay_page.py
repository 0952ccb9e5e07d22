"""Makes a stored match ready to be watched."""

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
    """With `or_broken`, a broken replay gives a screening with no film in place of an error."""
    replay = store.replay(stored)
    try:
        film = replay_frames(replay)
    except BrokenReplay:
        if not or_broken:
            raise
        film = None
    shown = {key: each.package.name for key, each in store.versions().items() if each.shown}
    sharing = Counter(shown.values())
    labels = {key: name for key, name in shown.items() if sharing[name] == 1}
    facts = store.boards()[stored.lineup.board]
    match, picture = describe_match(stored, labels), renderer_of(replay.board.game)
    return ReplayPage(facts.name, describe_game(facts), match, film, picture)


def renderer_of(game: Game) -> Renderer | None:
    return Renderer(game.id, game.picture.read_bytes()) if game.picture else None
