"""Writes the teams' code to folders, for a person to read or for a similarity checker."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import UTC
from pathlib import Path

from arena.competition.intake.kept import archive_of
from arena.competition.intake.same_code import SameCode
from arena.competition.ledger import Ledger
from arena.competition.new_folder import new_folder
from arena.competition.registry import submissions
from arena.competition.registry.records import Submission
from arena.competition.rules.roster import distinct
from arena.competition.rules.rounds import Round
from arena.config.units import format_moment
from arena.packages.origin import unpack_submission
from leaderboards.output.escape import csv_cell

INDEX = "submissions.csv"
_HEADINGS = "team,number,round,received,state,version,counts,same code as,folder"
_NOT_IN_A_FILE_NAME = re.compile(
    r'[/\\<>:"|?*]|^[.-]|\.$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)
"""What Linux, macOS or Windows would refuse, hide or take for a flag."""


def export_submissions(
    ledger: Ledger,
    round: Round,
    target: Path,
    copies: Iterable[SameCode],
    *,
    history: bool,
) -> int:
    """Writes a folder for each team that has submitted, and returns how many there are.

    It holds the team's entry in the round, or else the last thing that the team sent for it.
    With `history`, it holds a folder for each submission instead.
    """
    registry = ledger.registry
    sent = submissions.of_all_teams(registry)
    counted = {team: entry.number for team, entry in ledger.receipts(round).items()}
    kept = (each for each in sent if each.round <= round.number and archive_of(registry, each))
    chosen = {each.package.name: each.number for each in kept} | counted
    folders = _folder_names(list(ledger.teams))
    senders = {each.package.files: same.teams for same in copies for each in same.submissions}
    rows, written = [], set()
    with new_folder(target) as draft:
        for each in sorted(sent, key=lambda each: (each.package.name, each.number)):
            team, place = each.package.name, ""
            archive = archive_of(registry, each)
            if archive and (history or chosen.get(team) == each.number):
                place = (
                    f"{folders[team]}/{each.number:03}-{each.state}" if history else folders[team]
                )
                unpack_submission(archive, draft / place)
                written.add(team)
            if history:
                _write_report(draft / folders[team], each)
            received = format_moment(each.received, UTC)
            counts = str(counted.get(team) == each.number).lower()
            others = "; ".join(name for name in senders.get(each.package.files, ()) if name != team)
            what = each.number, each.round, received, each.state, each.package.version, counts
            rows.append([csv_cell(team), *what, csv_cell(others), csv_cell(place)])
        with (draft / INDEX).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([_HEADINGS.split(","), *rows])
    return len(written)


def _folder_names(teams: Sequence[str]) -> dict[str, str]:
    """A team whose name can be a folder's has the first right to that name."""
    safe = {team: _NOT_IN_A_FILE_NAME.sub("_", team) for team in teams}
    ordered = sorted(teams, key=lambda team: safe[team] != team)
    return dict(zip(ordered, distinct([INDEX, *map(safe.__getitem__, ordered)])[1:], strict=True))


def _write_report(folder: Path, submission: Submission) -> None:
    folder.mkdir(exist_ok=True)
    text = "\n\n".join(filter(None, [submission.report, submission.build_log]))
    (folder / f"{submission.number:03}-check.txt").write_text(f"{text}\n", "utf-8")
