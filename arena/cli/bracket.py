"""The command `arena bracket`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import format_command, info
from arena.config.layout import REGISTRY, SITE
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.competition.registry import Registry
    from arena.competition.rounds import Round
    from arena.competition.scoreboard import Scoreboard
    from arena.store.draws import Draw
    from leaderboards.bracket import Bracket


class BracketFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def bracket(
    source: Annotated[
        Path, Argument(metavar="[DIR|FILE.toml]", help="A results folder, or a competition file.")
    ] = options.RESULTS,
    game: options.OnlyBoard = None,
    reveal: Annotated[
        str | None,
        Option(metavar="next|all|N", help="Make the next stage public, or all, or the first N."),
    ] = None,
    peek: Annotated[
        bool, Option("--peek", help="Print the hidden stages too. They stay hidden.")
    ] = False,
    format: Annotated[BracketFormat, Option(case_sensitive=False)] = BracketFormat.TABLE,
    play: Annotated[
        bool, Option("--play", help="Play or resume a competition's bracket first.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="With --play, draw it again.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The competition's folder, if not the file's.")
    ] = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Print a knockout or a Swiss tournament, or reveal its next stage.

    It prints only what is public. Revealing a stage also writes the site again.

    Example: arena bracket results --reveal next
    """
    from arena.report.bracket_text import bracket_text, brackets_json

    if not play and (fresh or workers or ray_address):
        raise BadInput("--fresh, --workers and --ray-address only work with --play.")
    file = source if source.suffix.lower() == ".toml" else None
    if file or ((out or source) / REGISTRY).exists():
        scoreboard, registry = _open_competition(file, out or (None if file else source))
        if play:
            _play(scoreboard, registry, fresh, workers=workers, ray_address=ray_address)
        brackets = _of_competition(scoreboard.rounds[-1], registry, game, reveal, peek)
    elif play:
        raise BadInput("--play is for a competition. For other bots: arena run --schedule knockout")
    else:
        brackets = _of_tournament(out or source, game, reveal, peek)
    if format is BracketFormat.JSON:
        print(brackets_json(brackets), flush=True)
    else:
        print("\n\n".join(map(bracket_text, brackets)), flush=True)
    if any(bracket.is_hidden for bracket in brackets):
        where = [source, "--out", out] if out else [source]
        info(f"Reveal the next stage with: {format_command('bracket', *where, '--reveal', 'next')}")


def _of_tournament(
    folder: Path, game: str | None, stages: str | None, peek: bool
) -> list["Bracket"]:
    from arena.report.site import write_site
    from arena.schedules.bracket import read_bracket
    from arena.store.reader import read

    draws = _draws(folder, game, stages, format_command("run", "--schedule", "knockout"))
    with read(folder) as store:
        if stages is not None:
            info(f"The site: {write_site(store, folder / SITE).resolve().as_uri()}")
        return [read_bracket(store, draw, with_hidden=peek) for draw in draws]


def _draws(folder: Path, game: str | None, stages: str | None, play: str) -> list["Draw"]:
    """Returns the folder's draws, after revealing these stages. `play` is the command for one."""
    from arena.store.draws import read_draws
    from arena.store.reader import read_if_any
    from arena.store.writer import write
    from arena.tournament.reveal import reveal

    with read_if_any(folder) as store:
        board = store.board_named(game) if store and game else None
        draws = [draw for draw in read_draws(store) if board in (None, draw.board)] if store else []
    if not draws:
        of_board = f" of {board}" if board else ""
        raise BadInput(f'There is no bracket{of_board} in "{folder}". Play one with: {play}')
    if stages is None:
        return draws
    with write(folder) as writer:
        return reveal(writer, draws, stages)


def _open_competition(file: Path | None, out: Path | None) -> tuple["Scoreboard", "Registry"]:
    from arena.competition.scoreboard import Scoreboard
    from arena.competition.served_file import find_competition

    config, registry = find_competition(file, out)
    return Scoreboard(registry, config), registry


def _play(scoreboard: "Scoreboard", registry: "Registry", fresh: bool, **flags: object) -> None:
    from dataclasses import replace

    from arena.cli.playing import format_throughput, showing_progress
    from arena.competition import log
    from arena.competition.bracket import prepare_bracket, publish_bracket
    from arena.config.settings import RunSettings
    from arena.store.settings import SettingsMismatch
    from arena.tournament.play import play_tournament

    plan = prepare_bracket(scoreboard, registry)
    given = options.settings_from_flags(RunSettings, None, **flags).model_dump(include={*flags})
    config = plan.config.model_copy(update={key: value for key, value in given.items() if value})
    try:
        with showing_progress() as progress:
            outcome = play_tournament(replace(plan, config=config), progress, fresh=fresh)
    except SettingsMismatch as error:
        raise BadInput(f"{error} To draw it again, use: arena bracket --play --fresh") from None
    info(format_throughput(outcome.stats))
    log.record(registry, f"Played the bracket{' with a new draw' * fresh}.")
    publish_bracket(registry, scoreboard.rounds[-1], force=True)
    if outcome.game_error:
        raise outcome.game_error


def _of_competition(
    last: "Round", registry: "Registry", game: str | None, stages: str | None, peek: bool
) -> list["Bracket"]:
    from arena.competition import log
    from arena.competition.bracket import bracket_folder, disqualified_teams, publish_bracket
    from arena.report.bracket_site import BRACKET_PAGE
    from arena.schedules.bracket import read_bracket
    from arena.store.reader import read

    folder = bracket_folder(last)
    draws = _draws(folder, game, stages, format_command("bracket", registry.folder, "--play"))
    if stages is not None:
        for draw in draws:
            public = "all" if draw.revealed is None else draw.revealed
            log.record(registry, f"Set the bracket's revealed stages to {public}.")
        publish_bracket(registry, last)
        info(f"The site: {(last.final_folder / SITE / BRACKET_PAGE).resolve().as_uri()}")
    with read(folder) as store:
        out = disqualified_teams(registry)
        return [read_bracket(store, draw, with_hidden=peek, disqualified=out) for draw in draws]
