"""Matches that a team asks for, which count for nothing and are not stored."""

from collections.abc import Sequence
from functools import partial

from grpc import StatusCode

from arena.competition.grounds import Grounds
from arena.competition.ladder import Ladder
from arena.competition.registry import Attempt, Team
from arena.inquiry.explain import describe_fault
from arena.inquiry.retell import retell
from arena.packages.package import Package
from arena.play.stage import open_stage
from arena.store.records import BoardFacts, StoredMatch
from engine.errors import BadInput, unknown
from engine.game import Board
from engine.referee.line import Refusal
from engine.replay import Replay


def find_opponent(ladder: Ladder, name: str, boards: Sequence[Board]) -> Package:
    opponent = ladder.entrants.get(name)
    if opponent is None:
        raise unknown("bot on the ladder called", name[:100], ladder.entrants)
    if not any(opponent.plays(board.game.id) for board in boards):
        raise BadInput(f"{name} doesn't play {boards[0].game.id}. Choose another board or bot.")
    return opponent


async def play_unrated(grounds: Grounds, team: Team, board: Board, against: str) -> str:
    """Plays the team's current version, and tells the match with no log but the team's own."""
    ladder = grounds.ladder
    if team.name not in ladder.entrants:
        reason = f"{team.name} has no bot on the ladder yet. Send one with: arena submit"
        raise Refusal(StatusCode.FAILED_PRECONDITION, reason)
    own, opponent = (find_opponent(ladder, name, [board]) for name in (team.name, against))
    await grounds.gate.count(team, Attempt.TRIAL)
    batch = await ladder.ask(partial(ladder.deal_singles, board, own.key, [opponent.key], 1))
    async with (
        grounds.trials.take(team.name),
        open_stage(grounds.conditions, grounds.shelf.path) as stage,
    ):
        report = await stage.play(batch, {own.key: own, opponent.key: opponent}, 0)
    lineup = batch.deals[0].lineup
    match = StoredMatch.unpack(report.rows[0], lineup, BoardFacts.of(board))
    replay = Replay(board, lineup.deal(grounds.conditions.secret, match.id.counter), match.choices)
    _, *story = retell(match, replay, [each.fault for each in report.faults])
    faults = [
        "\n" + describe_fault(team.name, f"in {board}", each.fault, replay)
        for each in report.faults
        if each.bot == own.key
    ]
    return "\n".join([f"An unrated match of {board}", *story, *faults])
