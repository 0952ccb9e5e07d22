"""The `arena` command. Each command imports what is heavy only when it runs."""

import io
import logging
import os
import re
import signal
import sys
import threading

import typer

from arena.cli import (
    bracket,
    check,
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
    submit,
    team,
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
    rate.rate,
    serve.serve,
    final.final,
    final.standings,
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
app.add_typer(team.app, name="team", short_help="Add, list and manage a competition's teams.")


def _show_version(wanted: bool) -> None:
    if wanted:
        from arena.release import release

        print(f"cops-arena {release()}")
        raise typer.Exit


def _stop_with_stdin(wanted: bool) -> None:
    """Ties this process to a parent that holds a pipe to it, however that parent ends."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if wanted:
        threading.Thread(target=wait, daemon=True).start()


@app.callback()
def _arena(
    version: bool = typer.Option(
        False, "--version", is_eager=True, callback=_show_version, help="Show the release."
    ),
    stop_with_stdin: bool = typer.Option(
        False, "--stop-with-stdin", callback=_stop_with_stdin, hidden=True
    ),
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
    logging.getLogger("arena").handlers = [ConsoleHandler()]
    logging.getLogger("arena").setLevel(logging.INFO)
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
