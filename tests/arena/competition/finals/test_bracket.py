import json
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

from arena.competition.registry import log
from arena.competition.registry.registry import Registry
from arena.store.writer import write
from tests.support.command import arena, wait_until
from tests.support.competition import RANDOM, Service
from tests.support.course import ONE_ROUND, Course
from tests.support.reports import Parsed
from tests.support.submissions import send

FILE = """
games = ["higgins"]
workers = 1
hosting.sandbox = false
final.matches = 40
rounds = [{ name = "Last", deadline = 2020-03-01T18:00:00Z }]
bracket = { best_of = 1, hidden = true }
"""
BUILT_IN = "from bots.builtin.games.higgins import {0}\n{0}.run()\n"
TEAMS = {"ants": RANDOM, "bees": BUILT_IN.format("Expert"), "cats": BUILT_IN.format("Greedy")}


@pytest.mark.slow
def test_the_service_plays_a_hidden_bracket_after_the_last_final_for_a_show(tmp_path):
    service = Service(tmp_path, FILE)
    registry = Registry(service.out, create=True)
    with write(service.out):  # Submissions only come to a folder that has been served.
        registry.add_teams(list(TEAMS))
    for team, code in TEAMS.items():
        send(registry, team, {"bot.py": code}, received=1.0)
    site = service.out / "final/site"

    def bracket(*flags):
        done = service.organise("bracket", service.file, "--format", "json", *flags)
        return json.loads(done.stdout)[0]

    def shown(path):
        """The live page and the published one, with None for one that does not exist."""
        try:
            with build_opener(ProxyHandler({})).open(urljoin(service.web, path)) as response:
                live = Parsed(response.read().decode())
        except HTTPError as error:
            error.close()
            live = None
        return [live, Parsed((site / path).read_text()) if (site / path).exists() else None]

    def says(text):
        return [text in page.text for page in shown("bracket/index.html")] == [True, True]

    with service:
        wait_until(lambda: "The bracket is over" in service.log or "is not over" in service.log)
        whole = bracket("--peek")
        assert [seed["bot"] for seed in whole["seeds"]] == ["bees", "cats", "ants"]
        champion = whole["seeds"][whole["champion"] - 1]["bot"]
        replay = f"bracket/matches/{whole['stages'][1]['ties'][0]['groups'][-1]['matches'][0]}.html"
        live, published = shown("index.html")
        assert "bracket/" in live.addresses
        assert "bracket/index.html" in published.addresses

        assert bracket("--reveal", "next")["champion"] is None
        assert says("Next: Final.")
        assert shown(replay) == [None, None]
        assert shown(replay.replace("bracket/", "rounds/1/final/"))[0] is None

        assert bracket("--reveal", "next") == whole
        assert says(f"{champion} won.")
        assert None not in shown(replay)
        assert log.entries(registry)[-1].action == "Set the bracket's revealed stages to 2."

        service.organise("team", "disqualify", champion, "--reason", "copied")
        assert says(f"There is no champion. Disqualified since the draw: {champion}.")
        assert says("This bracket is out of date")
    assert "--play --fresh" in service.organise("bracket", "--play", status=2).stderr


@pytest.mark.slow
def test_a_new_final_draws_a_hidden_bracket_again_and_outdates_a_revealed_one(tmp_path):
    def bracket(*flags):
        return json.loads(course.arena("bracket", "--format", "json", *flags).stdout)[0]

    def enter_late(mark):
        course.enter("owls", hours=1, mark=mark)
        course.final()
        return course.standings()["owls"]["version"]

    course = Course(tmp_path, ONE_ROUND + "bracket = { best_of = 1, hidden = true }")
    course.enter("owls", "larks", "rooks")
    course.arena("team", "extend", "owls", "1d")
    course.final()
    first = bracket("--play", "--workers", 1)
    version = enter_late("second")
    second = bracket("--reveal", 1)
    assert [version in json.dumps(each["seeds"]) for each in (first, second)] == [False, True]
    assert not second["out_of_date"]
    enter_late("third")
    assert bracket() == second | {"out_of_date": True}
    page = course.out / "final/site/bracket/index.html"
    for text in (page.read_text(), arena("bracket", course.out / "bracket").stdout):
        assert "This bracket is out of date" in text
    assert not bracket("--play", "--fresh", "--workers", 1)["out_of_date"]


@pytest.mark.slow
def test_a_bracket_that_will_be_drawn_again_is_not_offered_for_revealing(tmp_path):
    course = Course(tmp_path, ONE_ROUND + "bracket = { best_of = 1, hidden = true }")
    course.enter("owls", "larks", "rooks")
    course.final()
    assert "--reveal next" in course.arena("bracket", "--play", "--workers", 1).stderr
    course.arena("team", "disqualify", "owls", "--reason", "copied")
    said = course.arena("bracket").stderr
    assert "draws it again" in said
    assert "--reveal" not in said


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('bracket = { game = "abcs" }', "board in the last round"),
        ("bracket = { swiss_rounds = 3 }", 'swiss_rounds is not for the schedule "knockout"'),
        ('bracket = { schedule = "gauntlet" }', "swiss"),
        ("bracket = {}", "which is not over. Play it with: arena final"),
        ("", "Add a table [bracket]"),
    ],
)
def test_a_bracket_that_cannot_be_played_is_refused_with_the_reason(tmp_path, table, message):
    file = tmp_path / "cup.toml"
    file.write_text(f'out = "cup"\ngames = ["higgins"]\n{table}')
    Registry(tmp_path / "cup", create=True)
    assert message in arena("bracket", "--play", file, status=2).stderr
