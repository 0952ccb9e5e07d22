"""A served site's list of a bot's matches, and its chart."""

import re
from itertools import product
from urllib.parse import parse_qsl, urlsplit

import pytest

from arena.report.queries.matches import MatchFilter, MatchResult, find_matches
from arena.report.site import bot_matches
from arena.report.site.results_site import Site
from arena.store.reader import read
from arena.store.writer import write
from leaderboards.site import paths
from tests.support.local import stored_matches
from tests.support.reports import Parsed, fill, package

BOARDS = ["abcs:seats=3", "higgins"]
OLD, NEW = package("ann", "old"), package("ann", "new")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = fill(tmp_path_factory.mktemp("results"), BOARDS, [OLD, "bob"], 2)
    fill(folder, BOARDS, [NEW, "bob", "c&y"], 3)
    with write(folder) as store, store.sql:
        store.sql.execute("UPDATE matches SET played_at = played_at + 3600 * counter")
    return folder


@pytest.fixture(scope="module")
def store(folder):
    with read(folder) as store:
        yield store


@pytest.fixture(scope="module")
def site(store):
    return Site(store, served=True)


def listing(site, **query):
    return Parsed(site.page(paths.bot_matches("ann"), query).decode())


def ids(page):
    return list(filter(None, (paths.match_id(each.removeprefix("../")) for each in page.addresses)))


def test_the_page_and_the_command_find_the_matches_that_fit(folder, store, site):
    matches, results = (
        stored_matches(folder),
        dict(zip(["win", "draw", "loss"], MatchResult, strict=True)),
    )
    for opponent, role, result in product(["bob", "c&y"], ["cops", "robbers"], results):
        expected = {
            str(match.id)
            for match in matches
            for seat in match.seats
            if (seat.bot, seat.role) == ("ann", role)
            and MatchResult.of(seat, match.seats) is results[result]
            and any(other.bot == opponent and other.side != seat.side for other in match.seats)
        }
        wanted = MatchFilter(bot="ann", against=opponent, role=role, results=[results[result]])
        assert {str(found.match.id) for found in find_matches(store, wanted)} == expected
        assert set(ids(listing(site, opponent=opponent, role=role, result=result))) == expected
    assert "No match fits" in listing(site, fault="yes").text


def test_the_pages_hold_every_match_once_and_the_newest_first(folder, site, monkeypatch):
    monkeypatch.setattr(bot_matches, "PAGE_SIZE", 4)
    first = listing(site, opponent="c&y", board="higgins")
    older = next(address for address in first.addresses if "page=2" in address)
    listed = ids(first) + ids(listing(site, **dict(parse_qsl(urlsplit(older).query))))
    times = {str(match.id): match.played_at for match in stored_matches(folder)}
    assert len(set(listed)) == len(listed) == 6
    assert list(map(times.get, listed)) == sorted(map(times.get, listed), reverse=True)


@pytest.mark.parametrize("page", ["0", "-1", "x", "²", "9" * 5000])
def test_a_bad_address_still_gives_the_list_and_says_what_was_left_out(site, page):
    found = listing(site, opponent="<marquee>", page=page)
    assert 'The opponent "<marquee>" is not in the list' in found.text
    assert "marquee" not in found.tags
    assert ids(found) == ids(listing(site))


def test_each_version_has_a_line_that_ends_at_its_rating(site):
    page = site.page("bots/ann.html").decode()
    drawn = re.findall(r"Version (\w+) went from -?\d+ to (-?\d+)", page)
    assert dict(drawn[-2:]) == {
        each.version: f"{site.data.boards[-1].versions['ann', each.version].elo:.0f}"
        for each in (OLD, NEW)
    }
    assert "../bots/ann.matches.html" in Parsed(page).addresses


def test_a_later_site_can_make_its_pages_from_the_data_of_an_earlier_one(folder, site):
    with read(folder) as store:
        later = Site(store, served=True)
        later.data = site.data
        for path in ("bots/ann.html", paths.bot_matches("ann")):
            assert later.page(path) == site.page(path)


def test_a_written_site_has_no_list_to_filter(store):
    assert Site(store).page(paths.bot_matches("ann")) is None
