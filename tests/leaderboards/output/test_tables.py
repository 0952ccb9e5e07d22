import csv
import json
import re
from dataclasses import replace

import pytest

from leaderboards.output.formats import OutputFormat
from leaderboards.output.tables import rating_cells, render
from leaderboards.rating import notes
from leaderboards.rating.leaderboard import RoleMatchup
from leaderboards.rating.rate import rate
from leaderboards.rating.results import RatedBot

EDGES = {
    "fifty to nil": ["a > b"] * 50,
    "all draws": ["a = b"] * 20,
    "one match": ["a > b"],
    "no matches": [],
    "one side": ["a+b"],
    "fixed roles": ["a:x > b:y", "b:y > a:x"],
    "two pools": ["a > b", "c = d"],
}


@pytest.mark.parametrize("matches", EDGES.values(), ids=EDGES)
def test_thin_results_give_finite_numbers_and_a_note_in_every_form(results, matches):
    boards = [rate(results(*matches, players=[RatedBot(name) for name in "abcd"]))]
    (board,) = json.loads(render(boards, "json"), parse_constant=pytest.fail)
    assert board["matches"] == len(matches)
    assert board["notes"]
    for form in OutputFormat:
        assert not re.search(r"\b(nan|inf)\b", render(boards, form, detail=True))


def test_json_has_the_promised_keys(results):
    (board,) = json.loads(render([rate(results("a > b"))], "json"))
    assert board.keys() >= {"board", "matches", "notes", "rows"}
    promised = "rank bot elo low high matches wins draws losses faults"
    assert list(board["rows"][0])[:10] == promised.split()


def test_the_table_shows_doubt_bounds_roles_and_faults(results):
    matches = ["a:x > b:y"] * 3 + ["b:x > a:y", "a:y > b:x", "a:x > c:y!", "b:y > c:x"]
    lines = render([rate(results(*matches))], "table").splitlines()
    assert lines[0] == "board: 7 matches"
    assert re.fullmatch(r" *1  a +\d+ +±\d+ +≈ \d+% +6 +5-0-1 +0 +100% +50%", lines[4])
    assert re.fullmatch(r" *3  c +\d+ +≤\d+ +2 +0-0-2 +1 +0% +0%", lines[6])
    assert lines[9].startswith("Playing as x gives no clear advantage over playing as y (")


def test_many_roles_and_opponents_are_split_to_stay_within_100_columns(results):
    names = [f"a-rather-long-name-{n}" for n in range(12)]
    matches = [f"{a}:role-{n} > {b}:other" for n, a in enumerate(names) for b in names if a != b]
    text = render([rate(results(*matches))], "table", detail=True)
    assert max(map(len, text.splitlines())) <= 100
    assert all(f"as role-{n}" in text for n in range(12))
    assert text.split().count("1-0-1") == 12 * 11


def test_several_boards_come_with_a_warning_not_to_compare_them(results):
    board = rate(results("a > b"))
    assert "between boards" in render([board, board], "table")
    assert "between boards" not in render([board], "table")


def test_names_stay_text_in_every_form(results):
    names = ["=cmd|x", "\x1b[31m\n007"]
    table = results("a:x > b:y", "b:x > a:y", "a:x > b:y")
    boards = [rate(replace(table, board=names[1], roles=names, players=list(map(RatedBot, names))))]
    for form in OutputFormat:
        assert "\x1b" not in render(boards, form, detail=True)
    assert [row["bot"] for row in json.loads(render(boards, "json"))[0]["rows"]] == names
    for detail in (False, True):
        first = next(csv.DictReader(render(boards, "csv", detail=detail).splitlines()))
        assert first["bot"] == "'=cmd|x"
    lines = [line for line in render(boards, "markdown").splitlines() if line.startswith("|")]
    assert len(lines) == 4
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in lines}) == 1


def test_ratings_fall_down_the_table_even_when_a_bound_is_below_the_next_rating(results):
    board = rate(results(*["a > b"] * 3, *["b > c"] * 7, "c > b"))
    (top, bound), (second, _), _ = (rating_cells(row.rating) for row in board.rows)
    assert int(bound.removeprefix("≥")) < int(second) < int(top)


@pytest.mark.parametrize("matches", EDGES.values(), ids=EDGES)
def test_every_note_fits_on_one_line(results, matches):
    board = rate(results(*matches, players=list(map(RatedBot, "abcd"))), anchor=("a", 1000))
    assert not re.search(r"\n  [a-z]", render([board], "table").rpartition("\n\n")[2])


def test_a_board_of_many_sides_shows_win_rates_beside_the_average(results):
    text = render([rate(results(*["a > b = b = b"] * 3, "b > a = b = b"))], "table", detail=True)
    assert re.search(r"Win rate +Average\n.*\n *1  a .* 75% +25%\n *2  b .* 8% +25%", text)
    assert "W-D-L" not in text
    assert "shared last place" in " ".join(text.split())


def test_a_role_advantage_says_how_many_seats_each_role_had(results):
    matches = ["a:police+a:police > b:gang", "b:police+b:police > a:gang"] * 9
    text = render([rate(results(*matches, "a:gang > b:police+b:police"))], "table")
    assert "With 2 seats as police and 1 as gang, playing as police gives an advantage of" in text


@pytest.mark.parametrize(
    ("elo", "margin", "words"),
    [
        (68, 40, "an advantage of 68 ±40 Elo over playing as y."),
        (20, 40, "no clear advantage over playing as y (20 ±40 Elo)."),
        (915, 1199, "no clear advantage over playing as y (too few results to measure it)."),
        (915, 600, "an advantage of at least 315 Elo over playing as y."),
    ],
)
def test_a_role_advantage_has_no_figure_that_its_margin_makes_useless(elo, margin, words):
    note = notes.role_advantage(RoleMatchup("x", 1, "y", 1, elo, margin))
    assert note == f"Playing as x gives {words}"


def test_new_csv_columns_come_after_the_released_ones(results):
    header = render([rate(results("a > b"))], "csv").splitlines()[0]
    assert header.startswith(
        "board,rank,bot,elo,low,high,matches,wins,draws,losses,faults,version,remote,bound,"
        "stronger_than_next,tier,pool,notes,margin,"
    )
