"""The staff's pages, on the real service of a closed competition."""

import re
from urllib.parse import urlencode

import pytest

from arena.competition.organiser import Organiser
from arena.competition.registry import log
from arena.competition.registry.registry import hash_token
from tests.support.command import arena
from tests.support.competition import RANDOM, Service, bot
from tests.support.pages import ROOT
from tests.support.submissions import send
from tests.support.web import Visitor, words

FILE = """\
games = ["connect-four"]
workers = 1
public = false
ladder.cap = 2
hosting.sandbox = false
deadline = 2999-06-01T18:00:00Z
"""
PAGES = ["staff", "staff/team", "staff/submission", "staff/faults"]
FORMS = ["staff/announce", "staff/retract", "staff/extend", "staff/renew"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("cup"), FILE) as service:
        yield service


def signed_in(service, token):
    visitor = Visitor(service.web)
    assert visitor.post("sign-in", token=token).url == service.web + "staff"
    return visitor


@pytest.fixture(scope="module")
def assistant(service):
    tokens = {}
    Organiser(service.registry).add_staff("assistant", tokens.update)
    return signed_in(service, tokens["assistant"])


def last_line(service):
    entry = log.entries(service.registry)[-1]
    return entry.user, entry.action


def test_a_token_from_the_command_works_until_its_holder_is_removed(service):
    add, remove = re.findall("(?m)^arena (staff .*)", (ROOT / "docs/web.md").read_text())
    token = arena(*add.split(), cwd=service.file.parent).stdout.strip()
    tutor = signed_in(service, token)
    assert tutor.get("games/connect-four").ok
    assert tutor.get("team").url == service.web + "staff"
    assert "not taken" in words(tutor.upload("bot.py", RANDOM))
    assert service.registry.team_with_hash(hash_token(token)) is None
    arena(*remove.split(), cwd=service.file.parent)
    assert "sign-in" in tutor.get("staff").url
    assert Visitor(service.web).post("sign-in", token=token).status_code == 403
    assert token not in f"{service.log} {log.entries(service.registry)}"


def test_no_team_or_visitor_reaches_a_page_or_sends_a_form(service, assistant):
    namesake = service.team("assistant")
    before, about = log.length(service.registry), {"team": "assistant", "number": 1}
    for stranger in Visitor(service.web), Visitor(service.web, namesake):
        answers = [stranger.get(path, params=about) for path in PAGES]
        answers += [stranger.post(path, text="Hi", time="1d", **about) for path in FORMS]
        assert all(answer.url.startswith(service.web + "sign-in?to=staff") for answer in answers)
    assert {assistant.post(path, csrf="", **about).status_code for path in FORMS} == {403}
    assert log.length(service.registry) == before
    assert "no-store" in assistant.get("staff").headers["Cache-Control"]


def test_the_staff_see_who_is_stuck_and_read_the_code_that_failed(service, assistant):
    team = service.team("../<b>&owls")
    code = RANDOM.replace("return turn.random_answer()", "return {}['<i>']")
    assert not team.submit(bot(code)).passed
    stuck = assistant.text("staff").partition("Stuck ../<b>&owls")[2]
    assert "It has no entry, and its last submission failed. Submission 1 failed" in stuck
    assert "KeyError: '<i>'" in stuck
    query = urlencode({"team": team.name})
    assert "Submission 1 failed" in assistant.text(f"staff/team?{query}")
    assert "Its entry has no faults" in assistant.text(f"staff/faults?{query}")
    page = assistant.text(f"staff/submission?{query}&number=1")
    assert page.index("KeyError") < page.index("in decide") < page.index("The check")
    assert "from bots import Bot" in page.partition("Its files")[2]


@pytest.mark.parametrize(
    ("name", "status", "shown"),
    [
        ("src/é.txt", 200, "café"),
        ("weights.bin", 200, "is not text"),
        ("big.txt", 200, "over 256 KiB"),
        ("../../competition.sqlite", 404, "no such file"),
    ],
)
def test_only_the_text_of_a_submission_is_shown(service, assistant, name, status, shown):
    team = service.team()
    files = {"src/é.txt": "café", "weights.bin": b"\0\1\xff" * 9, "big.txt": "x" * 300_000}
    send(service.registry, team.name, files, passes=False)
    page = assistant.get("staff/submission", params={"team": team.name, "number": 1, "file": name})
    assert (page.status_code, shown in words(page)) == (status, True)


def test_extra_time_is_given_and_logged_under_the_persons_name(service, assistant):
    team = service.team()
    assert "has no unit" in words(assistant.post("staff/extend", team=team.name, time="2"))
    assert assistant.post("staff/extend", team="nobody", time="2d").status_code == 404
    page = assistant.post("staff/extend", team=team.name, time="36h")
    assert "Its deadline is 2999-06-03 06:00 UTC" in words(page)
    user, action = last_line(service)
    assert (user, action.startswith(f"Gave {team.name} ")) == ("assistant (staff)", True)
    assert f"{team.name} may submit until 2999-06-03 06:00 UTC" in assistant.text("staff")


def test_a_double_click_renews_a_token_once(service, assistant):
    team = service.team()
    form = {"csrf": assistant.csrf(), "team": team.name}
    pages = [words(assistant.post("staff/renew", **form)) for _ in range(2)]
    (token,) = {re.search("[0-9a-f]{48}", page)[0] for page in pages}
    assert service.registry.team_with_hash(hash_token(token)).name == team.name
    assert service.registry.team_with_hash(hash_token(team.token)) is None
    assert last_line(service) == ("assistant (staff)", f"Gave {team.name} a new token.")


def test_an_announcement_reaches_the_teams_until_it_is_removed(service, assistant):
    member, text = Visitor(service.web, service.team()), "語" * 1990
    refused = assistant.post("staff/announce", text=text * 2)
    assert (refused.status_code, text * 2 in refused.text) == (400, True)
    assistant.post("staff/announce", text=f"<b>\r\n{text}")
    assert f"&lt;b&gt;<br>{text}" in member.get("team").text
    assistant.post("staff/retract", number=1)
    assert text not in member.text("team")
    assert last_line(service) == ("assistant (staff)", "Removed announcement 1.")
