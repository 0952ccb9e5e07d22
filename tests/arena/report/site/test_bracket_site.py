import json
import posixpath

import pytest

from arena.config.bracket import Elimination
from arena.config.tournament import ScheduleName
from arena.report.site.bracket_site import BracketSite
from arena.report.site.final_standings import save_standings
from arena.report.site.results_site import write_site
from arena.schedules.bracket import read_bracket
from arena.store.reader import read
from leaderboards.rating.standings import Standings
from tests.support.brackets import drawn, play_bracket
from tests.support.command import arena
from tests.support.reports import Parsed, fill

NAMES = ["<b>ann", "bob", "cy"]
FORMATS = [
    {"elimination": Elimination.DOUBLE},
    {"schedule": ScheduleName.SWISS, "swiss_rounds": 3},
]


def site_files(folder):
    site = folder / "site"
    return {
        path.relative_to(site).as_posix(): path.read_bytes()
        for path in site.rglob("*")
        if path.is_file()
    }


def broken_links(files):
    return [
        (path, address)
        for path, content in files.items()
        if path.endswith(".html")
        for address in Parsed(content.decode()).addresses
        if not address.startswith(("data:", "#"))
        and posixpath.normpath(f"{path}/../{address.partition('#')[0]}") not in files
    ]


@pytest.mark.parametrize("keys", FORMATS, ids=["knockout", "swiss"])
def test_what_is_public_is_the_same_whether_or_not_the_hidden_stages_were_played(tmp_path, keys):
    whole, partly = tmp_path / "whole", tmp_path / "partly"
    draw = drawn(whole, NAMES, best_of=1, revealed=0, **keys)
    drawn(partly, NAMES, best_of=1, revealed=0, **keys)
    play_bracket(whole, draw)
    arena("bracket", whole, "--reveal", "all")  # A rehearsal must leave nothing behind.
    arena("bracket", whole, "--reveal", "0")

    def finished(store):
        return read_bracket(store, draw, with_hidden=True).finished_stages

    for stage in (1, 2):
        play_bracket(partly, draw, until=lambda store, stage=stage: finished(store) == stage)
        printed = [
            arena("bracket", folder, "--reveal", "next", "--format", "json").stdout
            for folder in (whole, partly)
        ]
        assert printed[0] == printed[1]
        assert site_files(whole) == site_files(partly)
    assert any("matches/" in path for path in site_files(whole))
    assert broken_links(site_files(whole)) == []
    refused = arena("bracket", partly, "--reveal", "next", status=2)
    assert "has not been played to its end" in refused.stderr


def test_a_hidden_match_has_no_page_until_its_stage_is_revealed(tmp_path):
    play_bracket(tmp_path, drawn(tmp_path, NAMES, best_of=1, revealed=1))
    (peeked,) = json.loads(arena("bracket", tmp_path, "--peek", "--format", "json").stdout)
    path = f"matches/{peeked['stages'][1]['ties'][0]['groups'][-1]['matches'][0]}.html"
    with read(tmp_path) as store:
        assert BracketSite(store, "Cup").page(path) is None
    assert "won." in arena("bracket", tmp_path, "--reveal", "next").stdout
    files = site_files(tmp_path)
    assert f"bracket/{path}" in files
    assert "bracket/index.html" in Parsed(files["index.html"].decode()).addresses
    assert "boards/abcs.html" in files
    assert broken_links(files) == []


@pytest.mark.parametrize("keys", FORMATS, ids=["knockout", "swiss"])
def test_the_front_page_names_the_champion_and_the_bracket_leads_back(tmp_path, keys):
    play_bracket(tmp_path, draw := drawn(tmp_path, NAMES, best_of=1, **keys))
    with read(tmp_path) as store:
        front = Parsed(write_site(store, tmp_path / "site").read_text())
        assert f"{read_bracket(store, draw).champion.name} won the " in front.text
    assert "../index.html" in Parsed((tmp_path / "site/bracket/index.html").read_text()).addresses


def test_a_site_in_a_used_folder_has_its_own_bracket_and_no_other(tmp_path):
    def report(results, site=tmp_path / "site"):
        with read(results) as store:
            return "bracket/index.html" in Parsed(write_site(store, site).read_text()).addresses

    cup, final = tmp_path / "cup", fill(tmp_path / "final", ["abcs"], ["di", "ed"], 1)
    play_bracket(cup, drawn(cup, NAMES[:2], best_of=1))
    save_standings(final, Standings("Cup", [], [], [], False), "")
    assert (report(cup), report(final)) == (True, False)
    assert not (tmp_path / "site/bracket").exists()
    report(final, final / "site")
    with read(cup) as store:  # As a competition publishes its bracket.
        BracketSite(store, "Cup").write(final / "site")
    assert (report(final, final / "site"), report(final)) == (True, True)
    assert site_files(tmp_path) == site_files(final)


@pytest.mark.slow
def test_a_right_to_left_name_stays_left_of_its_verb_and_clear_of_its_score(tmp_path, page):
    play_bracket(tmp_path, drawn(tmp_path, ["ינשוף", "بومة"], best_of=1))
    with read(tmp_path) as store:
        write_site(store, tmp_path / "site")
    page.goto((tmp_path / "site/bracket/index.html").as_uri())
    left_of = """(element, index) => {
        const range = new Range(), text = element.firstChild;
        range.setStart(text, (text.length + index) % text.length);
        range.setEnd(text, range.startOffset + 1);
        return range.getBoundingClientRect().left;
    }"""
    headline, name = page.locator(".lede b"), page.locator(".winner bdi")
    assert headline.evaluate(left_of, 1) < headline.evaluate(left_of, -2)
    assert headline.evaluate(left_of, -2) < headline.evaluate(left_of, -1)
    assert name.evaluate(left_of, 0) + 50 < page.locator(".winner b").bounding_box()["x"]


@pytest.mark.slow
def test_a_browser_shows_the_bracket_and_follows_it_to_a_replay(tmp_path, page):
    play_bracket(tmp_path, drawn(tmp_path, NAMES, best_of=1, revealed=0))
    arena("bracket", tmp_path, "--reveal", "next")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "site/index.html").as_uri())
    page.get_by_role("link", name="See the bracket").click()
    assert "<b>ann" in page.locator(".stage").last.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Watch match 2").last.click()
    page.locator("#viewer").wait_for()
