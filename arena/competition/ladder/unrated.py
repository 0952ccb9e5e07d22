"""Plays the unrated matches that a team asks for. They are not stored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from arena.competition.errors import NotAllowedNow, Unavailable
from arena.competition.ladder.context import ServiceContext
from arena.competition.ladder.ladder import Ladder
from arena.competition.registry.records import Team, bots_of
from arena.competition.registry.registry import RateLimitKind
from arena.packages.version import BotVersion
from arena.report.text.faults import describe_fault
from arena.report.text.transcript import describe_start, transcript
from arena.starts.pool import NO_POOL
from arena.store.game_faults import save_and_describe
from arena.store.records import BoardInfo, StoredMatch, unpack_notes
from arena.worker.messages import BatchResult
from arena.worker.tasks import Errand, PlayTask
from engine.errors import BadInput, unknown_name_error
from engine.faults import Fault
from engine.game import Board
from engine.replay import Replay

logger = logging.getLogger(__name__)


def own_seats(match: StoredMatch, team: str) -> list[int]:
    """The seats whose notes the team may read."""
    return [number for number, seat in enumerate(match.seats) if seat.bot in bots_of(team)]


@dataclass(frozen=True)
class UnratedMatch:
    match: StoredMatch
    replay: Replay
    """It has the team's own notes only."""
    faults: Sequence[Fault]
    """Those of every seat. They hold logs, which must not be shown."""
    own_faults: Sequence[str]
    """The team's own faults in words, with its log."""

    def story(self) -> str:
        board = self.replay.board
        _, *steps = transcript(self.match, self.replay, self.faults)
        told = "\n".join([f"An unrated match of {board}{describe_start(board.start)}", *steps])
        return "\n\n".join([told, *self.own_faults])


def game_failed(report: BatchResult) -> Unavailable:
    """Logs the game's fault for the organiser, and returns what the team is told."""
    logger.error("In an unrated match: %s", save_and_describe(report.game_faults[0].fault))
    return Unavailable("The game's own rules failed in this match. Your bot is not blamed.")


def find_opponent(ladder: Ladder, name: str, boards: Sequence[Board]) -> BotVersion:
    opponent = ladder.entrants.get(name)
    if opponent is None:
        raise unknown_name_error("bot on the ladder called", name[:100], ladder.entrants)
    if not any(opponent.plays(board.name) for board in boards):
        raise BadInput(f"{name} doesn't play {boards[0].game.id}. Choose another board or bot.")
    return opponent


async def play_unrated(
    service: ServiceContext, team: Team, board: Board, against: str
) -> UnratedMatch:
    """Plays the team's current version against a bot on the ladder."""
    ladder, settings = service.ladder, service.worker_settings
    if team.name not in ladder.entrants:
        reason = f"{team.name} has no bot on the ladder yet. Send one with: arena submit"
        raise NotAllowedNow(reason)
    own, opponent = (find_opponent(ladder, name, [board]) for name in (team.name, against))
    await service.rate_limits.count(team, RateLimitKind.TRIAL)
    batch = await ladder.call_in_thread(
        partial(ladder.plan_single_matches, board, own.key, [opponent.key], 1)
    )
    play = PlayTask(batch, {own.key: own, opponent.key: opponent}, 0)
    errand = Errand(play.play, replace(settings, notes=True), play.bots, service.archives)
    async with service.check_slots.take(team.name):
        report = await service.run_errand(ladder.round, errand)
    if report.game_faults:
        raise game_failed(report)
    lineup = batch.deals[0].lineup
    match = StoredMatch.unpack(report.rows[0], lineup, BoardInfo.of(board))
    deal = lineup.deal(settings.secret, match.id.counter)
    ours = own_seats(match, team.name)
    notes = [note for row in report.notes for note in unpack_notes(row) if note.seat in ours]
    start = settings.pools.get(board.name, NO_POOL).start(
        board, settings.secret, lineup, match.id.counter
    )
    replay = Replay(board.starting(start), deal, match.choices, notes)
    own_faults = [
        describe_fault(team.name, f"in {board}", stored.fault, replay)
        for stored in report.faults
        if stored.bot == own.key
    ]
    return UnratedMatch(match, replay, [stored.fault for stored in report.faults], own_faults)
