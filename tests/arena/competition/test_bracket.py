import json
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

from arena.competition import log
from arena.competition.registry import Registry
from arena.store.writer import write
from tests.support.command import arena, wait_until
from tests.support.competition import RANDOM, Service
from tests.support.reports import Parsed
from tests.support.submissions import send

FILE = """
games = ["higgins:no_draws=true"]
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
    assert "--play --fresh" in service.organise("bracket", "--play", status=2).stderr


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
