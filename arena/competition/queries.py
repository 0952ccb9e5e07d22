"""Answers a team's questions from the results. It sees only its own logs, notes and counters."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from arena.competition.finals.gradebook import team_grade
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.ladder.unrated import own_seats
from arena.competition.registry.records import Team, bots_of
from arena.competition.rules.rounds import Round
from arena.competition.to_proto import truncate_text
from arena.lineups import MatchId
from arena.report.queries.counters import counter_means
from arena.report.text.faults import count_faults, diverse_sample, explain_exclusion, explain_fault
from arena.report.text.transcript import transcript
from arena.store.columns import read_lineups
from arena.store.reader import ResultsReader, read
from arena.store.records import StoredMatch, StoredVersion
from copsarena.v1 import competition_pb2 as pb
from engine.errors import ArenaError, BadInput, unknown_name_error
from engine.replay import split_actions
from leaderboards.rating.leaderboard import CounterMeans
from leaderboards.rating.standings import Standings

OwnCounters = list[tuple[str, str, dict[str, CounterMeans]]]

_MAX_FAULTS = 100
_MAX_FAULT = 32 << 10

logger = logging.getLogger(__name__)


def _own(store: ResultsReader, team: str) -> dict[str, StoredVersion]:
    return store.versions(bots_of(team))


def version_records(store: ResultsReader, team: str) -> list[pb.VersionRecord]:
    own, faults = _own(store, team), Counter[str]()
    matches = store.count_matches_of(own)
    for key, _, count in store.count_faults():
        faults[key] += count
    exclusions = store.exclusions()
    return [
        pb.VersionRecord(
            bot=version.package.name,
            version=version.package.version,
            current=version.shown,
            remote=version.remote,
            matches=matches[key],
            faults=faults[key],
            suspensions=[str(exclusion) for exclusion in exclusions if exclusion.bot == key],
        )
        for key, version in reversed(own.items())
    ]


def own_counters(store: ResultsReader, team: str) -> OwnCounters:
    """Each board and current version of the team that has counted anything, with its means."""
    own = {key for key, version in _own(store, team).items() if version.shown}
    found, versions = [], store.versions()
    for board, info in store.boards().items():
        lineups = store.lineups(board, store.disqualified())
        ours = [lineup for lineup in lineups if own.intersection(lineup.members)]
        columns = read_lineups(store, info, versions, ours)
        for player, means in counter_means(store, columns).items():
            if (key := columns.keys[player]) in own:
                found.append((board, key, means))
    return found


def standings(live: LiveScoreboard, team: Team) -> tuple[pb.Standing | None, list[pb.Standing]]:
    """Returns the team's place overall, and in each of the [[rounds]] that has had its final."""

    def place(table: Standings, round: str = "") -> pb.Standing:
        own = table.placing(team.name)
        return pb.Standing(
            rank=own.rank,
            ranked_teams=sum(row.rank is not None for row in table.placings),
            points=own.points,
            note=own.note,
            provisional=table.provisional,
            why_provisional=table.why_provisional,
            round=round,
            best_rank=own.best_rank or 0,
            worst_rank=own.worst_rank or 0,
            baselines=own.baselines,
        )

    try:
        scoreboard = live.get()
        overall = scoreboard.overall()
    except (ArenaError, BadInput) as error:  # The team can still be told of its submissions.
        logger.error("The standings can't be read: %s", error)
        return None, []
    if team.name not in scoreboard.ledger.teams:  # It has just been renamed or removed.
        return None, []
    by_round = [place(final, round.name) for round, final in scoreboard.finals() if round.name]
    return place(overall) if overall else None, by_round


def grade(live: LiveScoreboard, team: Team) -> pb.Grade | None:
    try:
        own = team_grade(live.get(), team.name)
    except (ArenaError, BadInput):  # `standings` logs it.
        return None
    if own is None:
        return None
    message = pb.Grade(total=own.total, out_of=own.out_of)
    for round, found, out_of in own.rounds:
        figures = {"earned": found.earned, "penalty": found.penalty, "grade": found.grade}
        message.rounds.add(name=round.name, weight=round.weight, out_of=out_of, **figures)
    for each in own.adjustments:
        message.adjustments.add(
            points=each.points, reason=each.reason if each.team_sees_reason else ""
        )
    return message


def list_faults(store: ResultsReader, team: str, bot: str, limit: int) -> pb.ListFaultsResponse:
    own = _own(store, team)
    keys = {
        key
        for key, version in own.items()
        if bot == key or (version.shown and bot in ("", version.package.name))
    }
    if bot and not keys:
        raise unknown_name_error("bot of yours called", bot[:100], own)
    found = [stored for stored in store.faults() if stored.bot in keys]
    summary = [explain_exclusion(out) for out in store.exclusions() if out.bot in keys]
    faults = [
        pb.ListFaultsResponse.Fault(
            match=str(stored.match),
            seat=stored.fault.seat,
            kind=stored.fault.kind,
            explanation=truncate_text(explain_fault(store, stored)[:_MAX_FAULT]),
        )
        for stored in islice(diverse_sample(found), min(limit, _MAX_FAULTS))
    ]
    summary += [count_faults(found)] if found else []
    return pb.ListFaultsResponse(
        summary=truncate_text("\n\n".join(summary)), faults=faults, total=len(found)
    )


def find_replay(
    rounds: Sequence[Round], team: str, match_id: str, seat: int | None
) -> pb.GetReplayResponse:
    """Looks on every ladder that these rounds have had. No two of them share a match id."""
    try:
        id = MatchId.parse(match_id[:100])
    except BadInput:  # Its advice needs the competition's folder, which no team has.
        raise BadInput(
            f'"{match_id[:100]}" is not a valid match id. One looks like 5c0ffee15bad1dea-12-0. '
            "Find ids on the competition's web pages, or with: arena faults --server ADDRESS"
        ) from None
    for folder in (f for round in reversed(rounds) for f in (round.folder, *round.old_ladders)):
        with read(folder) as store:
            try:
                match = store.match(id)
            except BadInput:
                continue
            if store.is_rated(match):
                return describe_replay(store, team, match, seat)
    raise BadInput(
        f"The ladder has no match {id}, or the rest of its group is still to be played. "
        "The final's matches are in the folder that the organiser publishes."
    )


def describe_replay(
    store: ResultsReader, team: str, match: StoredMatch, seat: int | None
) -> pb.GetReplayResponse:
    if seat is not None and seat >= len(match.seats):
        raise BadInput(f"This match has seats 0 to {len(match.seats) - 1}, not {seat}.")
    try:
        replay = store.replay(match, notes_of=own_seats(match, team))
    except ArenaError:
        raise BadInput("This match was played under rules that are no longer installed.") from None
    faults = [stored.fault for stored in store.faults(match.id)]
    choices, actions = split_actions(replay.choices)
    start = replay.board.start
    return pb.GetReplayResponse(
        story="\n".join(transcript(match, replay, faults, seat)),
        board=replay.board.spec,
        rules_version=replay.board.game.rules_version,
        deal=replay.deal,
        choices=choices,
        actions=actions,
        notes=[pb.GetReplayResponse.Note(**note._asdict()) for note in replay.notes],
        start=pb.GetReplayResponse.Start(map=start.map, position=start.position, moves=start.moves),
        faults={fault.seat: fault.decision for fault in faults},
    )
