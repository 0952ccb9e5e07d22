"""The command `arena faults`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import format_command, show
from engine.errors import unknown_name_error
from engine.faults import FaultKind

if TYPE_CHECKING:
    from arena.store.reader import ResultsReader
    from arena.store.records import Exclusion

_VERBS = {
    FaultKind.CRASH: "crashed",
    FaultKind.TIMEOUT: "timed out",
    FaultKind.ILLEGAL: "answered illegally",
    FaultKind.PROTOCOL: "broke the protocol",
    FaultKind.MEMORY: "went over a limit",
    FaultKind.UNAVAILABLE: "said that it is unavailable",
}


def faults(
    folder: options.Folder = options.RESULTS,
    bot: Annotated[
        str | None, Option(metavar="NAME", help="Only this bot's newest version, or NAME@VERSION.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=0, help="How many to show in full.")] = 10,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Show why bots forfeited matches, or were left out.

    Example: arena faults results --bot alice
    """
    if server is not None:
        from arena.cli import remote

        remote.faults(server, ca, bot, limit)
        return
    from arena.report.text.faults import (
        count_faults,
        diverse_sample,
        explain_exclusion,
        explain_fault,
    )
    from arena.store.game_faults import describe_all
    from arena.store.reader import read

    with read(folder) as store:
        keys = _keys(store, bot)
        found = [stored for stored in store.faults() if stored.bot in keys]
        parts = [
            f"{explain_exclusion(exclusion)}\n  Look into it with: {_check(store, exclusion)}"
            for exclusion in store.exclusions()
            if exclusion.bot in keys
        ]
        if bot is None and (game_faults := store.game_faults()):
            parts.append(describe_all(folder, game_faults))
        if found:
            parts.append(count_faults(found))
        for stored in islice(diverse_sample(found), limit):
            again = format_command(
                "replay", folder, "--match", stored.match, "--ask", stored.fault.seat
            )
            parts.append(f"{explain_fault(store, stored)}\n  Ask it again: {again}")
    if len(found) > limit:
        parts.append(f"{len(found) - limit:,} more. Show them with --limit {len(found)}.")
    show("\n\n".join(parts) or "No faults.")


def _check(store: "ResultsReader", exclusion: "Exclusion") -> str:
    path = store.versions()[exclusion.bot].package.source or "PATH_OF_THE_BOT"
    game, colon, options = exclusion.board.partition(":")
    game = "FOLDER_OF_THE_GAME" if game in store.programs() else game
    return format_command("check", "--game", game + colon + options, path)


def _keys(store: "ResultsReader", bot: str | None) -> set[str]:
    versions = store.versions()
    if bot in versions:
        return {bot}
    shown = {key: version.package.name for key, version in versions.items() if version.shown}
    if bot is not None and bot not in shown.values():
        raise unknown_name_error("bot", bot, set(shown.values()))
    return {key for key, name in shown.items() if bot in (None, name)}


def summarise_faults(store: "ResultsReader") -> Iterator[str]:
    """Yields a line for each bot that has faulted, with the command that shows the faults."""
    versions = store.versions()
    counts: defaultdict[str, dict[FaultKind, int]] = defaultdict(dict)
    for key, kind, matches in store.count_faults():
        if versions[key].shown:
            counts[key][kind] = matches
    for key, kinds in counts.items():
        played = sum(store.count(lineup) for lineup in store.lineups() if key in lineup.members)
        what = " and ".join(f"{_VERBS[kind]} in {matches:,}" for kind, matches in kinds.items())
        name = versions[key].package.name
        see = format_command("faults", store.folder, "--bot", name)
        yield f"{name} {what} of {played:,} matches. See them with: {see}"
