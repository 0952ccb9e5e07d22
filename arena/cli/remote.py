"""What `check`, `faults`, `replay` and `match` do when they are given --server."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path

from arena.cli.console import format_command, show
from arena.client.competition import RPC_TIMEOUT, CompetitionClient
from arena.programs.games import by_id, prepare
from arena.store.versions import open_resolver
from copsarena.v1 import competition_pb2 as pb
from engine.catalog import game_id_of, is_installed, parse_board
from engine.errors import ArenaError, BadInput
from engine.faults import final_outcome
from engine.replay import BrokenReplay, Note, Replay, join_actions
from engine.start import Start
from engine.transcript import describe_outcome, narrate


def refuse_flags(**flags: object) -> None:
    for name, value in flags.items():
        if value is not None:
            raise BadInput(f"--{name.replace('_', '-')} can't be used with --server. Leave it out.")


def upload(
    server: CompetitionClient, bot: str, check_on: Sequence[str] | None = None, round: str = ""
) -> pb.Verdict:
    with open_resolver() as resolver:
        verdict = server.upload(resolver.archives.path(resolver.pack(bot)), check_on, round)
    if verdict.build_log.strip():
        show(f"{verdict.build_log.rstrip()}\n")
    show(verdict.report)
    return verdict


def check(server: str, ca: Path | None, bot: str, boards: Sequence[str]) -> None:
    sys.exit(
        0
        if upload(CompetitionClient.named(server, ca), bot, list(map(by_id, boards))).passed
        else 1
    )


def faults(server: str, ca: Path | None, bot: str | None, limit: int) -> None:
    competition = CompetitionClient.named(server, ca)
    request = pb.ListFaultsRequest(bot=bot or "", limit=min(limit, 1 << 30))
    with competition.calling() as stub:
        found = stub.ListFaults(request, timeout=RPC_TIMEOUT, metadata=competition.metadata)
    parts = [found.summary] if found.summary else []
    trust = ["--ca", ca] if ca else []
    for fault in found.faults:
        again = format_command("replay", "--server", server, *trust, "--match", fault.match)
        parts.append(f"{fault.explanation}\n  Ask it again: {again} --ask {fault.seat} --bot BOT")
    if more := found.total - len(found.faults):
        parts.append(f"{more:,} more. --limit shows up to 100.")
    show("\n\n".join(parts) or "No faults.")


def replay(
    server: str,
    ca: Path | None,
    match: str,
    seat: int | None,
    decisions: bool,
    ask: int | None,
    bot: str | None,
    params: Sequence[str],
    env: Sequence[str],
    sandbox: bool | None,
) -> None:
    competition = CompetitionClient.named(server, ca)
    if ask is not None and bot is None:
        raise BadInput(
            "With --server, --ask needs --bot BOT, which names your own copy of the bot."
        )
    seat = seat if ask is None else ask
    if seat is not None and not 0 <= seat < 1000:
        raise BadInput(f"No match has a seat {seat}. Seats are numbered from 0.")
    with competition.calling() as stub:
        request = pb.GetReplayRequest(match=match, seat=seat)
        found = stub.GetReplay(request, timeout=RPC_TIMEOUT, metadata=competition.metadata)
    if ask is not None and bot is not None:
        _ask(found, competition.status().terms, ask, decisions, bot, params, env, sandbox)
    elif decisions:
        players, *_, ending = found.story.split("\n\n")
        show("\n".join([players, "", *narrate(_replay(found), seat, decisions=True), "", ending]))
    else:
        show(found.story)


def _replay(found: pb.GetReplayResponse) -> Replay:
    if not is_installed(game := game_id_of(found.board)):
        raise BadInput(
            f"This needs the game {game}. Install its package. If it is a program, get its folder "
            "from the organiser, and run: arena --trust-game FOLDER replay ..."
        )
    board = parse_board(found.board)
    prepare(board.game)
    notes = [Note(note.seat, note.decision, note.text) for note in found.notes]
    began = found.start
    start = Start(
        map=began.map if began.HasField("map") else None,
        position=began.position,
        moves=tuple(began.moves),
    )
    choices = join_actions(found.choices, found.actions)
    replay = Replay(board.starting(start), found.deal, choices, notes)
    if board.game.rules_version != found.rules_version and not _ends_as_told(replay, found):
        raise ArenaError(
            f"The competition has version {found.rules_version} of the rules of {board}, and "
            f"version {board.game.rules_version} is installed. Install the organiser's release."
        )
    return replay


def _ends_as_told(replay: Replay, found: pb.GetReplayResponse) -> bool:
    """Whether another release of a library's game plays the match to the server's result."""
    if not replay.board.game.is_versioned_by_release:
        return False
    try:
        return describe_outcome(final_outcome(replay.play(), found.faults)) in found.story
    except BrokenReplay:
        return False


def _ask(
    found: pb.GetReplayResponse,
    terms: pb.Terms,
    seat: int,
    decisions: bool,
    bot: str,
    params: Sequence[str],
    env: Sequence[str],
    sandbox: bool | None,
) -> None:
    from arena.config.hosting import HostingSettings
    from arena.config.match_terms import clock_control
    from arena.config.settings import WorkerSettings
    from arena.devtools.reproduce import Questioning, ask_again
    from engine.referee.clock import TimeControl

    times = terms.move_time_ms, terms.time_bank_ms, terms.start_time_ms
    hosting = HostingSettings().model_copy(update={"memory": terms.memory_bytes})
    limits = TimeControl(*(ms / 1000 for ms in times))
    if terms.clock:
        limits = clock_control(terms.clock, limits.start_time)
    worker_settings = WorkerSettings(b"", limits, hosting.with_sandbox(sandbox))
    asked = Questioning(_replay(found), seat, found.faults, decisions, show)
    with open_resolver() as resolver:
        (package,) = resolver.with_params([resolver.pack(bot)], params, env)
        passed = asyncio.run(ask_again(worker_settings, resolver.archives, package, asked))
    sys.exit(0 if passed else 1)


def match(server: str, ca: Path | None, board: str, bots: Sequence[str]) -> None:
    if len(bots) != 1:
        raise BadInput("With --server, name one opponent. Your team's bot takes the other side.")
    competition = CompetitionClient.named(server, ca)
    with competition.calling() as stub:
        request = pb.PlayUnratedRequest(board=by_id(board), opponent=bots[0])
        show(stub.PlayUnrated(request, metadata=competition.metadata).story)
