"""The command `arena bracket`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import format_command, info
from arena.cli.organiser import open_organiser, with_workers
from arena.config.layout import REGISTRY, SITE
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.competition.organiser import Organiser
    from arena.store.draws import Draw
    from leaderboards.rating.bracket import Bracket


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
    from arena.report.text.bracket_text import bracket_text, brackets_json

    if not play and (fresh or workers or ray_address):
        raise BadInput("--fresh, --workers and --ray-address only work with --play.")
    file = source if source.suffix.lower() == ".toml" else None
    if file or ((out or source) / REGISTRY).exists():
        from arena.competition.finals.bracket import needs_new_draw

        only_reads = not play and reveal is None
        organiser = open_organiser(file, out or (None if file else source), only_reads=only_reads)
        if play:
            _play(with_workers(organiser, workers, ray_address), fresh)
        brackets = _of_competition(organiser, game, reveal, peek)
        is_drawn_again = needs_new_draw(organiser.ledger())
    elif play:
        raise BadInput("--play is for a competition. For other bots: arena run --schedule knockout")
    else:
        brackets, is_drawn_again = _of_tournament(out or source, game, reveal, peek), False
    if format is BracketFormat.JSON:
        print(brackets_json(brackets), flush=True)
    else:
        print("\n\n".join(map(bracket_text, brackets)), flush=True)
    where = [source, "--out", out] if out else [source]
    if is_drawn_again:
        command = format_command("bracket", *where, "--play")
        info(f"None of it is public, so the service draws it again. With no service: {command}")
    elif any(bracket.is_hidden for bracket in brackets):
        info(f"Reveal the next stage with: {format_command('bracket', *where, '--reveal', 'next')}")


def _of_tournament(
    folder: Path, game: str | None, stages: str | None, peek: bool
) -> list["Bracket"]:
    from arena.report.site.results_site import write_site
    from arena.schedules.bracket import read_bracket
    from arena.store.reader import read
    from arena.store.writer import write
    from arena.tournament.reveal import reveal

    play = format_command("run", "--schedule", "knockout")
    draws = _draws(folder, game, play)
    if stages is not None:
        with write(folder) as writer:
            draws = reveal(writer, draws, stages)
    with read(folder) as store:
        if stages is not None:
            info(f"The site: {write_site(store, folder / SITE).resolve().as_uri()}")
        return [read_bracket(store, draw, with_hidden=peek) for draw in draws]


def _draws(folder: Path, game: str | None, play: str) -> list["Draw"]:
    """Returns the folder's draws. `play` is the command that makes one."""
    from arena.store.draws import read_draws
    from arena.store.reader import read_if_any

    with read_if_any(folder) as store:
        board = store.board_named(game) if store and game else None
        draws = [draw for draw in read_draws(store) if board in (None, draw.board)] if store else []
    if not draws:
        of_board = f" of {board}" if board else ""
        raise BadInput(f'There is no bracket{of_board} in "{folder}". Play one with: {play}')
    return draws


def _play(organiser: "Organiser", fresh: bool) -> None:
    from arena.cli.playing import format_throughput, showing_progress

    with showing_progress() as progress:
        outcome = organiser.play_bracket(progress, fresh=fresh)
    info(format_throughput(outcome.stats))
    if outcome.game_error:
        raise outcome.game_error


def _of_competition(
    organiser: "Organiser", game: str | None, stages: str | None, peek: bool
) -> list["Bracket"]:
    from arena.competition.finals.bracket import bracket_folder, is_out_of_date
    from arena.report.site.bracket_site import BRACKET_PAGE
    from arena.schedules.bracket import read_bracket
    from arena.store.reader import read

    ledger = organiser.ledger()
    last, play = ledger.rounds[-1], format_command("bracket", organiser.registry.folder, "--play")
    folder = bracket_folder(last)
    if stages is not None:
        organiser.reveal(_draws(folder, game, play), stages)
        info(f"The site: {(last.final_folder / SITE / BRACKET_PAGE).absolute().as_uri()}")
    draws = _draws(folder, game, play)
    with read(folder) as store:
        brackets = [read_bracket(store, draw, with_hidden=peek) for draw in draws]
    return [replace(each, is_out_of_date=is_out_of_date(ledger)) for each in brackets]
