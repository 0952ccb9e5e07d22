"""A course of two rounds that are over, with finals that are filled in by random play."""

import csv
import io
from datetime import UTC, datetime, timedelta

from arena.competition.entries import entrants
from arena.competition.publish import publish
from arena.competition.registry import Registry
from arena.competition.rounds import load_rounds
from arena.competition.served_file import find_competition, save_copy
from arena.report.final_standings import FinalRecord, save_standings
from arena.store.writer import write
from leaderboards.site.content import Overall
from tests.support.command import arena
from tests.support.reports import fill, package
from tests.support.submissions import send

FIRST, SECOND = datetime(2020, 3, 1, 18, tzinfo=UTC), datetime(2020, 4, 1, 18, tzinfo=UTC)
FILE = f"""
out = "course"
games = ["abcs"]
points = "expected rank"
final.baselines = ["random"]
late = {{ period = "3d", penalty = 10 }}
rounds = [
    {{ name = "One", deadline = {FIRST.isoformat()}, weight = 0.4 }},
    {{ name = "Two", deadline = {SECOND.isoformat()}, weight = 0.6 }},
]
"""
ROSTER = (
    "ID,e-mail,Team\n007,a@x.test,owls\n008,b@x.test,larks\n009,c@x.test,owls\n010,=1+1,rooks\n"
)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


class Course:
    def __init__(self, folder, file=FILE):
        self.folder, self.file = folder, folder / "course.toml"
        self.file.write_text(file)
        (folder / "roster.csv").write_text(ROSTER)
        self.arena("team", "add", "--csv", "roster.csv")
        self.registry = Registry(folder / "course", create=True)
        save_copy(self.registry, self.file)
        with write(self.registry.folder):  # A folder that has been served has a ladder.
            pass

    def arena(self, *arguments, **options):
        return arena(*arguments, self.file, cwd=self.folder, **options)

    def send(self, team, code, deadline=FIRST, *, hours=-1, **options):
        received = (deadline + timedelta(hours=hours)).timestamp()
        round = 1 + (deadline != FIRST)
        return send(
            self.registry, team, {"bot.py": code}, received=received, round=round, **options
        )

    def play_final(self, number):
        round = load_rounds(*find_competition(self.file, None))[number - 1]
        bots = entrants(self.registry, round)
        fill(round.final_folder, ["abcs"], [*bots.values(), package("random")], 2)
        record = FinalRecord({team: bot.version for team, bot in bots.items()}, False)
        save_standings(round.final_folder, Overall("", [], [], [], False), "", record)

    def publish(self):
        publish(self.registry)
