"""A team's pages and sessions, on the real service and without a browser."""

import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.competition.ladder.unrated import own_seats
from arena.competition.registry.registry import hash_token
from arena.store.versions import open_resolver
from tests.support.command import wait_until
from tests.support.competition import MANIFEST, RANDOM, Service, bot, zipped
from tests.support.local import stored_matches
from tests.support.reports import replay_data_in
from tests.support.web import Visitor, words

FILE = """\
title = "The Cup"
games = ["abcs", "connect-four"]
workers = 1
notes = true
ladder.cap = 2
hosting.sandbox = false
allowances = { upload_size = "100K", submissions_an_hour = 4 }
sign_up = { code = "sesame", max_teams = 100, teams_an_hour_per_address = 2 }
"""
ONE_GAME = 'games = ["connect-four"]\n'
TAKES_NOTES = RANDOM.replace("return", "turn.note('my plan'); turn.count('my nodes', 7); return")
PRIVATE_PAGES = ["team", "team/submissions/1", "team/faults", "team/withdrawal", "unrated/1"]
PRIVATE_PAGES += ["team/counters"]
FORMS = ["sign-in", "sign-out", "sign-up", "team/upload", "team/restore", "team/withdraw"]
FORMS += ["team/play"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("cup"), FILE) as service:
        yield service


@pytest.fixture
def team(service):
    return service.team()


@pytest.fixture
def member(service, team):
    return Visitor(service.web, team)


def is_signed_in(visitor):
    return visitor.get("team").url.endswith("/team")


def copy_of(visitor):
    copy = Visitor(visitor.site)
    copy.http.cookies = visitor.http.cookies.copy()
    return copy


def has_notes(response):
    return "my plan" in str(replay_data_in(response.text))


def test_a_team_enters_plays_goes_back_and_withdraws(service, team, member):
    first = zipped(
        {"mine/bot.toml": MANIFEST + ONE_GAME, "mine/bot.py": TAKES_NOTES, "mine/.env": "KEY=1"}
    )
    verdict = member.result(member.upload("mine.zip", first))
    assert "Submission 1 passed" in verdict
    assert "keys private: .env." in verdict
    broken = bot("print('<b>my secret</b>'); 1 / 0", ONE_GAME)
    report = member.result(member.upload("mine.tar", broken))
    assert "Submission 2 failed" in report
    assert "<b>my secret</b>" in report
    assert "Your entry is submission 1." in member.text("team")

    wait_until(lambda: "Play an unrated match" in member.text("team"))
    playing = member.post("team/play", board="connect-four", opponent="random")
    assert "The match has ended" in member.result(playing)
    replay = playing.url.replace("team/", "")
    assert has_notes(member.get(replay))
    assert "no board" in words(member.post("team/play", board="dice", opponent="random"))

    stranger = Visitor(service.web, service.team())
    for path in (playing.url, replay, "team/submissions/2"):
        assert stranger.get(path).status_code == 404
    wait_until(lambda: team.versions()[0].matches)
    (match, *_) = (each for each in stored_matches(service.out) if own_seats(each, team.name))
    own, public = (visitor.get(f"matches/{match.id}.html") for visitor in (member, stranger))
    assert (has_notes(own), has_notes(public)) == (True, False)
    assert "no-store" in own.headers["Cache-Control"]
    assert "my nodes" in member.text("team/counters")
    assert "my nodes" not in stranger.text("team/counters")
    (version,) = team.versions()
    assert stranger.get(f"team/faults?bot={team.name}@{version.version}").status_code == 400

    assert "You have withdrawn your bot" in words(member.post("team/withdraw"))
    assert [version.current for version in team.versions()] == [False]
    assert "did not pass" in words(member.post("team/restore", number=2))
    assert "Submission 3 passed" in member.result(member.post("team/restore", number=1))
    assert "Your entry is submission 3." in member.text("team")
    wait_until(lambda: team.versions()[0].current)
    assert [again.version for again in team.versions()] == [version.version]
    rated = r"Submission 3 mine.zip current .* also sent as 1 connect-four -?[\d,]+ [±≥≤]"
    wait_until(lambda: re.search(rated, member.text("team")))


def test_a_python_file_is_the_version_that_the_command_would_send(team, member, tmp_path):
    (tmp_path / "my bot.py").write_text("raise SystemExit")
    with open_resolver() as resolver:
        version = resolver.pack(str(tmp_path / "my bot.py")).version
    assert version in words(member.upload("C:\\bots\\my bot.py", "raise SystemExit"))


@pytest.mark.parametrize(
    ("name", "content", "status", "problem"),
    [
        ("", "", 400, "No file was sent"),
        ("bot.py", "", 400, "The file is empty"),
        (f"{'x' * 65}.py", "pass", 400, "Rename the file"),
        ("bot.rar", "Rar!", 400, "not a zip, tar"),
        ("bot.zip", zipped({"../bot.toml": ""}), 400, "leaves the bot's folder"),
        ("bot.zip", "x" * 103_000, 413, "over the limit of 100 KiB"),
        ("bot.py", "x" * 1_000_000, 413, "over the limit of 100 KiB"),
    ],
    ids=range(7),
)
def test_a_bad_upload_is_refused_in_words(team, member, name, content, status, problem):
    response = member.upload(name, content)
    assert (response.status_code, problem in words(response)) == (status, True), words(response)
    assert not team.call("GetStatus").submissions


def test_the_browser_and_grpc_share_one_hourly_limit(team, member):
    team.upload(b"junk").exception()  # A file that is refused uses no submission.
    for _ in range(4):
        assert team.submit(bot()).passed
    response = member.upload("bot.py", RANDOM)
    assert (response.status_code, "4 an hour" in words(response)) == (429, True)


def test_a_disqualified_team_reads_the_reason_and_cant_act(service, team, member):
    service.registry.disqualify(team.name, "copied code")
    assert "copied code" in member.text("team")
    assert member.upload("bot.py", RANDOM).status_code == 403
    assert member.post("team/withdraw").status_code == 403


@pytest.mark.parametrize("ending", ["sign-out", "revoke", "renew"])
def test_a_session_ends_even_for_a_copy_of_its_cookie(service, team, member, ending):
    copy, teammate = copy_of(member), Visitor(service.web, team)
    assert is_signed_in(copy)
    if ending == "sign-out":
        member.post("sign-out")
    else:
        getattr(service.registry, ending)(team.name)
    assert not is_signed_in(copy)
    assert is_signed_in(teammate) == (ending == "sign-out")


def test_signing_in_replaces_the_cookie_and_shows_the_token_nowhere(service, team):
    visitor, planted = Visitor(service.web), Visitor(service.web)
    visitor.csrf()
    planted.http.cookies = visitor.http.cookies.copy()
    (response,) = visitor.post("sign-in", token=f" {team.token}\n").history
    assert (is_signed_in(visitor), is_signed_in(planted)) == (True, False)
    assert team.token not in f"{response.headers} {visitor.get('team').text} {service.log}"


@pytest.mark.parametrize(
    "headers", [{}, {"X-Forwarded-Proto": "https"}, {"Origin": "https://cup.example.org"}]
)
def test_the_cookie_is_hidden_from_scripts_and_secure_under_tls(service, team, headers):
    (response, *_) = Visitor(service.web).post("sign-in", None, headers, token=team.token).history
    flags = set(response.headers["Set-Cookie"].split("; ")[1:])
    assert flags == {"HttpOnly", "SameSite=lax", "Max-Age=2592000", *["Secure"] * bool(headers)}


def test_private_pages_need_a_session_and_are_never_cached(service, member):
    for path in PRIVATE_PAGES:
        assert Visitor(service.web).get(path).url == service.web + "sign-in"
        headers = member.get(path).headers
        assert "no-store" in headers["Cache-Control"]
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", FORMS)
def test_a_form_from_elsewhere_is_refused(service, member, path):
    forged = [{"csrf": ""}, {"csrf": Visitor(service.web).csrf()}]
    forged += [{"headers": {"Sec-Fetch-Site": site}} for site in ("cross-site", "same-site")]
    for how in forged:
        response = member.post(path, **how)
        assert (response.status_code, "another site" in words(response)) == (403, True)
    assert is_signed_in(member)


def test_a_malformed_or_unbounded_form_is_refused(service, member):
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    assert member.http.post(service.web + "team/upload", "?", headers=multipart).status_code == 400
    assert member.http.post(service.web + "sign-in", iter([b"token="])).status_code == 411
    assert member.post("sign-in", token="x" * 20_000).status_code == 413


def test_wrong_tries_are_limited_but_a_right_token_works_from_the_same_address(service, team):
    classroom = Visitor(service.web)
    for path in ("sign-in", "sign-up"):
        tries = [classroom.post(path, token="1", code="1").status_code for _ in range(21)]
        assert tries == [403] * 20 + [429]
    assert classroom.post("sign-up", name="late", code="sesame").status_code == 429
    assert Visitor(service.web).post("sign-up", code="1").status_code == 403
    classroom.post("sign-in", token=team.token)
    assert is_signed_in(classroom)


def test_a_visitor_signs_up_and_gets_a_token_that_works(service):
    visitor = Visitor(service.web)
    welcome = visitor.post("sign-up", name=" <i>Zoë</i> ", code="sesame")
    token = re.search(r"[0-9a-f]{48}", words(welcome))[0]
    assert service.registry.team_with_hash(hash_token(token)).name == "<i>Zoë</i>"
    assert "<i>Zoë</i>" in visitor.text("team")
    assert "no-store" in welcome.headers["Cache-Control"]
    assert token not in service.log
    for name, problem in {
        "<I>ZOË</I>": "already. Choose a name that looks different",
        "random": "reserved",
        "": "1 to 48",
        "second": "Save your token",
        "third": "too many new teams from your address",
    }.items():
        assert problem in words(visitor.post("sign-up", name=name, code="sesame"))


def test_a_double_click_on_sign_up_makes_one_team_and_shows_its_token_both_times(service):
    visitor, other = Visitor(service.web), Visitor(service.web)
    form = {"csrf": visitor.csrf(), "name": "twice", "code": "sesame"}
    clicks = [copy_of(visitor) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda click: click.post("sign-up", **form), clicks))
    answers.append(clicks[0].post("sign-up", **form))  # A reload, which has the new cookie.
    (token,) = {re.search(r"[0-9a-f]{48}", words(answer))[0] for answer in answers}
    assert service.registry.team_with_hash(hash_token(token)).name == "twice"
    assert all(map(is_signed_in, clicks))
    assert other.post("sign-up", **form).status_code == 403
    clicks[0].post("sign-out")
    assert clicks[0].post("sign-up", **form).status_code == 403


def test_a_form_that_is_sent_twice_acts_once_unless_it_has_changed(team, member):
    def twice(path, **form):
        form = {"csrf": same_page} | form
        (address,) = {member.post(path, **form).url for _ in range(2)}
        return address.removeprefix(member.site)

    same_page = member.csrf()
    first, second = ({"bot": ("bot.zip", bot(RANDOM + end, ONE_GAME))} for end in "# ")
    assert twice("team/upload", files=first) == "team/submissions/1"
    assert "passed" in member.result(member.get("team/submissions/1"))
    wait_until(lambda: "Play an unrated match" in member.text("team"))
    match = {"board": "connect-four", "opponent": "random"}
    assert twice("team/play", **match) != twice("team/play", **match, csrf=member.csrf())
    assert twice("team/restore", number=1) == "team/submissions/2"
    assert twice("team/upload", files=first) == "team/submissions/3"
    assert twice("team/upload", files=second) == "team/submissions/4"  # The last of this hour.
    assert member.upload("bot.py", RANDOM).status_code == 429
    assert twice("sign-out") == "index.html"


def test_a_form_after_the_session_has_ended_is_said_not_to_be_taken(service, team, member):
    service.registry.renew(team.name)
    assert "Your file was not taken" in words(member.upload("bot.py", RANDOM))
    assert "Nothing was done" in words(member.post("team/withdraw"))
    assert "no longer signed in" not in member.text("team")


def test_a_refused_name_keeps_the_code_and_a_full_competition_has_no_form(service):
    visitor = Visitor(service.web)
    assert 'value="sesame"' in visitor.post("sign-up", name="random", code="sesame").text
    crowd = [f"crowd {number}" for number in range(100 - service.registry.count_teams())]
    service.registry.add_teams(crowd)
    try:
        for answer in visitor.get("sign-up"), visitor.post("sign-up", name="x", code="sesame"):
            assert ("is full" in answer.text, "<form" in answer.text) == (True, False)
        assert "sign-up" not in visitor.get("sign-in").text
    finally:
        with service.registry.transaction() as sql:
            sql.execute("DELETE FROM teams WHERE name LIKE 'crowd %'")


@pytest.mark.parametrize(("game", "rule"), [("abcs", "Our ruling"), ("connect-four", "7 columns")])
def test_built_in_and_outside_games_have_rules_and_a_starter(service, game, rule):
    visitor = Visitor(service.web)
    assert rule in visitor.text(f"games/{game}")
    starter = zipfile.ZipFile(io.BytesIO(visitor.get(f"starters/{game}/python.zip").content))
    assert f'"{game}"'.encode() in starter.read("python-bot/bot.toml")


@pytest.mark.parametrize(
    "path", ["games/dice", "starters/dice/python.zip", "starters/abcs/cobol.zip"]
)
def test_only_this_competitions_games_are_offered(service, path):
    assert Visitor(service.web).get(path).status_code == 404
