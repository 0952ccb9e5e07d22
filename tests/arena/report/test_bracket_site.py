import json
import posixpath

import pytest

from arena.config.bracket import Elimination
from arena.config.tournament import ScheduleName
from arena.report.bracket_site import BracketSite
from arena.schedules.bracket import read_bracket
from arena.store.reader import read
from tests.support.brackets import drawn, play_bracket
from tests.support.command import arena
from tests.support.reports import Parsed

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
