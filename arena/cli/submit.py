"""A team's commands: `arena submit`, `arena connect` and `arena status`."""

import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, show
from engine.errors import BadInput

if TYPE_CHECKING:
    from google.protobuf.timestamp_pb2 import Timestamp

    from copsarena.v1 import competition_pb2 as pb

Bot = Annotated[str, Argument(metavar="BOT", help="A .py file, or a folder with bot.toml.")]
Server = Annotated[
    str, Option(metavar="ADDRESS", envvar="ARENA_SERVER", help="The competition, as HOST:PORT.")
]
_SHOWN = 10
_VERDICT_WIDTH = 60


def submit(
    bot: Bot,
    server: Server,
    ca: options.Ca = None,
    round_name: Annotated[
        str,
        Option(
            "--round",
            metavar="NAME",
            help="An earlier round, to replace your entry there late.",
            show_default=False,
        ),
    ] = "",
) -> None:
    """Send a bot to a competition, which builds and checks it. The token is in ARENA_TOKEN.

    If it qualifies, it replaces your team's bot and the exit status is 0. Otherwise it is 1.

    Example: arena submit my-bot --server arena.example.org:50051
    """
    from arena.cli.remote import upload
    from arena.client.competition import CompetitionClient

    if upload(CompetitionClient.named(server, ca), bot, round=round_name).passed:
        info("It is your team's bot now. See how it does with: arena status")
    else:
        info("It does not replace your team's bot.")
        sys.exit(1)


def connect(
    bot: Bot,
    server: Server,
    ca: options.Ca = None,
    game: Annotated[
        list[str] | None, Option("--game", metavar="GAME", help="Play only this game. Repeatable.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="NAME", help="Play one unrated match on each board against this bot."),
    ] = None,
    param: options.Params = None,
    env: options.Variables = None,
    sandbox: options.Sandbox = None,
) -> None:
    """Play on a competition's ladder from this machine. The token is in ARENA_TOKEN.

    It connects again if the connection is lost. Leaving forfeits the matches in progress.

    Example: arena connect my-bot --server arena.example.org:50051
    """
    import asyncio

    from arena.client.competition import CompetitionClient
    from arena.client.relay import Relay
    from arena.config.hosting import HostingSettings
    from arena.hosting.host import Host
    from arena.packages.origin import hosting_for
    from arena.programs.games import adopt
    from arena.store.versions import open_resolver
    from copsarena.v1.referee_pb2 import Hello
    from engine.catalog import game_id_of, is_installed, parse_board

    competition = CompetitionClient.named(server, ca)
    with open_resolver() as resolver:
        (package,) = resolver.with_params([resolver.pack(bot)], param or [], env or [])
        # The folder of a game that is a program may be only on the server.
        names = list(map(adopt, game or ()))
        games = [game_id_of(name) for name in names]
        for game_id in (
            parse_board(name).game.id for name in names if is_installed(game_id_of(name))
        ):
            if reason := package.unfit(game_id):
                raise BadInput(reason)
        terms = competition.status().terms
        hello = Hello(games=games or package.manifest.games, version=package.version)
        hello.against, hello.concurrency = against or "", package.manifest.concurrency
        hello.max_matches = min(package.manifest.matches_at_once or 0, 1 << 31)
        relay = Relay(competition, package, hello)

        async def play() -> None:
            hosting = hosting_for([package], HostingSettings().with_sandbox(sandbox))
            async with Host(hosting, echo=True) as host:
                await relay.run(host, resolver.archives, max(terms.start_time_ms / 1000, 30))

        try:
            asyncio.run(play())
        except KeyboardInterrupt:
            info(f"Left the competition. {relay.summary}")


def status(server: Server, ca: options.Ca = None) -> None:
    """Show your team's submissions, ratings, faults and standing. The token is in ARENA_TOKEN.

    Example: arena status --server arena.example.org:50051
    """
    from arena.client.competition import RPC_TIMEOUT, CompetitionClient
    from copsarena.v1 import competition_pb2 as pb

    competition = CompetitionClient.named(server, ca)
    own = competition.status()
    with competition.calling() as stub:
        ladder = stub.GetLeaderboard(
            pb.GetLeaderboardRequest(), timeout=RPC_TIMEOUT, metadata=competition.metadata
        )
    show("\n\n".join([*_describe(own), *(board.text for board in ladder.boards)]))


def _describe_standing(own: "pb.Standing") -> str:
    place = f"rank {own.rank} of {own.ranked_teams}, with {own.points:.1f} points"
    where = f" in {own.round}" if own.round else ""
    doubt = f" The results allow ranks {own.best_rank} to {own.worst_rank}."
    beats = "".join(f" Beats {name}: {result}." for name, result in sorted(own.baselines.items()))
    return (
        f"{'Provisional' if own.provisional else 'Final'} standing{where}: "
        f"{place if own.HasField('rank') else 'no rank'}{f' ({own.note})' * bool(own.note)}."
        f"{doubt * (own.best_rank != own.worst_rank)}{beats} {own.why_provisional}"
    ).rstrip()


def _describe_grade(own: "pb.Grade") -> Iterator[str]:
    for each in own.rounds:
        where = f" in {each.name}, which has the weight {each.weight:g}" if each.name else ""
        late = f" That is {each.earned:.2f}, less {each.penalty:g}% for lateness."
        yield f"Grade{where}: {each.grade:.2f} of {each.out_of:g}.{late if each.penalty else ''}"
    for change in own.adjustments:
        yield f"Adjustment: {change.points:+g}" + (f" ({change.reason})" if change.reason else "")
    yield f"Total grade so far: {own.total:.2f} of {own.out_of:g}."


def _describe_entry(own: "pb.GetStatusResponse") -> Iterator[str]:
    """Says so if the team's bot must qualify again, because the games or limits have changed."""
    entry = own.entry
    if entry.state == entry.STATE_PENDING:
        yield f"Submission {entry.number} is being checked again, for the new games or limits."
    elif entry.state == entry.STATE_FAILED:
        yield from filter(None, [own.entry_verdict.build_log.rstrip(), own.entry_verdict.report])
        yield (
            f"Submission {entry.number} has failed its check for the new games or limits, so you "
            "have no bot now. Send one with: arena submit BOT"
        )


def _describe(own: "pb.GetStatusResponse") -> Iterator[str]:
    from datetime import UTC, datetime

    from tabulate import tabulate

    from arena.config.units import format_moment, format_size
    from copsarena.v1.competition_pb2 import Submission

    def moment(time: "Timestamp") -> str:
        return format_moment(time.seconds)

    def brief(submission: Submission) -> str:
        return textwrap.shorten(submission.summary, _VERDICT_WIDTH, placeholder=" …")

    terms, deadline, has_passed = own.terms, "none", False
    if own.HasField("deadline"):
        has_passed = own.deadline.ToDatetime(UTC) < datetime.now(UTC)
        deadline = moment(own.deadline) + (", which has passed" if has_passed else "")
    times = f"{terms.move_time_ms / 1000:g} s a move, a bank of {terms.time_bank_ms / 1000:g} s"
    lines = [
        f"{own.team}, in {own.title}",
        f"Deadline{f' of {own.round}' * bool(own.round)}: {deadline}",
        f"Limits: {f'a clock of {terms.clock}' if terms.clock else times}"
        f", and {format_size(terms.memory_bytes)} of memory. "
        f"Fetching is {'on' if terms.fetch else 'off'}, "
        f"and remote bots are {'on' if terms.remote else 'off'}.",
    ]
    if packages := sorted(terms.python_packages.items()):
        lines.append(f"Python bots can import: {', '.join(map(' '.join, packages))}")
    lines += own.late_periods
    if own.HasField("submissions_left"):
        more = "" if own.submissions_left else f", and one more at {moment(own.one_more_at)}"
        lines.append(f"Submissions left this hour: {own.submissions_left}{more}")
    if own.disqualified:
        lines.append(f"Disqualified: {own.disqualified}")
    yield "\n".join(lines)
    for notice in own.announcements:
        yield f"Announced {moment(notice.made)}: {notice.text}"
    if own.HasField("grade"):
        yield "\n".join(_describe_grade(own.grade))
    if own.HasField("standing"):
        standings = "\n".join(map(_describe_standing, [*own.round_standings, own.standing]))
        yield f"{standings} The ratings below are the ladder's, and don't count."
    states = {number: name[len("STATE_") :].lower() for name, number in Submission.State.items()}
    submissions = [
        [sent.number, moment(sent.received), sent.version, states.get(sent.state), brief(sent)]
        for sent in own.submissions[:_SHOWN]
    ]
    if submissions:
        yield tabulate(submissions, ["#", "received", "version", "state", "verdict"])
    elif has_passed:
        yield "Nothing was submitted."
    else:
        yield "You have not submitted anything yet. Send a bot with: arena submit BOT"
    if own.HasField("last_verdict") and not own.last_verdict.passed:
        yield from filter(None, [own.last_verdict.build_log.rstrip(), own.last_verdict.report])
    yield from _describe_entry(own)
    versions = [
        [record.bot, record.version, "yes" * record.current, record.matches, record.faults]
        for record in own.versions
    ]
    if versions:
        headers = ["bot", "version", "current", "matches", "faults"]
        yield tabulate(versions, headers, disable_numparse=[0, 1], intfmt=",")
    for record in own.versions:
        yield from record.suspensions if record.current else ()
    if any(record.faults for record in own.versions if record.current):
        yield "See why it faulted with: arena faults --server ADDRESS"
