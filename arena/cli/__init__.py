"""The `arena` command. Each command imports what is heavy only when it runs."""

import io
import logging
import os
import re
import signal
import sys
from typing import Annotated

import typer

from arena.cli import (
    announce,
    bracket,
    check,
    cluster,
    doctor,
    duel,
    faults,
    final,
    games,
    grades,
    match,
    matches,
    new,
    rate,
    replay,
    report,
    results,
    run,
    serve,
    staff,
    submit,
    team,
    tune,
    verify,
)
from arena.cli.console import ConsoleHandler, fail
from engine.catalog import game_ids
from engine.errors import ArenaError, BadInput
from engine.game_faults import GameError
from engine.referee.process import HostError

app = typer.Typer(
    name="arena",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _with_a_real_game(text: str | None) -> str:
    """Puts a game's id in place of GAME, so that the example works as it is printed."""
    return re.sub(r"(?<=Example: )(.*) GAME\b", rf"\1 {game_ids(outside=False)[0]}", text or "")


def _summary(text: str | None) -> str:
    return re.split(r"(?<=\.)\s", text or "")[0]


for command in (
    run.run,
    results.leaderboard,
    results.export,
    bracket.bracket,
    report.report,
    matches.matches,
    replay.replay,
    faults.faults,
    verify.verify,
    games.games,
    new.new,
    check.check,
    match.match,
    duel.duel,
    tune.tune,
    rate.rate,
    doctor.doctor,
    serve.serve,
    final.final,
    final.standings,
    final.publish,
    announce.announce,
    grades.grades,
    grades.log,
    grades.backup,
    submit.submit,
    submit.connect,
    submit.status,
):
    app.command(help=_with_a_real_game(command.__doc__), short_help=_summary(command.__doc__))(
        command
    )
app.add_typer(cluster.app, name="cluster", short_help="Make several machines into a cluster.")
app.add_typer(staff.app, name="staff", short_help="Choose who may use a competition's staff page.")
app.add_typer(team.app, name="team", short_help="Add, list and manage a competition's teams.")


def _show_version(wanted: bool) -> None:
    if wanted:
        from arena.release import release

        print(f"cops-arena {release()}")
        raise typer.Exit


def _trust_games(folders: list[str] | None) -> None:
    for folder in folders or ():
        from arena.programs.games import adopt

        adopt(os.path.join(".", folder))


@app.callback()
def _arena(
    version: bool = typer.Option(
        False, "--version", is_eager=True, callback=_show_version, help="Show the release."
    ),
    trust_game: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FOLDER",
            callback=_trust_games,
            help="Replay this game's matches from its folder, with no sandbox.",
        ),
    ] = None,
) -> None:
    """A tournament arena for game-playing bots.

    Example: arena run --bot my_bot.py
    """


def main() -> None:
    # Otherwise gRPC logs the end of each bot, and delays every start of a process.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        # A file or a pipe gets UTF-8, whatever the locale.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    for logger in map(logging.getLogger, ("arena", "leaderboards")):
        logger.handlers = [ConsoleHandler()]
        logger.setLevel(logging.INFO)
    try:
        app(prog_name="arena")
    except BadInput as error:
        fail(str(error), 2)
    except GameError as error:
        from arena.store.game_faults import save_and_describe

        fail(save_and_describe(error.fault), 1)
    except (ArenaError, HostError) as error:
        fail(str(error), 1)
    except OSError as error:
        where = f' ("{error.filename}")' if error.filename else ""
        fail(f"{error.strerror or error}{where}. Fix that, and run the same command again.", 1)
    except Exception as error:
        if os.environ.get("ARENA_DEBUG"):
            raise
        fail(f"A bug in arena or in a game: {error!r}. Set ARENA_DEBUG=1 for its traceback.", 1)
    finally:
        if programs := sys.modules.get("arena.programs.games"):  # It is slow to import.
            programs.close_games()
