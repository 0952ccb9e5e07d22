import csv
import json
import re
from dataclasses import replace

import pytest

from leaderboards.formats import OutputFormat
from leaderboards.rate import rate
from leaderboards.results import RatedBot
from leaderboards.tables import render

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
    assert re.fullmatch(r" *3  c +≤\d+ +2 +0-0-2 +1 +0% +0%", lines[6])
    assert lines[8].startswith("Role advantage over y, in Elo: x +")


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


def test_bounds_that_read_backwards_are_explained_with_the_ratings(results):
    board = rate(results("a > b"))
    a, b = board.rows
    assert a.low < b.high
    words = f"a is above b because its rating is higher, {a.elo:.0f} against {b.elo:.0f}."
    assert words in render([board], "table")
    assert "is above" not in render([rate(results(*["a > b"] * 50))], "table")
