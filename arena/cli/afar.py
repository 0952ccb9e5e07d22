"""What `check`, `faults`, `replay` and `match` do when they are given --server."""

import asyncio
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from arena.cli import options
from arena.cli.console import command, harmless, say
from arena.competition.client import PATIENCE, Server
from arena.packages.sources import open_sources
from arena.store.kept import find_kept
from copsarena.v1 import competition_pb2 as pb
from engine.catalog import parse_board
from engine.errors import BadInput, Failure


def refuse_flags(**flags: object) -> None:
    for name, value in flags.items():
        if value is not None:
            raise BadInput(f"--{name.replace('_', '-')} doesn't go with --server. Leave it out.")


def upload(server: Server, bot: str, check_on: Sequence[str] | None = None) -> pb.Verdict:
    with open_sources(partial(find_kept, options.RESULTS)) as sources:
        verdict = server.upload(sources.shelf.path(sources.pack(bot)), say, check_on)
    if verdict.build_log.strip():
        print(harmless(verdict.build_log.rstrip()), end="\n\n")
    print(harmless(verdict.report), flush=True)
    return verdict


def check(server: str, ca: Path | None, bot: str, boards: Sequence[str]) -> None:
    sys.exit(0 if upload(Server.named(server, ca), bot, boards).passed else 1)


def faults(server: str, ca: Path | None, bot: str | None, limit: int) -> None:
    competition = Server.named(server, ca)
    request = pb.ListFaultsRequest(bot=bot or "", limit=min(limit, 1 << 30))
    with competition.calling() as stub:
        found = stub.ListFaults(request, timeout=PATIENCE, metadata=competition.metadata)
    parts = [found.summary] if found.summary else []
    for each in found.faults:
        again = command(
            "replay", "--server", server, *["--ca", ca] * bool(ca), "--match", each.match
        )
        parts.append(f"{each.explanation}\n  Ask it again: {again} --ask {each.seat} --bot BOT")
    if more := found.total - len(found.faults):
        parts.append(f"{more:,} more. --limit shows up to 100.")
    print(harmless("\n\n".join(parts) or "No faults."))


def replay(
    server: str, ca: Path | None, match: str, seat: int | None, ask: int | None, bot: str | None
) -> None:
    competition = Server.named(server, ca)
    if ask is not None and bot is None:
        raise BadInput("With --server, --ask needs --bot BOT: your copy, which is asked here.")
    seat = seat if ask is None else ask
    if seat is not None and not 0 <= seat < 1000:
        raise BadInput(f"No match has a seat {seat}. Seats are numbered from 0.")
    with competition.calling() as stub:
        request = pb.GetReplayRequest(match=match, seat=seat)
        found = stub.GetReplay(request, timeout=PATIENCE, metadata=competition.metadata)
    if ask is None or bot is None:
        print(harmless(found.story))
    else:
        _ask(found, competition.status().terms, ask, bot)


def _ask(found: pb.GetReplayResponse, terms: pb.Terms, seat: int, bot: str) -> None:
    from arena.authoring.again import ask_again
    from arena.hosting.settings import Hosting
    from arena.play.orders import Conditions
    from engine.referee.clock import Limits
    from engine.replay import Replay

    board = parse_board(found.board)
    if board.game.rules_version != found.rules_version:
        raise Failure(
            f"The competition has version {found.rules_version} of the rules of {board}, and "
            f"version {board.game.rules_version} is installed. Install the organiser's release."
        )
    times = terms.move_time_ms, terms.time_bank_ms, terms.start_time_ms
    hosting = Hosting().model_copy(update={"memory": terms.memory_bytes})
    conditions = Conditions(b"", Limits(*(ms / 1000 for ms in times)), hosting)
    played, last = Replay(board, found.deal, list(found.choices)), found.faults.get(seat)
    with open_sources(partial(find_kept, options.RESULTS)) as sources:
        asking = ask_again(conditions, sources.shelf, sources.pack(bot), played, seat, last)
        passed, verdict = asyncio.run(asking)
    print(harmless(verdict))
    sys.exit(0 if passed else 1)


def match(server: str, ca: Path | None, board: str, bots: Sequence[str]) -> None:
    if len(bots) != 1:
        raise BadInput("With --server, name one opponent. Your team's bot takes the other side.")
    competition = Server.named(server, ca)
    with competition.calling() as stub:
        request = pb.PlayUnratedRequest(board=board, opponent=bots[0])
        print(harmless(stub.PlayUnrated(request, metadata=competition.metadata).story))
