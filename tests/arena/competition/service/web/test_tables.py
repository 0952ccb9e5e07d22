"""A signed-in team plays against a bot on the real service."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser  # noqa: F401
from tests.support.command import alive, named, wait_until
from tests.support.competition import RANDOM, Service, tar
from tests.support.playing import play_to_the_end
from tests.support.web import Visitor, reverse_proxy, words

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browsers")]
expect.set_options(timeout=60_000)

FILE = """\
games = ["higgins:max_rounds=3"]
workers = 1
ladder = { cap = 2 }
hosting.sandbox = false
web_matches_at_once = 1
web_move_time = 12
allowances.trials_an_hour = 3
"""
INSPECTOR, ROBBERS = "0 higgins:max_rounds=3", "1 higgins:max_rounds=3"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("cup"), FILE) as service:
        yield service


def state_of(visitor, address):
    return visitor.get(address + "state").json()


def give_up(visitor, address):
    wait_until(lambda: state_of(visitor, address).get("choice"))
    move = {"step": state_of(visitor, address)["step"], "resign": ""}
    assert visitor.post(address.removeprefix(visitor.site) + "move", **move).status_code == 204
    wait_until(lambda: "ending" in state_of(visitor, address))


def test_a_team_plays_the_organisers_bot_in_a_browser_behind_a_proxy(service, browser):  # noqa: F811
    with reverse_proxy(service.web, "/cup/") as site, browser.new_context() as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(site + "team")
        page.get_by_label("Token").fill(service.team().token)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Play against a bot").click()
        page.get_by_label("You play").select_option(label="higgins:max_rounds=3, seat 1 (robbers)")
        page.get_by_role("button", name="Begin").click()
        assert play_to_the_end(page, ["mouse"]) > 0
        expect(page.locator("#status")).to_have_text("You lost.")
        page.get_by_role("link", name="New match").click()
        expect(page.locator("h1")).to_have_text("Play a match yourself")
    assert problems == []


def test_a_match_is_private_and_limited_and_frees_its_bot_when_it_is_abandoned(service):
    team, rival = service.team(), service.team()
    manifest = 'name = "mine"\nrun = ["python", "-u", "at_the_table.py"]\n'
    assert team.submit(tar({"bot.toml": manifest, "at_the_table.py": RANDOM})).passed
    ours, theirs = Visitor(service.web, team), Visitor(service.web, rival)
    wait_until(lambda: "(your bot)" in ours.text("team/table"))
    wait_until(lambda: service.board("higgins:max_rounds=3").resting)

    def begin(visitor, opponent=team.name, seat=INSPECTOR, **fields):
        return visitor.post("team/table", seat=seat, opponent=opponent, **fields)

    assert "your own bot on the ladder, or the organiser's" in words(begin(theirs))
    assert begin(ours, seat="7 higgins:max_rounds=3").status_code == 400
    assert begin(ours, seat="0 dice").status_code == 400
    before, csrf = named(service.processes(), "at_the_table.py"), ours.csrf()
    first = begin(ours, csrf=csrf).url
    assert begin(ours, csrf=csrf).url == first
    wait_until(lambda: state_of(ours, first).get("choice"))
    bots = set(named(service.processes(), "at_the_table.py")) - set(before)
    assert bots

    move, path = {"step": state_of(ours, first)["step"], "choices": 0}, first[len(service.web) :]
    for visitor, status in [(theirs, 404), (Visitor(service.web), 403)]:
        assert visitor.get(first + "state").status_code == status
        assert visitor.post(path + "move", **move).status_code == status
    assert ours.post(path + "move", **move, csrf="").status_code == 403
    assert state_of(ours, first)["step"] == move["step"]
    assert "Too many teams are playing" in words(begin(theirs, "random"))

    wait_until(lambda: not alive(bots))
    assert "No one was playing" in wait_until(lambda: state_of(ours, first).get("ending"))["why"]

    second = begin(ours, "random", ROBBERS).url
    wait_until(lambda: state_of(ours, second).get("choice"))
    third = begin(ours, "random").url
    assert ours.get(second + "state").status_code == 404
    give_up(ours, third)
    assert "which is 3 an hour" in words(begin(ours))


def test_a_page_that_waits_is_told_that_the_service_is_stopping(tmp_path):
    with ThreadPoolExecutor() as pool, Service(tmp_path, FILE) as service:
        ours = Visitor(service.web, service.team())
        wait_until(lambda: "random" in ours.text("team/table"))
        address = ours.post("team/table", seat=INSPECTOR, opponent="random").url
        wait_until(lambda: state_of(ours, address).get("choice"))
        waiting = pool.submit(ours.get, f"{address}state?after={state_of(ours, address)['step']}")
        with pytest.raises(TimeoutError):
            waiting.result(timeout=1)
    assert "The service is stopping" in waiting.result().json()["ending"]["why"]
