"""Writes the files and sites that follow from the registry. It can be run again after any crash."""

import logging
import shutil
import tarfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from filelock import FileLock

from arena.competition.finals import folders
from arena.competition.finals.bracket import bracket_folder, is_out_of_date
from arena.competition.finals.scoreboard import Scoreboard
from arena.competition.finals.standings_text import as_csv
from arena.competition.ledger import Ledger
from arena.competition.new_folder import new_folder
from arena.competition.registry import log
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.registry.served_file import served_competition
from arena.competition.rules.rounds import Round
from arena.config.layout import ARCHIVES, OVERALL, OVERALL_PAGE, PUBLISH_LOCK, SITE
from arena.packages.archive import ArchiveStore
from arena.report.site.bracket_site import BRACKET_PAGE, BracketSite, way_back
from arena.report.site.final_standings import SHEET, save_standings
from arena.report.site.results_site import write_site
from arena.report.site.writer import write_atomically
from arena.store.draws import mark_out_of_date
from arena.store.public import write_public_copy
from arena.store.reader import read, read_if_any
from arena.store.renaming import has_any, rename_bots
from arena.store.writer import FolderIsBusy, write
from leaderboards.rating.standings import Standings
from leaderboards.site import paths
from leaderboards.site.pages import lone_standings

logger = logging.getLogger(__name__)


def publish(registry: Registry) -> None:
    """Writes again whatever does not agree with the scoreboard."""
    if registry.get_metadata(MetadataKey.FILE) is None:
        return
    with FileLock(registry.folder / PUBLISH_LOCK):
        logged, ledger = log.length(registry), Ledger.of(registry, served_competition(registry))
        scoreboard = Scoreboard(ledger, stores_points=True)
        out = ledger.unrated_bots
        if ledger.renamed_bots:
            _rename_bots(ledger)
        for round in ledger.rounds:
            for ladder in (*round.old_ladders, round.folder):
                _leave_out(ladder, out)
            _publish_round(scoreboard, round, out)
        if ledger.has_named_rounds:
            _write_overall(registry.folder, scoreboard)
        if registry.get_metadata(MetadataKey.PUBLISHED) != logged:
            registry.set_metadata(MetadataKey.PUBLISHED, logged)


def was_interrupted(registry: Registry) -> bool:
    """Whether the organiser has done something that the published files may not show yet."""
    return registry.get_metadata(MetadataKey.PUBLISHED) not in (None, log.length(registry))


@contextmanager
def hiding_bracket(ledger: Ledger) -> Iterator[None]:
    """Removes the bracket's pages before stages are hidden, so that a crash leaves none public."""
    with FileLock(ledger.registry.folder / PUBLISH_LOCK):
        site = ledger.rounds[-1].final_folder / SITE
        shutil.rmtree((site / BRACKET_PAGE).parent, ignore_errors=True)
        yield


def write_final(folder: Path, standings: Standings) -> None:
    """Writes the standings and the site of an attempt into its results folder."""

    def write_all() -> None:
        with write(folder) as store:
            store.show(f"{each.team}@{each.version}" for each in standings.placings)
        save_standings(folder, standings, as_csv(standings))
        with read(folder) as results:
            write_site(results, folder / SITE)

    has_bracket = (folder / SITE / BRACKET_PAGE).exists()
    files = [(folder / name).exists() for name in (SHEET, f"{SITE}/{paths.INDEX}")]
    _unless_written(folder / ".published", repr([standings, has_bracket]), write_all, all(files))


def copy_for_the_public(scoreboard: Scoreboard, round: Round, target: Path) -> None:
    """Copies a published final, without the teams' code and logs or the organiser's paths."""
    final = scoreboard.ledger.final(round)
    assert final is not None
    source = folders.attempt_folder(round, final.real)
    with new_folder(target) as draft:
        counting = {attempt.id for attempt in scoreboard.ledger.counting(round).values()}
        lates = (folders.attempt_folder(round, each) for each in final.late if each.id in counting)
        copies = {draft: source} | {draft / f"more-{n}": late for n, late in enumerate(lates, 1)}
        for copy, original in copies.items():
            write_public_copy(original, copy)
        _copy_programs(scoreboard.ledger, source, copies)
        shutil.copytree(source / SITE, draft / SITE)
        standings = scoreboard.standings(round)
        save_standings(draft, standings, as_csv(standings))
        if scoreboard.ledger.has_named_rounds:
            _write_overall(draft / "overall", scoreboard)
        draft.chmod(0o755)


def _copy_programs(ledger: Ledger, final: Path, copies: Collection[Path]) -> None:
    """Adds the games that are programs, since a match can't be verified without its game."""
    with read(final) as store:
        for game in store.programs().values():
            if secret := _secret_in(ledger, store.archives.path(game)):
                logger.warning(
                    f"The files of the game {game.name} are left out, because {secret}. Those who "
                    "have its folder can verify the final with: arena --trust-game FOLDER verify"
                )
                continue
            for copy in copies:
                archives = ArchiveStore(copy / ARCHIVES)
                archives.copy_from(store.archives, game)
                archives.path(game).chmod(0o644)


def _secret_in(ledger: Ledger, game: Path) -> str | None:
    """A game's archive has its whole folder, with whatever else the organiser keeps there."""
    served, _ = ledger.registry.get_metadata(MetadataKey.FILE)
    with tarfile.open(game) as tar:
        if Path(served).name in (Path(name).name for name in tar.getnames()):
            return f"they include {Path(served).name}, and perhaps other private files"
    if to_come := [round for round in ledger.rounds if ledger.final(round) is None]:
        return f"they may hold secrets of the final of {to_come[0]}, which is still to be played"
    return None


def _publish_round(scoreboard: Scoreboard, round: Round, out: Collection[str]) -> None:
    ledger, final = scoreboard.ledger, scoreboard.ledger.final(round)
    folders.clear_link(round, final.real if final else None)
    if final is None:
        return
    for attempt in (final.real, *final.late):
        _leave_out(folders.attempt_folder(round, attempt), {*out, *attempt.left_out})
    folder, standings = folders.attempt_folder(round, final.real), scoreboard.standings(round)
    write_final(folder, standings)
    if round is ledger.rounds[-1]:
        _write_bracket(ledger, folder, out)
        write_final(folder, standings)  # Its pages link to a bracket that is new.
    folders.link(round, final.real)


def _rename_bots(ledger: Ledger) -> None:
    results = [bracket_folder(ledger.rounds[-1])]
    for round in ledger.rounds:
        attempts = (folders.attempt_folder(round, each) for each in ledger.attempts(round))
        results += [*round.old_ladders, round.folder, *attempts]
    for folder in results:
        with read_if_any(folder) as store:
            if store is None or not has_any(store, ledger.renamed_bots):
                continue
        # A ladder that is being played does this itself.
        with suppress(FolderIsBusy), write(folder) as writer:
            rename_bots(writer, ledger.renamed_bots)


def _leave_out(folder: Path, names: Collection[str]) -> None:
    """Takes these bots' matches out of the folder's ratings, and puts all the others' back."""
    with read_if_any(folder) as store:
        present = {bot.package.name for bot in store.versions(names).values()} if store else None
        if store is None or present == store.disqualified():
            return
    # A ladder that is being played does this itself.
    with suppress(FolderIsBusy), write(folder) as writer:
        writer.disqualify(names)


def _write_bracket(ledger: Ledger, final: Path, out: Collection[str]) -> None:
    """Writes what has been revealed into the final's site."""
    folder, site = bracket_folder(ledger.rounds[-1]), final / SITE
    _leave_out(folder, out)
    with suppress(FolderIsBusy):
        mark_out_of_date(folder, is_out_of_date(ledger))
    with read_if_any(folder) as store:
        if store:
            brackets = BracketSite(store, ledger.rounds[-1].config.title, way_back("The final"))
            content, exists = repr(brackets.page(paths.INDEX)), (site / BRACKET_PAGE).exists()
            _unless_written(final / ".bracket", content, lambda: brackets.write(site), exists)


def _write_overall(folder: Path, scoreboard: Scoreboard) -> None:
    if overall := scoreboard.overall():
        finals = [standings for _, standings in scoreboard.finals()]
        write_atomically(folder / OVERALL, f"{as_csv(overall)}\n".encode())
        write_atomically(folder / OVERALL_PAGE, lone_standings(overall, finals))
    else:  # Competition format 4 published rehearsals here.
        for name in (OVERALL, OVERALL_PAGE):
            (folder / name).unlink(missing_ok=True)


def _unless_written(stamp: Path, content: str, write_all: Callable[[], None], exists: bool) -> None:
    """The stamp is there only while the files are complete, and says what they were made from."""
    digest = blake2b(content.encode()).hexdigest().encode()
    if not (exists and stamp.exists() and stamp.read_bytes() == digest):
        stamp.unlink(missing_ok=True)
        write_all()
        stamp.write_bytes(digest)
