"""What `check`, `faults`, `replay` and `match` do when they are given --server."""

import asyncio
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from arena.cli import options
from arena.cli.console import format_command, show, strip_control_codes
from arena.client.competition import RPC_TIMEOUT, CompetitionClient
from arena.packages.resolve import open_resolver
from arena.store.versions import resolve_version
from copsarena.v1 import competition_pb2 as pb
from engine.catalog import parse_board
from engine.errors import ArenaError, BadInput
from engine.replay import Note, Replay, join_actions
from engine.transcript import narrate


def refuse_flags(**flags: object) -> None:
    for name, value in flags.items():
        if value is not None:
            raise BadInput(f"--{name.replace('_', '-')} can't be used with --server. Leave it out.")


def upload(
    server: CompetitionClient, bot: str, check_on: Sequence[str] | None = None
) -> pb.Verdict:
    with open_resolver(partial(resolve_version, options.RESULTS)) as resolver:
        verdict = server.upload(resolver.archives.path(resolver.pack(bot)), check_on)
    if verdict.build_log.strip():
        print(strip_control_codes(verdict.build_log.rstrip()), end="\n\n")
    print(strip_control_codes(verdict.report), flush=True)
    return verdict


def check(server: str, ca: Path | None, bot: str, boards: Sequence[str]) -> None:
    sys.exit(0 if upload(CompetitionClient.named(server, ca), bot, boards).passed else 1)


def faults(server: str, ca: Path | None, bot: str | None, limit: int) -> None:
    competition = CompetitionClient.named(server, ca)
    request = pb.ListFaultsRequest(bot=bot or "", limit=min(limit, 1 << 30))
    with competition.calling() as stub:
        found = stub.ListFaults(request, timeout=RPC_TIMEOUT, metadata=competition.metadata)
    parts = [found.summary] if found.summary else []
    for fault in found.faults:
        again = format_command(
            "replay", "--server", server, *["--ca", ca] * bool(ca), "--match", fault.match
        )
        parts.append(f"{fault.explanation}\n  Ask it again: {again} --ask {fault.seat} --bot BOT")
    if more := found.total - len(found.faults):
        parts.append(f"{more:,} more. --limit shows up to 100.")
    print(strip_control_codes("\n\n".join(parts) or "No faults."))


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
        _ask(found, competition.status().terms, ask, decisions, bot, params, env)
    elif decisions:
        players, *_, ending = found.story.split("\n\n")
        show("\n".join([players, "", *narrate(_replay(found), seat, decisions=True), "", ending]))
    else:
        show(found.story)


def _replay(found: pb.GetReplayResponse) -> Replay:
    board = parse_board(found.board)
    if board.game.rules_version != found.rules_version:
        raise ArenaError(
            f"The competition has version {found.rules_version} of the rules of {board}, and "
            f"version {board.game.rules_version} is installed. Install the organiser's release."
        )
    notes = [Note(note.seat, note.decision, note.text) for note in found.notes]
    return Replay(board, found.deal, join_actions(found.choices, found.actions), notes)


def _ask(
    found: pb.GetReplayResponse,
    terms: pb.Terms,
    seat: int,
    decisions: bool,
    bot: str,
    params: Sequence[str],
    env: Sequence[str],
) -> None:
    from arena.config.hosting import HostingSettings
    from arena.config.settings import WorkerSettings
    from arena.devtools.reproduce import Questioning, ask_again
    from arena.packages.variables import with_variables
    from engine.referee.clock import TimeControl

    times = terms.move_time_ms, terms.time_bank_ms, terms.start_time_ms
    hosting = HostingSettings().model_copy(update={"memory": terms.memory_bytes})
    worker_settings = WorkerSettings(b"", TimeControl(*(ms / 1000 for ms in times)), hosting)
    asked = Questioning(_replay(found), seat, found.faults, decisions, show)
    with open_resolver(partial(resolve_version, options.RESULTS)) as resolver:
        (package,) = with_variables(resolver.with_params([resolver.pack(bot)], params), env)
        passed = asyncio.run(ask_again(worker_settings, resolver.archives, package, asked))
    sys.exit(0 if passed else 1)


def match(server: str, ca: Path | None, board: str, bots: Sequence[str]) -> None:
    if len(bots) != 1:
        raise BadInput("With --server, name one opponent. Your team's bot takes the other side.")
    competition = CompetitionClient.named(server, ca)
    with competition.calling() as stub:
        request = pb.PlayUnratedRequest(board=board, opponent=bots[0])
        print(strip_control_codes(stub.PlayUnrated(request, metadata=competition.metadata).story))
