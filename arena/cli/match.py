"""The command `arena match`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, show
from engine.errors import BadInput
from engine.faults import Fault
from engine.game import Board

if TYPE_CHECKING:
    from arena.devtools.person import Person
    from arena.packages.version import BotVersion
    from engine.referee.live_match import LiveMatch

T = TypeVar("T")


def match(
    board: options.BoardName,
    bots: Annotated[
        list[str],
        Argument(
            metavar="BOT", help="One for each seat or side. The last one fills the other seats."
        ),
    ],
    seed: options.Seed = None,
    trace: Annotated[bool, Option("--trace", help="Print each message as a line of JSON.")] = False,
    web: Annotated[bool, Option("--web", help="Play the human seats in a browser.")] = False,
    param: options.Params = None,
    env: options.Variables = None,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    clock: options.Clock = None,
    adjudicate: options.Adjudicate = None,
    openings: options.Openings = None,
    maps: options.Maps = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="The results folder that holds NAME@previous.")
    ] = options.RESULTS,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Play one match, with no Ray, and show it with the bots' own output and notes.

    A BOT may also be `human`, to play yourself, or `external`, for a bot that you start by hand.
    With --server, your team's bot plays an unrated match there against the one BOT.

    Example: arena match GAME my_bot.py random --seed 7
    """
    if server is not None:
        from arena.cli import remote

        if web:
            raise BadInput("--web can't be used with --server. Sign in to the site to play there.")
        remote.refuse_flags(seed=seed, trace=trace or None, param=param, env=env)
        remote.refuse_flags(sandbox=sandbox, fetch=fetch)
        remote.refuse_flags(move_time=move_time, time_bank=time_bank, start_time=start_time)
        remote.refuse_flags(clock=clock, adjudicate=adjudicate, openings=openings, maps=maps)
        remote.match(server, ca, board, bots)
        return
    if web and "human" not in bots:
        raise BadInput(f"--web needs a human seat, as in: arena match {board} human random --web")
    import asyncio
    import secrets

    from arena.config.settings import RunSettings
    from arena.config.tournament import BotEntry
    from arena.devtools.human import Terminal
    from arena.devtools.single_match import Commentary, ManualPlayer, play_match
    from arena.packages.origin import hosting_for
    from arena.programs.games import open_boards
    from arena.store.versions import open_resolver
    from arena.tournament.entrants import pack_entries
    from arena.worker.match_runner import open_runner
    from engine.chance import deal_from_seed

    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    terms = {"clock": clock, "adjudicate": adjudicate, "openings": openings, "maps": maps}
    settings = options.settings_from_flags(
        RunSettings, None, hosting={"sandbox": sandbox, "fetch": fetch}, **limits, **terms
    )
    (playing,) = open_boards([board], settings.hosting)
    worker_settings = replace(settings.outside_results([playing]), notes=True)
    seed = str(secrets.randbelow(10**9)) if seed is None else seed
    by_seat = _seat(playing, bots)
    with open_resolver(out) as resolver:
        given = [bot for bot in dict.fromkeys(bots) if bot not in list(ManualPlayer)]
        packed = pack_entries(resolver, [BotEntry(bot=bot) for bot in given], None)
        packed = resolver.with_params(packed, param or [], env or [])
        hosting = hosting_for(packed, worker_settings.hosting)
        worker_settings = replace(worker_settings, hosting=hosting)
        packages = dict(zip(given, packed, strict=True))
        for package in packages.values():
            if reason := package.unfit(playing.name):
                raise BadInput(reason)
        seated = [packages[bot] if bot in packages else ManualPlayer(bot) for bot in by_seat]
        names = _labels(by_seat, packages)
        humans = [seat for seat, who in enumerate(seated) if who is ManualPlayer.HUMAN]
        # With --trace, standard output is nothing but JSON.
        tell, commentary = info if trace else show, Commentary()

        def watch(live_match: "LiveMatch") -> None:
            if not humans and (news := commentary.news(live_match)):
                tell("\n".join(news))

        async def play(person: "Person | None") -> "LiveMatch":
            async with open_runner(worker_settings, resolver.archives.path, echo=True) as runner:
                tracer = partial(_trace, playing) if trace else None
                deal = deal_from_seed(seed)
                return await play_match(runner, playing, deal, seated, names, person, watch, tracer)

        if web:
            from arena.devtools.browser.local import play_in_browser

            live_match = asyncio.run(play_in_browser(playing, humans, names, play))
        else:
            live_match = asyncio.run(play(Terminal(playing, humans) if humans else None))
    watch(live_match)
    for seat, who in enumerate(seated):
        if who is ManualPlayer.EXTERNAL and not (
            live_match.seat_states[seat].answered or live_match.faults
        ):
            info(f"Seat {seat} had nothing to decide, so its stream ended with no message.")
    tell("\n".join(_ending(live_match, names, seed)))


def _labels(typed: Sequence[str], packages: Mapping[str, "BotVersion"]) -> list[str]:
    """The name of each seat's bot. Versions that share a name are called what the user typed."""
    sharing = Counter(name for name, _ in {(bot.name, bot.version) for bot in packages.values()})
    names = {given: bot.name for given, bot in packages.items() if sharing[bot.name] == 1}
    return [names.get(given, given) for given in typed]


def _seat(board: Board, bots: Sequence[T]) -> list[T]:
    """The bot in each seat. `bots` has one for each seat or slot, and the last one repeats."""
    if len(bots) == board.seats:
        return list(bots)
    if len(bots) > len(board.slots):
        has_teams = len(board.slots) < board.seats
        sides = f", or for each of its {len(board.slots)} sides" if has_teams else ""
        raise BadInput(
            f"Give {board} a bot for each of its {board.seats} seats{sides}, not {len(bots)}."
        )
    slots = {seat: number for number, slot in enumerate(board.slots) for seat in slot}
    return [bots[min(slots[seat], len(bots) - 1)] for seat in range(board.seats)]


def _ending(live_match: "LiveMatch", names: Sequence[str], seed: str) -> list[str]:
    from arena.report.text.faults import log_tail
    from arena.report.text.transcript import describe_forfeit, describe_start
    from engine.replay import Replay
    from engine.transcript import describe_ending, describe_outcome

    def forfeit(fault: Fault) -> list[str]:
        # The bot's log is shown again, because the match's events have scrolled it away.
        what = describe_forfeit(names[fault.seat], fault, replay)
        return [what, *log_tail(fault.log, lines=4)]

    state = live_match.match.state
    replay = Replay(state.board, live_match.deal, live_match.match.choices)
    return [
        *describe_ending(live_match.match),
        "",
        f"{state.board}{describe_start(state.board.start)}, with --seed {seed}",
        *(f"  seat {seat}: {name} ({state.role(seat)})" for seat, name in enumerate(names)),
        *(line for fault in live_match.faults for line in forfeit(fault)),
        describe_outcome(live_match.outcome),
    ]


def _trace(board: Board, seat: int, message: Any) -> None:
    """Prints a message as JSON, with the game's own messages inside it decoded."""
    from google.protobuf.json_format import Error
    from google.protobuf.message import DecodeError

    from arena.report.queries.decisions import message_as_json as as_dict
    from copsarena.v1.referee_pb2 import RefereeMessage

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
    for index, answer in enumerate(() if is_ours else message.answers.answers):
        if answer.HasField("action"):
            with suppress(DecodeError, ValueError, Error):  # What can't be read stays in base64.
                action = as_dict(board.game.decode("Action", answer.action))
                fields["answers"]["answers"][index]["action"] = action
    sender = "referee" if is_ours else "bot"
    print(json.dumps({"seat": seat, "from": sender, "message": fields}), flush=True)
