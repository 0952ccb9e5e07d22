"""The command `arena match`."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import harmless, say
from engine.errors import BadInput
from engine.faults import Fault
from engine.game import Board

if TYPE_CHECKING:
    from engine.referee.table import Table

T = TypeVar("T")


def match(
    board: options.BoardName,
    bots: Annotated[
        list[str],
        Argument(metavar="BOT", help="One for each seat or side. The last fills the rest."),
    ],
    seed: options.Seed = None,
    trace: Annotated[bool, Option("--trace", help="Print each message as a line of JSON.")] = False,
    param: options.Params = None,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="Where NAME@previous is looked for.")
    ] = options.RESULTS,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Play one match, with no Ray, and show it with the bots' own output.

    A BOT may also be `human`, to play yourself, or `external`, for a bot that you start by hand.
    With --server, your team's bot plays an unrated match there against the one BOT.

    Example: arena match GAME my_bot.py random --seed 7
    """
    if server is not None:
        from arena.cli import afar

        afar.refuse_flags(seed=seed, trace=trace or None, param=param)
        afar.refuse_flags(sandbox=sandbox, fetch=fetch)
        afar.refuse_flags(move_time=move_time, time_bank=time_bank, start_time=start_time)
        afar.match(server, ca, board, bots)
        return
    import asyncio
    import secrets

    from arena.authoring.exhibition import Visitor, exhibition
    from arena.packages.package import Package
    from arena.packages.sources import open_sources
    from arena.play.orders import Conditions
    from arena.play.stage import open_stage
    from arena.store.kept import find_kept
    from arena.tournament.config import Entry, Venue
    from arena.tournament.field import pack_entries
    from engine.catalog import parse_board
    from engine.chance import deal_from_seed

    playing = parse_board(board)
    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    venue = options.with_flags(Venue(), **limits).with_sandbox(sandbox, fetch)
    seed = str(secrets.randbelow(10**9)) if seed is None else seed
    by_seat = _seat(playing, bots)
    with open_sources(partial(find_kept, out)) as sources:
        given = [bot for bot in dict.fromkeys(bots) if bot not in list(Visitor)]
        packed = pack_entries(sources, [Entry(bot=bot) for bot in given], None)
        packages = dict(zip(given, sources.with_params(packed, param or []), strict=True))
        for package in packages.values():
            if not package.plays(playing.game.id):
                plays = ", ".join(package.manifest.games)
                raise BadInput(f"{package.name} doesn't play {playing.game.id}, only: {plays}.")
        seated = [packages[bot] if bot in packages else Visitor(bot) for bot in by_seat]

        async def play() -> "Table":
            conditions = Conditions(b"", venue.limits, venue.hosting)
            async with open_stage(conditions, sources.shelf.path, echo=True) as stage:
                tracer = partial(_trace, playing) if trace else None
                return await exhibition(stage, playing, deal_from_seed(seed), seated, say, tracer)

        table = asyncio.run(play())
    names = [who.name if isinstance(who, Package) else str(who) for who in seated]
    humans = [seat for seat, who in enumerate(seated) if who is Visitor.HUMAN]
    for seat, who in enumerate(seated):
        if who is Visitor.EXTERNAL and not (table.places[seat].answered or table.faults):
            say(f"Seat {seat} had nothing to decide, so its stream ended with no message.")
    human = max(humans, key=lambda seat: table.places[seat].told, default=None)
    story = "\n".join(_story(table, names, seed, human))
    # With --trace, standard output is nothing but JSON.
    say(story) if trace else print(harmless(story))


def _seat(board: Board, bots: Sequence[T]) -> list[T]:
    """The bot in each seat, from one for each seat, or one for each slot with the last repeated."""
    if len(bots) == board.seats:
        return list(bots)
    if len(bots) > len(board.slots):
        sides = f", or for each of its {len(board.slots)} sides" * (len(board.slots) < board.seats)
        raise BadInput(
            f"Give {board} a bot for each of its {board.seats} seats{sides}, not {len(bots)}."
        )
    slots = {seat: number for number, slot in enumerate(board.slots) for seat in slot}
    return [bots[min(slots[seat], len(bots) - 1)] for seat in range(board.seats)]


def _story(table: "Table", names: Sequence[str], seed: str, human: int | None) -> list[str]:
    from arena.authoring.exhibition import Visitor
    from arena.inquiry.explain import log_end
    from arena.inquiry.retell import describe_forfeit
    from engine.story import describe_outcome, tell_events

    def forfeit(fault: Fault) -> list[str]:
        if names[fault.seat] == Visitor.HUMAN:
            return [f"human (seat {fault.seat}) gave up. Random play finished their part."]
        # The rest of the match has pushed the bot's own output off the screen.
        return [describe_forfeit(names[fault.seat], fault), *log_end(fault.log, lines=4)]

    state = table.match.state
    if human is None:
        events = tell_events(state)
    else:  # They have seen the rest already.
        events = tell_events(state, human, table.places[human].told)
    return [
        *events,
        "",
        f"{table.match.board}, with --seed {seed}",
        *(f"  seat {seat}: {name} ({state.role(seat)})" for seat, name in enumerate(names)),
        *(line for fault in table.faults for line in forfeit(fault)),
        describe_outcome(table.outcome),
    ]


def _trace(board: Board, seat: int, message: Any) -> None:
    """Prints a message with the game's own messages in it decoded."""
    from google.protobuf.json_format import MessageToDict

    from copsarena.v1.referee_pb2 import RefereeMessage

    as_dict = partial(
        MessageToDict, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    fields = as_dict(message)
    is_ours = isinstance(message, RefereeMessage)
    kinds = {"setup": "Setup", "view": "View", "events": "Event", "options": "Action"}
    for name in ("started", "decisions", "ended") if is_ours else ():
        for part, shown in zip(getattr(message, name), fields[name], strict=True):
            shown.pop("schema", None)
            for key in kinds.keys() & shown.keys():
                data, decode = getattr(part, key), partial(board.game.decode, kinds[key])
                one = isinstance(data, bytes)
                shown[key] = as_dict(decode(data)) if one else [as_dict(decode(d)) for d in data]
    sender = "referee" if is_ours else "bot"
    print(json.dumps({"seat": seat, "from": sender, "message": fields}), flush=True)
