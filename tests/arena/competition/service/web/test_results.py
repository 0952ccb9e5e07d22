"""What a reader sees of a competition. The results are stored ones, and no ladder is played."""

import asyncio
import pickle
import re
import shutil
import time
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from http.client import HTTPConnection
from threading import Event
from types import SimpleNamespace
from unittest.mock import AsyncMock
from urllib.parse import urljoin, urlsplit

import pytest

from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.organiser import Organiser
from arena.competition.registry import log, submissions
from arena.competition.registry.records import SubmissionState
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.service.listener import Listener
from arena.competition.service.web import result_jobs, results
from arena.competition.service.web.job_process import JobProcess
from arena.competition.service.web.server import serve_pages
from arena.competition.team import Operations
from arena.config.address import Address
from arena.config.competition import Competition
from arena.hosting.toolchains.python import Description
from arena.store.records import Exclusion
from arena.store.writer import write
from tests.support.brackets import drawn, play_bracket
from tests.support.command import wait_until
from tests.support.course import fill_final
from tests.support.local import bad, play_locally, stored_matches
from tests.support.reports import Parsed, fill, package
from tests.support.web import Visitor, words

PAST, FUTURE = "2001-06-01T18:00:00+02:00", "2999-06-01T18:00:00+02:00"
NO_RESULT = "The ladder's ratings don't decide the result"
TWO_ROUNDS = f"""\
rounds = [
    {{ name = "Week 1", deadline = {PAST} }},
    {{ name = "Week 2", deadline = {FUTURE}, weight = 3, games = ["dice"] }},
]
"""


@pytest.fixture(autouse=True)
def _jobs_in_this_process(monkeypatch):
    """It saves starting two processes for each site. The tests of a whole service start them."""
    monkeypatch.setattr(JobProcess, "call", lambda _, job: pickle.loads(pickle.dumps(job))())


@pytest.fixture
def folder(tmp_path):
    registry = Registry(fill(tmp_path, ["abcs"], ["ann", "bob"], 1), create=True)
    registry.add_teams(["bob"])
    registry.set_metadata(MetadataKey.HOUSE_BOTS, ["ann"])
    sent = submissions.add(registry, package("bob"), "", 0)
    submissions.record_verdict(registry, replace(sent, state=SubmissionState.QUALIFIED))
    return tmp_path


def serving(folder, settings, visit, operations=None, max_idle_seconds=30):
    """Returns what `visit` returns when it is given a visitor of the site."""
    registry = Registry(folder)
    file = f'title = "The Cup"\ngames = ["abcs"]\n{settings}'
    registry.set_metadata(MetadataKey.FILE, ["cup.toml", file])
    organiser = Organiser(registry)
    ledger = organiser.ledger()
    service = SimpleNamespace(config=organiser.config, registry=registry, rounds=ledger.rounds)
    service.round, service.anchor = ledger.current, lambda _: ("ann", 1000)
    service.starters, service.python = {"python": "grpc"}, Description("3.11.0", {}, {})
    operations = operations or SimpleNamespace()
    operations.scoreboard, operations.tables = LiveScoreboard(registry), AsyncMock()

    async def serve():
        with Listener(Address("127.0.0.1", 0), "--web") as listener:
            listener.max_idle_seconds = max_idle_seconds
            async with serve_pages(service, operations, listener):
                return await asyncio.to_thread(visit, Visitor(f"http://{listener.address}/"))

    return asyncio.run(serve())


def text_of(folder, settings="", path=""):
    return serving(folder, settings, lambda visitor: visitor.text(path))


def decide(folder):
    config = Competition(games=["abcs"], out=folder, final={"baselines": ["ann"]})
    return fill_final(Registry(folder), config)


def test_the_front_page_says_what_this_is_and_how_to_take_part(folder):
    settings = f'deadline = {FUTURE}\ndescription = "Win **big**."\ncontact = "cup@example.org"\n'
    text = text_of(folder, settings + "weights.abcs = 2.5")
    assert "The deadline is 2999-06-01 16:00 UTC. The final is still to come." in text
    assert "Win big. Contact the organiser: cup@example.org" in text
    assert "The organiser gives one to each team." in text
    assert re.search(r"How points are given.* abcs 2\.5 ", text)
    assert NO_RESULT in text
    assert ("ann organiser" in text, "bob organiser" in text) == (True, False)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ("", "has no sign-up"),
        ("sign_up.max_teams = 2", "is full"),
        ("sign_up.teams_an_hour = 1", "too many new teams."),
        (f"sign_up = {{}}\ndeadline = {PAST}", "has closed"),
    ],
)
def test_sign_up_is_off_by_default_and_has_limits(folder, settings, problem):
    def sign_up_twice(visitor):
        return [words(visitor.post("sign-up", name=name)) for name in ("cy", "di")][-1]

    assert problem in serving(folder, settings, sign_up_twice)
    assert "di" not in [team.name for team in Registry(folder).teams()]


def sign_in(folder, visitor, team="bob"):
    form = {"csrf": visitor.csrf(), "token": Registry(folder).renew(team)}
    visitor.http.post(visitor.site + "sign-in", form, allow_redirects=False)
    return visitor.http.cookies


def test_a_slow_upload_is_not_closed_as_an_idle_connection(folder):
    class SlowBody:
        def __len__(self):
            return 2

        def __iter__(self):
            yield b"a"
            time.sleep(1.5)
            yield b"="

    def upload(visitor):
        sign_in(folder, visitor)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return words(visitor.http.post(visitor.site + "team/upload", SlowBody(), headers=headers))

    operations = SimpleNamespace(receiving=lambda *_, **__: nullcontext())
    assert "The form was not taken" in serving(folder, "", upload, operations, 1)


def test_a_session_outlasts_a_restart(folder):
    cookies = serving(folder, "", lambda visitor: sign_in(folder, visitor))
    page = serving(folder, "", lambda visitor: visitor.get("team/withdrawal", cookies=cookies))
    assert "Withdraw your bot?" in words(page)


def test_the_standings_of_the_final_come_before_the_ladder(folder):
    decide(folder)
    above, _, ladder = text_of(folder, f"deadline = {PAST}").partition(NO_RESULT)
    assert "bob won. The deadline was 2001-06-01 16:00 UTC." in above
    assert "Final standings" in above
    assert "2 rated matches" in ladder


def test_standings_are_provisional_while_teams_may_submit(folder):
    decide(folder)
    text = text_of(folder, f"deadline = {FUTURE}")
    assert "bob leads." in text
    assert "Provisional standings" in text


def test_standings_that_cant_be_read_leave_the_ladder_up(folder):
    (decide(folder) / "arena.sqlite").write_text("{")
    text = text_of(folder)
    assert ("2 rated matches" in text, "standings" in text) == (True, False)


def test_every_link_works_and_every_page_says_whose_results_it_shows(folder):
    decide(folder)
    fill(folder / "old-ladders" / "1", ["abcs"], ["ann", "bob"], 1)
    fill(folder / "rounds" / "2", ["dice"], ["ann", "bob"], 1)

    def crawl(visitor):
        pages, waiting = {}, [""]
        while waiting:
            if (path := waiting.pop()) not in pages and "starters/" not in path:
                response = visitor.get(path)
                assert response.status_code == 200, path
                is_page = "text/html" in response.headers["Content-Type"]
                page = Parsed(response.text if is_page else "")
                pages[path] = re.search("<nav.*\n<b>(.*)</b>|$", response.text)[1]
                targets = (urljoin(response.url, link) for link in page.addresses)
                inside = (target for target in targets if target.startswith(visitor.site))
                waiting += (
                    re.sub("[#?].*", "", link.removeprefix(visitor.site)) for link in inside
                )
        return pages

    pages = serving(folder, TWO_ROUNDS, crawl)
    for address, showing in {
        "": "The ladder of Week 2",
        "rounds/2/ladder/": "The ladder of Week 2",
        "rounds/1/ladder/": "The ladder of Week 1",
        "rounds/1/ladder-1/": "Old ladder 1 of Week 1",
        "rounds/1/final/": "The final of Week 1",
    }.items():
        for kind in (r"index\.html", r"boards/.*\.html", "bots/.*", "matches/.*"):
            said = {pages[path] for path in pages if re.fullmatch(address + kind, path)}
            assert said == {showing}, address + kind


def test_a_team_works_out_its_points_from_the_page_that_its_name_leads_to(folder):
    registry = Registry(folder)
    for team in registry.add_teams(["cy", "di"]):
        sent = submissions.add(registry, package(team, team), "", 0)
        submissions.record_verdict(registry, replace(sent, state=SubmissionState.QUALIFIED))
    played = Competition(games=["abcs", "dice"], out=folder, weights={"abcs": 2})
    fill_final(registry, played)
    fill(folder / "rounds" / "2", ["dice"], ["ann", "bob"], 1)

    def visit(visitor):
        front = visitor.get("")
        assert {"points/cy.html", "rounds/1/final/", "rounds/1/final/points/cy.html"} <= set(
            Parsed(front.text).addresses
        )
        final = visitor.get("rounds/1/final/")
        assert "../../../static/refresh.js" in Parsed(final.text).addresses
        return words(front), words(final), visitor.text("points/cy.html")

    rounds = TWO_ROUNDS.replace(f"{PAST} ", f"{PAST}, weight = 0.5 ")
    front, final, own = serving(folder, f'points = "rank"\n{rounds}', visit)
    lines = re.findall(r"100 × (\d) × \(3 − ([\d.]+) \+ 1\) / 3 ([\d.]+)", own)
    points = [100 * int(weight) * (3 - float(rank) + 1) / 3 for weight, rank, _ in lines]
    assert [float(shown) for *_, shown in lines] == pytest.approx(points, abs=0.09)
    assert all(f"{shown} expected rank {rank}" in final for _, rank, shown in lines)
    out_of_100, total = re.search(r"Week 1 0.5 × ([\d.]+) \S+ Total ([\d.]+)", own).groups()
    assert (float(out_of_100), float(total)) == pytest.approx(
        (sum(points) / 3, sum(points) / 6), abs=0.07
    )
    assert f"cy {total} " in front
    assert ("R is the team's expected rank" in own, "R is the team's rank" in front) == (True, True)
    assert "Week 2 is waiting for the deadline." in own


def test_a_link_to_a_match_outlasts_its_round_and_still_has_the_teams_own_notes(folder):
    fill(folder / "rounds" / "2", ["dice"], ["ann", "bob"], 1)
    path = f"matches/{stored_matches(folder)[0].id}.html"

    def visit(visitor):
        public = visitor.get(path)
        assert visitor.get(path.replace("-0-", "-9-")).status_code == 404
        sign_in(folder, visitor)
        return public, visitor.get(path)

    public, own = serving(folder, f"notes = true\n{TWO_ROUNDS}", visit)
    assert urlsplit(public.url).path == urlsplit(own.url).path == f"/rounds/1/ladder/{path}"
    assert "with your bot's notes" not in words(public)
    assert "The ladder of Week 1, with your bot's notes" in words(own)
    assert "no-store" in own.headers["Cache-Control"]


@pytest.mark.parametrize(("revealed", "is_named"), [(0, False), (None, True)])
def test_the_front_page_names_the_champion_once_it_is_revealed(folder, revealed, is_named):
    bracket = folder / "bracket"
    play_bracket(bracket, drawn(bracket, ["ann", "bob"], best_of=1, revealed=revealed))
    assert ("won the knockout." in text_of(folder)) == is_named


def test_a_team_that_was_left_out_of_a_final_is_not_told_that_it_had_no_faults(folder):
    with write(decide(folder)) as store:
        store.exclude(Exclusion("abcs", package("bob").key, False, "did not start"))

    def visit(visitor):
        sign_in(folder, visitor)
        return visitor.text("team/faults?in=rounds/1/final/")

    config = Competition(games=["abcs"])
    service = SimpleNamespace(access=None, rate_limits=None, registry=None, config=config)
    text = serving(folder, "", visit, Operations(service, None))
    assert "Your entry was left out of a board in the final." in text
    assert ("did not start" in text, "no faults" in text) == (True, False)


def test_a_disqualification_shows_at_once_and_is_not_called_a_withdrawal(folder):
    decide(folder)

    def before_and_after(visitor):
        before = visitor.text("")
        Registry(folder).disqualify("bob", "a private reason")
        log.record(Registry(folder), "Disqualified bob.")
        return before, visitor.text(""), visitor.text("bots/bob.html")

    with write(folder) as store:
        store.withdraw({"bob"})
    before, after, own_page = serving(folder, f"deadline = {PAST}", before_and_after)
    assert ("bob won" in before, "bob won" in after) == (True, False)
    assert "This team was disqualified." in own_page
    assert "was withdrawn" not in own_page
    assert "a private reason" not in after + own_page


def test_a_team_reads_its_own_faults_in_a_final(folder):
    shutil.rmtree(final := decide(folder))
    play_locally(folder / "played", ["abcs"], ["random", bad("noisy")], 1).rename(final)
    Registry(folder).add_teams(["noisy"])

    def visit(visitor):
        sign_in(folder, visitor)
        of_another = visitor.text("team/faults?in=rounds/1/final/")
        sign_in(folder, visitor, "noisy")
        own = visitor.get("team/faults?in=rounds/1/final/")
        watch = next(link for link in Parsed(own.text).addresses if "matches/" in link)
        return of_another, words(own), visitor.text(urljoin(own.url, watch))

    config = Competition(games=["abcs"])
    service = SimpleNamespace(access=None, rate_limits=None, registry=None, config=config)
    operations = Operations(service, None)
    of_another, own, replay = serving(folder, "", visit, operations)
    assert "has no faults in the final." in of_another
    assert "has 2 faults in the final." in own
    assert "last words" in own
    assert "random beat noisy by forfeit" in replay


@pytest.mark.parametrize(
    ("path", "target"),
    [("rounds/1/ladder", "/rounds/1/ladder/"), ("team/upload", "/team"), ("team/", "/team")],
)
def test_an_address_that_is_nearly_right_leads_to_its_page(folder, path, target):
    def visit(visitor):
        sign_in(folder, visitor)
        return visitor.get(path, allow_redirects=False).headers["Location"]

    assert urljoin(f"/{path}", serving(folder, "", visit)) == target


def test_a_page_that_has_not_changed_is_not_sent_again(folder):
    def twice(visitor):
        headers = {"If-None-Match": visitor.get("boards/abcs.json").headers["ETag"]}
        return [visitor.get(path, headers=headers).status_code for path in ("boards/abcs.json", "")]

    assert serving(folder, "", twice) == [304, 200]


@pytest.mark.parametrize("path", ["nothing", "bots/no/one.html", "rounds/1/final/", "static/x/y"])
def test_a_missing_page_links_to_the_front_page(folder, path):
    page = serving(folder, "", lambda visitor: visitor.get(path))
    assert page.status_code == 404
    assert "/index.html" in [urljoin(f"/{path}", link) for link in Parsed(page.text).addresses]


def test_a_bot_has_a_chart_and_a_list_of_matches_that_follows_the_address(folder):
    assert "Rating over time" in text_of(folder, path="bots/bob.html")
    assert "2 matches of all" in text_of(folder, path="bots/bob.matches.html")
    assert "1 match of all" in text_of(folder, path="bots/bob.matches.html?role=cops&opponent=ann")


@pytest.fixture
def pages_made(monkeypatch):
    """The paths of the pages that were made. Each takes a while."""
    made = []

    def page(view, path, query, rated):
        made.append(path)
        time.sleep(0.1)
        return b"page"

    monkeypatch.setattr(JobProcess, "call", lambda _, job: job())
    monkeypatch.setattr(result_jobs, "page", page)
    return made


@pytest.mark.parametrize("path", ["boards/abcs.html", "bots/bob.matches.html"])
def test_keys_that_a_page_does_not_read_make_no_new_page(folder, pages_made, path):
    serving(folder, "", lambda visitor: [visitor.get(f"{path}?x={x}") for x in range(3)])
    assert pages_made == [path]


def test_a_flood_delays_others_by_a_page_and_ends_when_its_sender_leaves(folder, pages_made):
    token = Registry(folder).renew("bob")

    def visit(visitor):
        visitor.get("")
        visitor.http.headers.pop("X-Forwarded-For")  # It shares the flood's address.
        site = urlsplit(visitor.site)
        with ExitStack() as flood:
            for page in range(40):
                sent = flood.enter_context(closing(HTTPConnection(site.hostname, site.port)))
                sent.request("GET", f"/bots/ann.matches.html?page={page}")
            form = {"csrf": visitor.csrf(), "token": token}
            visitor.http.post(visitor.site + "sign-in", form, allow_redirects=False)
            assert visitor.get("bots/bob.html").text == "page"
        visitor.http.cookies.clear()
        assert visitor.get("boards/abcs.html").text == "page"

    serving(folder, "", visit)
    assert len(pages_made) < 30


def test_the_front_page_of_a_large_competition_does_not_wait_for_the_ratings(folder, monkeypatch):
    may_rate, rate = Event(), result_jobs.rate

    def visit(visitor):
        first = visitor.text("")
        may_rate.set()
        wait_until(lambda: "rated matches" in visitor.text(""), 20)
        return first

    monkeypatch.setattr(JobProcess, "call", lambda _, job: job())
    monkeypatch.setattr(result_jobs, "rate", lambda *given: may_rate.wait(60) and rate(*given))
    for name in "_SLOW_TO_RATE", "_PAGE_FRESH_FOR":
        monkeypatch.setattr(results, name, 0)
    first = serving(folder, "", visit)
    assert ("being worked out" in first, "How to enter" in first) == (True, True)
