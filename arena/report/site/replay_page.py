"""Gathers the data for the replay page of a stored match."""

from collections.abc import Collection, Mapping, Sequence

from arena.report.queries.matches import label_versions
from arena.report.site.boards import describe_game, describe_match
from arena.report.site.replay_data import record
from arena.store.reader import ResultsReader
from arena.store.records import BoardInfo, StoredMatch
from engine.faults import Fault
from engine.game import Game
from engine.replay import BrokenReplay, Replay
from leaderboards.site.content import Renderer, ReplayPage


def replay_page(
    store: ResultsReader,
    stored: StoredMatch,
    *,
    or_broken: bool = False,
    notes_of: Collection[int] = (),
) -> ReplayPage:
    """With `or_broken`, a broken replay gives a page that says so, and raises no error.

    Notes are private, so the page has only those of the seats in `notes_of`.
    """
    replay, facts = store.replay(stored, notes_of), store.boards()[stored.lineup.board]
    faults = [found.fault for found in store.faults(stored.id)]
    versions = store.versions({seat.bot for seat in stored.seats})
    labels = label_versions(key for key, version in versions.items() if version.shown)
    try:
        return page_of_match(stored, replay, faults, facts, labels)
    except BrokenReplay:
        if not or_broken:
            raise
    game = describe_game(facts, replay.board.game)
    return ReplayPage(facts.name, game, describe_match(stored, labels), None, None)


def page_of_match(
    match: StoredMatch,
    replay: Replay,
    faults: Sequence[Fault],
    facts: BoardInfo,
    labels: Mapping[str, str],
) -> ReplayPage:
    """The page of a match that need not be stored. `labels` names the versions by their keys."""
    data, steps = record(replay)
    fault_steps = {
        fault.seat: step
        for fault in faults
        for step in steps[fault.seat][fault.decision : fault.decision + 1]
    }
    summary, picture = describe_match(match, labels), renderer_of(replay.board.game)
    game = describe_game(facts, replay.board.game)
    start, has_stopped = replay.board.start.name, replay.has_stopped
    return ReplayPage(facts.name, game, summary, data, picture, fault_steps, start, has_stopped)


def renderer_of(game: Game) -> Renderer | None:
    return Renderer(game.id, game.picture.read_bytes()) if game.picture else None
