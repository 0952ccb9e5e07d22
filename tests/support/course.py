"""A course that is set up as `arena serve` would, with no service. Its finals are real."""

import csv
import io
import shutil
from datetime import UTC, datetime, timedelta

from arena.competition.finals.folders import attempt_folder
from arena.competition.ladder import setup
from arena.competition.ledger import Ledger
from arena.competition.organiser import Organiser
from arena.competition.registry import finals
from arena.competition.registry.records import Attempt, FinalKind
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.registry.served_file import read_file, save_copy
from arena.competition.rules.finals import final_terms
from arena.packages.archive import ArchiveStore
from arena.store.reader import read
from arena.store.versions import open_resolver
from arena.store.writer import write
from tests.support.command import arena
from tests.support.competition import RANDOM
from tests.support.reports import fill, package
from tests.support.submissions import send

FIRST, SECOND = datetime(2020, 3, 1, 18, tzinfo=UTC), datetime(2020, 4, 1, 18, tzinfo=UTC)
TOP = 'out = "course"\ngames = ["abcs"]\nworkers = 1\nhosting.sandbox = false\nfinal.matches = 8\n'
FILE = f"""{TOP}
final.baselines = ["random"]
late = {{ period = "3d", penalty = 10 }}
rounds = [
    {{ name = "One", deadline = {FIRST.isoformat()}, weight = 0.4 }},
    {{ name = "Two", deadline = {SECOND.isoformat()}, weight = 0.6 }},
]
"""
ONE_ROUND = f"{TOP}deadline = {FIRST.isoformat()}\n"
ROSTER = (
    "ID,e-mail,Team\n007,a@x.test,owls\n008,b@x.test,larks\n009,c@x.test,owls\n010,=1+1,rooks\n"
)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def fill_final(registry, config, number=1):
    """Stores a final of random play with no process, for tests that are not about finals."""
    ledger = Ledger.of(registry, config)
    round = ledger.rounds[number - 1]
    terms, entries = final_terms(round), ledger.entries(round)
    attempt = finals.begin(
        registry, Attempt(round=number, kind=FinalKind.REAL, terms=terms, entries=entries)
    )
    house_bots = registry.get_metadata(MetadataKey.HOUSE_BOTS)
    bots = [*ledger.entrants(round).values(), *map(package, house_bots)]
    folder = fill(attempt_folder(round, attempt), round.config.games, bots, 2)
    finals.finish(registry, attempt)
    return folder


class Course:
    def __init__(self, folder, file=FILE, out="course"):
        """With no `file`, the folder holds a course already."""
        self.folder, self.file, self.out = folder, folder / "course.toml", folder / out
        self.registry = Registry(self.out, create=True)
        if file:
            self.file.write_text(file)
            (folder / "roster.csv").write_text(ROSTER)
            self.arena("team", "add", "--csv", "roster.csv")
            self.serve(file)

    def copy(self, folder):
        return Course(shutil.copytree(self.folder, folder / "copy", symlinks=True), None)

    def serve(self, file):
        """Does all that `arena serve` does before it plays, and returns the rounds."""
        self.file.write_text(file)
        config = read_file(self.file)
        rounds = setup.rounds_to_serve(config)
        setup.set_up_ladders(config, self.registry, rounds)
        with open_resolver() as resolver:
            bots = [resolver.pack(entry.bot) for entry in config.bots]
            for bot in bots:
                ArchiveStore(self.out / "bots").copy_from(resolver.archives, bot)
            for round in rounds:
                with write(round.folder) as ladder:
                    ladder.register_versions(bots, resolver.archives)
        self.registry.set_metadata(MetadataKey.HOUSE_BOTS, [bot.name for bot in bots])
        save_copy(self.registry, self.file)
        return rounds

    def arena(self, *arguments, **options):
        return arena(*arguments, self.file, cwd=self.folder, **options)

    def ledger(self):
        return Organiser(self.registry).ledger()

    def send(self, team, code, deadline=FIRST, *, hours=-1, round=None, **options):
        """It goes to the round that the service would choose, unless `round` names one."""
        received, ledger = (deadline + timedelta(hours=hours)).timestamp(), self.ledger()
        found = ledger.rounds[round - 1] if round else ledger.round_for(team, received)
        options |= {"round": found.number, "terms": found.terms, "round_is_chosen": bool(round)}
        return send(self.registry, team, {"bot.py": code}, received=received, **options)

    def enter(self, *teams, mark="", **options):
        """Sends a random bot for each team, with files of its own."""
        for team in teams:
            self.send(team, f"{RANDOM}# {team}{mark}\n", **options)

    def final(self, *flags, **options):
        return self.arena("final", "--workers", 1, *flags, **options)

    def fill_final(self, number):
        fill_final(self.registry, read_file(self.file), number)
        Organiser(self.registry).publish()

    def standings(self, *flags):
        rows = table(self.arena("standings", "--format", "csv", *flags).stdout)
        return {row["team"]: row for row in rows}

    def points(self, *flags):
        return {team: row["points"] for team, row in self.standings(*flags).items()}

    def grades(self):
        return {row["ID"] or row["team"]: row for row in table(self.arena("grades").stdout)}

    def secrets(self):
        """The secret of each attempt at a final, oldest first."""
        found = []
        for folder in sorted(self.out.glob("**/finals/*"), key=lambda path: int(path.name)):
            with read(folder) as store:
                found.append(store.secret())
        return found
