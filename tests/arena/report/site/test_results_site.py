"""What the pages say, and what they keep back."""

import csv
import io
import json
import posixpath
import re
import sqlite3
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from arena.report.site import boards
from arena.report.site import results_site as site_module
from arena.report.site.final_standings import save_standings
from arena.report.site.results_site import Site
from arena.store.columns import rate_board, read_columns
from arena.store.reader import read
from arena.store.records import Exclusion
from arena.store.writer import write
from leaderboards.output.tables import rating_cells
from leaderboards.rating.leaderboard import Misfit
from leaderboards.rating.standings import Placing, Standings
from leaderboards.site import paths
from leaderboards.site.content import LiveStatus, Navigation
from tests.support.local import bad, play_locally, stored_faults, stored_matches
from tests.support.reports import Parsed, fill, package, pages_of, replay_data_in

MARKUP = '"><marquee>{{7*7}}</script>'
NAMES = ["ann", "Ann", "../=up", MARKUP]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("results"), ["abcs", "departed:seats=4"], NAMES, 3)


@pytest.fixture(scope="module")
def pages(folder):
    return pages_of(folder, title=MARKUP)


def replays(pages):
    return [path for path in pages if paths.match_id(path)]


def alter(folder, statement):
    with closing(sqlite3.connect(folder / "arena.sqlite")) as database, database:
        database.execute(statement)


def test_links_are_relative_and_reach_every_page_and_nothing_else(pages):
    linked = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), address))
        for path, page in pages.items()
        if path.endswith(".html")
        for address in Parsed(page).addresses
        if not address.startswith(("#", "data:"))
    }
    assert linked == set(pages)


def test_names_stay_text(pages):
    parsed = {path: Parsed(page) for path, page in pages.items() if path.endswith(".html")}
    assert not any("marquee" in page.tags for page in parsed.values())
    for name in NAMES:
        assert name in parsed["boards/abcs.html"].text
        assert f"Bot {name} Version" in parsed[paths.bot(name)].text


def test_a_board_and_its_downloads_agree_with_the_leaderboard(folder, pages):
    with read(folder) as store:
        leaderboard = rate_board(store, read_columns(store, "abcs"))
    text = Parsed(pages["boards/abcs.html"]).text
    for row in leaderboard.rows:
        assert " ".join([str(row.rank), row.bot, *rating_cells(row.rating)]) in text
        assert f"{row.bot} none {row.matches * 10} 5.00 ms 20 ms" in text
    (as_json,) = json.loads(pages["boards/abcs.json"])
    as_csv = csv.DictReader(io.StringIO(pages["boards/abcs.csv"]))
    expected = pytest.approx([row.elo for row in leaderboard.rows], abs=0.001)
    assert [row["elo"] for row in as_json["rows"]] == expected
    assert [float(row["elo"]) for row in as_csv] == expected


def test_the_front_page_says_how_it_was_run(pages):
    text = Parsed(pages["index.html"]).text
    assert "48 rated matches among 4 bots, on 2 boards" in text
    assert "Move time 1 s for all the decisions in a message" in text
    assert "Sandbox Off" in text


def test_no_page_holds_the_secret_or_a_deal(folder, pages):
    with read(folder) as store:
        hidden = [store.secret(), *(store.replay(each).deal for each in stored_matches(folder))]
    everything = "".join(
        [*pages.values(), *(str(replay_data_in(pages[p])) for p in replays(pages))]
    )
    for secret in hidden:
        assert secret.hex() not in everything
        assert b64encode(secret).decode().rstrip("=") not in everything


def test_a_fault_is_shown_but_no_log_or_key(tmp_path):
    params = ["noisy.key=hunter2"]
    folder = play_locally(tmp_path, ["abcs"], ["random", bad("noisy")], 1, params)
    fault = stored_faults(folder)[0]
    assert "last words" in fault.fault.log
    with write(folder) as store:
        store.exclude(Exclusion("abcs", fault.bot, True, "kept crashing", fault.fault.log))
    pages = pages_of(folder)
    board = Parsed(pages["boards/abcs.html"]).text
    assert "noisy 100% crash ×2" in board
    assert "noisy was suspended from abcs: it kept crashing." in board
    replay = Parsed(pages[paths.match(str(fault.match))]).text
    assert "random beat noisy by forfeit" in replay
    assert "crash forfeit" in replay
    assert re.search(r"noisy crashed in seat \d at step \d+\. It forfeited", replay)
    with read(folder) as store:
        served = Site(store, served=True).page(paths.bot_matches("noisy"), {"fault": "yes"})
    assert "2 matches of all its versions" in Parsed(served.decode()).text
    assert "A fault forfeits the match" in replay
    assert not re.search("last words|hunter2", "".join(pages.values()))


def test_a_match_whose_group_is_not_whole_has_no_page(tmp_path):
    fill(tmp_path, ["abcs"], ["ann", "bob"], rotations=1)
    unfinished = str(stored_matches(tmp_path)[0].id)
    with read(tmp_path) as store:
        assert Site(store).page(paths.match(unfinished)) is None
    assert unfinished not in str(pages_of(tmp_path))


def test_every_bot_has_a_loss_to_watch_and_any_rated_match_can_be_served(folder, monkeypatch):
    monkeypatch.setattr(site_module, "MAX_EXTRA_REPLAYS", 0)
    with read(folder) as store:
        site = Site(store)
        sampled = replays(site.paths())
        others = {paths.match(str(each.id)) for each in stored_matches(folder)} - set(sampled)
        assert len(sampled) <= 2 * len(NAMES)
        for name in NAMES:
            boards = Parsed(site.page(paths.bot(name)).decode()).text.split("worst first")[1:]
            assert [bool(re.match(r" loss .*? turns? Watch", text)) for text in boards] == [
                True
            ] * 2
        assert replay_data_in(site.page(min(others)).decode())["perspectives"]


@pytest.mark.parametrize(
    "path",
    ["", "../arena.sqlite", "assets/../../x", "bots/zed.html", "matches/0.html", "assets/x.js"],
)
def test_there_is_no_other_page(folder, path):
    with read(folder) as store:
        assert Site(store).page(path) is None


def test_served_live_every_listed_match_has_a_link_and_no_command(folder, monkeypatch):
    monkeypatch.setattr(site_module, "MAX_EXTRA_REPLAYS", 0)
    with read(folder) as store:
        site = Site(store, live=LiveStatus(None, False, None))
        page = Parsed(site.page("bots/ann.html").decode())
        links = [each.removeprefix("../") for each in page.addresses if "matches/" in each]
        assert links
        assert all(map(site.page, links))
    assert "arena replay" not in page.text


def test_a_board_explains_its_bars_and_what_head_to_head_counts(pages):
    two, four = (Parsed(pages[paths.board(each)]).text for each in ("abcs", "departed:seats=4"))
    assert "draws grey" in two
    assert "draws grey" in Parsed(pages["bots/ann.html"]).text
    assert "counts more than once" in four
    assert "counts more than once" not in two
    assert "shared last place" in four
    assert "A dash" not in two


def test_bots_that_never_met_get_a_dash_that_is_explained(tmp_path):
    fill(tmp_path, ["abcs"], ["ann", "bob"], 1)
    fill(tmp_path, ["abcs"], ["bob", "cy"], 1)
    page = pages_of(tmp_path)["boards/abcs.html"]
    assert page.count(">–</td>") == 2
    assert "A dash means" in page


def test_the_records_on_a_bots_page_add_up_with_superseded_opponents(tmp_path):
    fill(tmp_path, ["abcs"], [package("ann", "old"), "bob"], 3)
    fill(tmp_path, ["abcs"], [package("ann", "new"), "bob"], 2)
    text = Parsed(pages_of(tmp_path)["bots/bob.html"]).text
    records = [tuple(map(int, found)) for found in re.findall(r"(\d+)–(\d+)–(\d+)", text)]
    total, *roles, current, superseded = records
    assert (sum(total), sum(superseded)) == (10, 6)
    for parts in (roles, [current, superseded]):
        assert tuple(map(sum, zip(*parts, strict=True))) == total


def test_a_result_that_does_not_fit_the_ratings_is_marked(tmp_path, monkeypatch):
    def with_misfit(*arguments, **options):
        return replace(rate_board(*arguments, **options), misfits=[Misfit("ann", "bob", 0.9, 0.6)])

    monkeypatch.setattr(boards, "rate_board", with_misfit)
    pages = pages_of(fill(tmp_path, ["abcs"], ["ann", "bob", "cy"]))
    assert pages["boards/abcs.html"].count(' misfit" title') == 2
    assert "* marks a result" in pages["boards/abcs.html"]
    assert "ann ratings predict 40%" in Parsed(pages["bots/bob.html"]).text


def test_a_withdrawn_bot_is_not_taken_for_a_superseded_one(tmp_path):
    with write(fill(tmp_path, ["abcs"], ["ann", "bob"], 1)) as store:
        store.withdraw(["bob"])
    page = pages_of(tmp_path)["bots/bob.html"]
    assert "It was withdrawn" in page
    assert "earlier versions" not in page


def test_a_disqualified_team_is_not_said_to_have_withdrawn(tmp_path):
    with write(fill(tmp_path, ["abcs"], ["ann", "bob"], 1)) as store:
        store.withdraw(["bob"])
    pages = pages_of(tmp_path, bot_notes={"bob": "It was disqualified."}, house_bots=["ann"])
    assert "It was disqualified. It is not ranked" in pages["bots/bob.html"]
    assert [path for path, page in pages.items() if "withdrawn" in page] == []
    assert "ann organiser" in Parsed(pages["boards/abcs.html"]).text


def test_a_side_is_called_what_the_narrator_calls_it(tmp_path):
    pages = pages_of(fill(tmp_path, ["abcs:seats=3"], ["ann", "bob", "cy"], 1))
    text = " ".join(Parsed(page).text for path, page in pages.items() if path.endswith(".html"))
    assert "Winning side: gang " in text
    assert "robbers-" not in text


def test_every_page_says_which_results_it_shows(tmp_path):
    navigation = Navigation("The ladder of round 2", [("Enter", "enter")])
    pages = pages_of(fill(tmp_path, ["abcs"], ["ann", "bob"], 1), navigation=navigation)
    for path in filter(lambda path: path.endswith(".html"), pages):
        page = Parsed(pages[path])
        assert "The ladder of round 2 Enter" in page.text
        assert "../" * path.count("/") + "enter" in page.addresses


def test_standings_show_each_weight_and_a_note_beside_its_team(tmp_path):
    placings = [
        Placing("ann", "v1", 1, 250, {"abcs": 1}, ""),
        Placing("cy", "", None, 0, {}, MARKUP),
    ]
    overall = Standings("Cup", ["abcs"], placings, [], False, {"abcs": 2.5})
    save_standings(fill(tmp_path, ["abcs"], ["ann", "bob"], 1), overall, "")
    text = Parsed(pages_of(tmp_path)["index.html"]).text
    assert f"abcs weight 2.5 1 ann 250.0 1 cy 0.0 – {MARKUP}" in text


def test_threads_can_share_a_site(folder, pages):
    with read(folder) as store, ThreadPoolExecutor(4) as threads:
        served = list(threads.map(Site(store, title=MARKUP).page, pages))
    assert served == [page.encode() for page in pages.values()]


def test_a_bot_has_a_rating_for_each_version_oldest_first(tmp_path):
    old, new = package("ann", "old"), package("ann", "new")
    fill(tmp_path, ["higgins"], [old, "bob"], 8)
    fill(tmp_path, ["higgins"], [new, "bob"], 8)
    pages = pages_of(tmp_path, anchor=("ann", 2000))
    history = Parsed(pages["bots/ann.html"]).text.partition("Versions over time")[2]
    assert re.search(rf"{old.version} .*? UTC \d+ ±\d+ 16 .* {new.version} .*? UTC 2000 ", history)
    assert old.version not in Parsed(pages["index.html"]).text


@pytest.mark.parametrize(
    "change", ["UPDATE boards SET rules_version = 99", "UPDATE boards SET name = 'gone'"]
)
def test_a_board_whose_rules_are_not_installed_has_results_but_no_replays(tmp_path, change):
    alter(fill(tmp_path, ["abcs"], ["ann", "bob"]), change)
    with read(tmp_path) as store:
        (board,), (lineup,) = store.boards(), store.lineups()
    renamed = type(lineup)(board, lineup.members, lineup.rotations)
    alter(tmp_path, f"UPDATE lineups SET board = '{board}', id = {renamed.id}")
    alter(tmp_path, f"UPDATE matches SET lineup = {renamed.id}")
    pages = pages_of(tmp_path)
    text = Parsed(pages[paths.board(board)]).text
    assert "4 matches" in text
    assert "There are no replays" in text
    assert replays(pages) == []


def test_a_broken_replay_says_so(tmp_path):
    alter(fill(tmp_path, ["abcs"], ["ann", "bob"], 1), "UPDATE matches SET choices = x'7f'")
    pages = pages_of(tmp_path)
    assert ["This replay is broken" in pages[path] for path in replays(pages)] == [True, True]


def test_a_folder_with_no_matches_yet_has_a_site(tmp_path):
    pages = pages_of(fill(tmp_path, ["abcs"], ["ann", "bob"], 0))
    assert "There are no matches to rate" in pages["index.html"]
    assert "no rated match" in pages["bots/ann.html"]


def test_a_provisional_bot_is_called_so_on_the_board_and_on_its_own_page(tmp_path):
    fill(tmp_path, ["abcs"], ["ash", "birch", "cedar"], groups=10)
    fill(tmp_path, ["abcs"], ["ash", "visitor"], groups=1)
    pages = {path: Parsed(page).text for path, page in pages_of(tmp_path).items()}
    assert "too few results for a rank: visitor." in pages["boards/abcs.html"]
    assert "Rank provisional" in pages["bots/visitor.html"]
    assert re.search(r"Rank \d of 3", pages["bots/ash.html"])


def test_the_page_of_a_bot_that_was_left_out_opens_with_the_reason(tmp_path):
    with write(fill(tmp_path, ["abcs"], ["ann", "bob"], 1)) as store:
        store.register_versions([package("cy")], None)
        store.exclude(Exclusion("abcs", package("cy").key, False, "did not start"))
    text = Parsed(pages_of(tmp_path)["bots/cy.html"]).text
    assert "Bot cy cy was left out of abcs: it did not start." in text
    assert "Faults" not in text


def test_a_board_that_is_ranked_by_score_leads_with_scores_and_explains_no_elo(tmp_path):
    folder = play_locally(tmp_path, ["openspiel.kuhn_poker"], ["random", "other=random"], 4)
    pages = pages_of(folder)
    for path in "index.html", paths.board("openspiel.kuhn_poker"), "bots/random.html":
        assert not re.search('400 Elo|One Elo|class="share"', pages[path])
    assert re.search(r"seat 0 -?\d\.\d+ wins \d+%", Parsed(pages["bots/random.html"]).text)


@pytest.mark.slow
def test_a_phone_has_room_for_names_and_buttons_for_fingers(tmp_path, page):
    names, boards = [f"Night Hawks {number}" for number in range(4)], ["abcs", "departed:seats=4"]
    placings = [Placing(name, "v", 1, 200, dict.fromkeys(boards, 1), teams=4) for name in names]
    overall = Standings("Cup", boards, placings, [], False, dict.fromkeys(boards, 1))
    save_standings(fill(tmp_path, boards, names, 2), overall, "")
    with read(tmp_path) as store:
        site = site_module.write_site(store, tmp_path / "site").parent
    page.set_viewport_size({"width": 360, "height": 700})

    def sizes(selector, side):
        return [each.bounding_box()[side] for each in page.locator(f"{selector}:visible").all()]

    for path in paths.INDEX, paths.points(names[0]), *map(paths.board, boards):
        page.goto((site / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert min(sizes(":is(.button, .more)", "height"), default=44) >= 44, path
        assert min(sizes("table:not(.grid) tbody th", "width")) >= 110, path
    headings = page.locator("#ranking thead th:visible").all()
    assert len({each.bounding_box()["y"] for each in headings}) == 1
