"""What a spectator sees of a competition."""

import asyncio
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest

from arena.competition.listener import Listener
from arena.competition.registry import MetadataKey, Registry, SubmissionState
from arena.competition.scoreboard import Scoreboard
from arena.competition.web.server import serve_pages
from arena.config.address import Address
from arena.report.final_standings import save_standings
from leaderboards.site.content import Overall, Placing
from tests.support.reports import Parsed, fill, package

PAST, FUTURE = "2001-06-01T18:00:00+02:00", "2999-06-01T18:00:00+02:00"
NO_RESULT = "The ladder's ratings don't decide the result"


@pytest.fixture
def folder(tmp_path):
    registry = Registry(fill(tmp_path, ["abcs"], ["ann", "bob"], 1), create=True)
    registry.add_teams(["bob"])
    sent = registry.add_submission(package("bob"), "", 0)
    registry.record_verdict(replace(sent, state=SubmissionState.QUALIFIED))
    return tmp_path


def visit(folder, path="/", deadline=None):
    file = 'title = "The Cup"\ngames = ["abcs"]\n' + f"deadline = {deadline}" * bool(deadline)
    registry = Registry(folder)
    registry.set_metadata(MetadataKey.FILE, ["cup.toml", file])
    board = Scoreboard(registry)
    service = SimpleNamespace(
        config=board.config, registry=registry, round=board.current, anchor=lambda _: ("ann", 1000)
    )

    def get(port):
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, Parsed(response.read().decode())

    async def serve():
        with Listener(Address("127.0.0.1", 0), "--web") as listener:
            async with serve_pages(service, None, listener):
                return await asyncio.to_thread(get, listener.getsockname()[1])

    return asyncio.run(serve())


def decide(folder):
    fill(folder / "final", ["abcs"], ["ann", "bob"], 1)
    placings = [Placing("bob", package("bob").version, 1, 100, {"abcs": 1}, "")]
    save_standings(folder / "final", Overall("The Cup", ["abcs"], placings, [], False), "")


def test_before_the_final_the_pages_give_the_deadline_and_no_result(folder):
    _, page = visit(folder, deadline=FUTURE)
    assert "The deadline is 2999-06-01 16:00 UTC. The final is still to come." in page.text
    assert NO_RESULT in page.text
    assert NO_RESULT in visit(folder, "/boards/abcs.html")[1].text


def test_the_standings_of_the_final_come_before_the_ladder(folder):
    decide(folder)
    above, _, ladder = visit(folder, deadline=PAST)[1].text.partition(NO_RESULT)
    assert "bob won. The deadline was 2001-06-01 16:00 UTC. Final standings" in above
    assert "2 rated matches" in ladder


def test_standings_are_provisional_while_teams_may_submit(folder):
    decide(folder)
    text = visit(folder, deadline=FUTURE)[1].text
    assert "bob leads." in text
    assert "Provisional standings" in text


def test_standings_that_cant_be_read_leave_the_ladder_up(folder):
    decide(folder)
    (folder / "final" / ".standings.json").write_text("{")
    status, page = visit(folder)
    assert status == 200
    assert "standings" not in page.text


@pytest.mark.parametrize("path", ["/nothing", "/bots/no/one.html"])
def test_a_missing_page_links_to_the_front_page(folder, path):
    status, page = visit(folder, path)
    assert status == 404
    assert "/index.html" in [urljoin(path, address) for address in page.addresses]
