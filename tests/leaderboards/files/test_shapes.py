import json
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboards.files.read import ReadOptions, read_results
from leaderboards.files.table import BadTable

# Every file here holds these three games: the first player wins, the second wins, and a tie.
PLAYERS = [("ann", "bob"), ("bob", "cat"), ("cat", "ann")]
GAMES = ["ann > bob", "bob < cat", "cat = ann"]


def csv_file(header, *results):
    rows = (",".join([*names, result]) for names, result in zip(PLAYERS, results, strict=True))
    return "\n".join([header, *rows]) + "\n"


def pgn_game(white, black, result, moves="1. e4 {a comment\n\nof two lines} e5"):
    tags = f'[Event "Cup"]\n[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]'
    return f"{tags}\n\n{moves} {result}\n"


BATTLES = [
    {"model_a": one, "model_b": other, "winner": winner, "conversation": [{"role": "user"}]}
    for (one, other), winner in zip(PLAYERS, ["model_a", "model_b", "tie (bothbad)"], strict=True)
]
LISTS = [
    {"players": names, "ranks": ranks, "errors": [0, 0], "test_data": {"seed": 1}}
    for names, ranks in zip(PLAYERS, [[0, 1], [1, 0], [0, 0]], strict=True)
]
PGN = [
    pgn_game(*names, result)
    for names, result in zip(PLAYERS, ["1-0", "0-1", "1/2-1/2"], strict=True)
]
CHESS, FOOTBALL, NO_ROLES = ["black", "white"], ["away", "home"], [""]
SHAPES = {
    "chess results": (csv_file("White,Black,Result", "1-0", "0–1", "½-½"), CHESS),
    "colours": (csv_file("white_id,black_id,winner", "white", "Black", "draw"), CHESS),
    "points for white": (csv_file("white,black,score", "1.0", "0", "0.5"), CHESS),
    "two scores": (
        csv_file("home_team,away_team,home_score,away_score", "10,9", "0,2", "1,1"),
        FOOTBALL,
    ),
    "scores and letters": (
        csv_file("HomeTeam,AwayTeam,FTHG,FTAG,FTR", "1,0,H", "0,2,A", "1,1,D"),
        FOOTBALL,
    ),
    "a score line": (csv_file("Home,Away,Score", "10:9", "0 - 2", "1-1"), FOOTBALL),
    "a full-time score": (csv_file("Team 1,Team 2,FT", "2-1", "0-2", "1-1"), NO_ROLES),
    "football pools": (csv_file("Home,Away,Result", "1", "2", "X"), FOOTBALL),
    "names": (csv_file("Player 1,Player 2,Winner", "Ann", "cat", "tie"), NO_ROLES),
    "numbers": (csv_file("player1,player2,winner", "1", "2", "draw"), NO_ROLES),
    "numbered scores": (csv_file("team1,team2,score1,score2", "-1,-2", ".5,1", "3,3.0"), NO_ROLES),
    "letters": (csv_file("model_a,model_b,winner", "A", "B", "both_bad"), NO_ROLES),
    "a column for each winner": (
        csv_file("model_a,model_b,winner_model_a,winner_model_b", "1,0", "0,1", "0,0"),
        NO_ROLES,
    ),
    "left and right": (csv_file("left,right,winner", "left", "right", "tie"), NO_ROLES),
    "a result that is no result": (
        csv_file("left,right,result,winner", "mate,ann", "time,cat", "agreed,tie"),
        NO_ROLES,
    ),
    "a title": ("left,right\n\n" + csv_file("left,right,result", "win", "loss", "draw"), NO_ROLES),
    "json lines": ("\n".join(map(json.dumps, BATTLES)), NO_ROLES),
    "json in a code fence": (f"```json\n// Cup\n{json.dumps(BATTLES)}\n```", NO_ROLES),
    "a json list": (json.dumps(BATTLES, indent=2), NO_ROLES),
    "lists": ("\r\n\r\n".join(map(json.dumps, LISTS)), NO_ROLES),
    "pgn": ("\n".join(PGN), CHESS),
    "pgn with no blank lines between games": ("".join(PGN).replace("\n", "\r"), CHESS),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (path := tmp_path / "results").write_bytes(text.encode())
        return read_results(path, ReadOptions(**options))

    return read


def games(file):
    (results,) = file.boards
    names = [results.players[player].name for player in results.player]
    pairs = zip(names[::2], names[1::2], results.rank[::2], results.rank[1::2], strict=True)
    return [f"{one} {'=><'[(a < b) + 2 * (a > b)]} {other}" for one, other, a, b in pairs]


@pytest.mark.parametrize(("text", "roles"), SHAPES.values(), ids=SHAPES)
def test_each_shape_gives_the_same_games_and_only_real_roles(read, text, roles):
    file = read(text)
    assert games(file) == GAMES
    assert (file.boards[0].roles, file.boards[0].notes) == (roles, [])


def test_the_winner_column_comes_first_unless_a_column_marks_a_tie(read):
    text = (
        "loser_id,winner_id,loser_name,winner_name,score,draw\n1,2,a,b,6-4 6-3,0\n1,2,a,b,,TRUE\n"
    )
    assert games(read(text)) == ["b > a", "b = a"]


@pytest.mark.parametrize(
    ("headings", "scores", "result"),
    [
        ("Winner score,Loser score", ["2,0", "1,1"], "Winner score,Loser score"),
        ("Score", ["2-0", "1-1"], "Score"),
        ("Result", ["1-0", "1/2-1/2"], "Result"),
    ],
)
def test_a_winner_with_the_losers_score_is_a_tie_or_a_win_as_the_user_says(
    read, headings, scores, result
):
    text = f"Winner,Loser,{headings}\na,b,{scores[0]}\nb,a,{scores[1]}\n"
    with pytest.raises(BadTable, match=f'line 3: .* --result "{result}" .* --result "Winner"'):
        read(text)
    assert games(read(text, result=result.split(","))) == ["a > b", "b = a"]
    assert games(read(text, result=["Winner"])) == ["a > b", "b > a"]


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser,score,draw\na,b,1-1,no\n",
        "winner,score,loser,score\na,2,b,1\n",
        "winner,loser,winner_score,loser_score\na,b,walkover,\n",
        '{"winner": "a", "loser": "b", "score": [2, 1]}',
    ],
)
def test_scores_that_leave_no_doubt_about_the_winner_are_ignored(read, text):
    assert games(read(text)) == ["a > b"]


@pytest.mark.parametrize(
    "options",
    [
        {"result": ["away_score", "home_score"]},
        {"result": ["away_score", "home_score"], "players": ["away", "home"]},
        {"result": ["home_score", "away_score"], "players": ["home", "away"]},
    ],
)
def test_each_chosen_score_goes_to_its_own_player(read, options):
    file = read("away,home,away_score,home_score\na,h,3,1\n", **options)
    assert (games(file), file.boards[0].score.tolist()) == (["h < a"], [1, 3])


@pytest.mark.parametrize(
    ("text", "result"),
    [("away,home,score\na,h,3-1\n", []), ("away,x,home,y\na,3,h,1\n", ["x", "y"])],
)
def test_with_away_before_home_the_user_says_whose_score_is_first(read, text, result):
    with pytest.raises(BadTable, match='--players "away,home" or --players "home,away"'):
        read(text, result=result)
    assert games(read(text, result=result, players=["away", "home"])) == ["h < a"]
    assert games(read(text, result=result, players=["home", "away"])) == ["h > a"]


@pytest.mark.parametrize("players", [[], ["black", "white"]])
def test_a_chess_result_always_has_white_first(read, players):
    assert games(read("black,white,result\nb,w,1-0\n", players=players)) == ["w > b"]


def test_a_player_whose_name_looks_like_a_column_is_not_read_as_one(read):
    assert games(read("player1,player2,winner\n2,1,1\n1,7,7\n")) == ["2 < 1", "1 < 7"]
    assert games(read("player1,player2,winner\n2,1,1\n5,7,2\n")) == ["2 > 1", "5 < 7"]


def test_the_role_follows_the_column_and_neutral_ground_has_none(read):
    (results,) = read("away,home,winner,neutral\na,b,a,FALSE\na,b,a,TRUE\n").boards
    assert [results.players[player].name for player in results.player[:2]] == ["b", "a"]
    assert [results.roles[role] for role in results.role] == ["home", "away", "", ""]


def test_two_scores_are_kept_as_scores(read):
    (results,) = read(SHAPES["two scores"][0], by_score=True).boards
    assert (results.by_score, results.score.tolist()) == (True, [10, 9, 0, 2, 1, 1])


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([pgn_game("ann", "dan", "*"), *PGN]),
        SHAPES["two scores"][0] + "ann,dan,NA,NA\n",
        SHAPES["chess results"][0] + "ann,dan,\n",
    ],
)
def test_unfinished_games_are_left_out_and_counted(read, text):
    file = read(text)
    assert games(file) == GAMES
    assert "Left out 1 game with no result." in file.description


def test_a_game_with_an_unknown_player_is_left_out_and_counted(read):
    file = read("\n".join([*PGN, pgn_game("?", "ann", "1-0")]))
    assert games(file) == GAMES
    assert 'Left out 1 game with a player called "?".' in file.description


def test_lists_may_have_many_players_with_faults_and_scores(read):
    line = {"players": list("abc"), "ranks": [1, 0, 1], "errors": [0, 0, 1], "scores": [1, 2.5, 1]}
    (results,) = read(json.dumps(line)).boards
    assert (results.rank.tolist(), results.score.tolist()) == ([1, 0, 1], [1, 2.5, 1])
    assert results.fault.tolist() == [False, False, True]


AMBIGUOUS = [
    (
        csv_file("red,blue,winner", "red", "blue", "tie"),
        'are "red", "blue" and "winner".* --players',
        {"players": ["red", "blue"]},
    ),
    (
        csv_file("left,right,verdict", "left", "right", "tie"),
        '"verdict".* --result COLUMN',
        {"result": ["verdict"]},
    ),
    (
        csv_file("left,right,white,black,winner", "x,y,left", "x,y,right", "x,y,tie"),
        '"white" and "black", or in "left" and "right".* --players',
        {"players": ["right", "left"]},
    ),
    (
        csv_file("home,away,home goals,away goals,winner", "1,0,ann", "0,1,cat", "1,1,ann"),
        'line 4: .* --result "home goals,away goals" or --result "winner"',
        {"result": ["home goals", "away goals"]},
    ),
    (
        csv_file("left,right,winner", "ann", "cat", ""),
        "line 4: .* --blank tie",
        {"blank_is_tie": True},
    ),
]


@pytest.mark.parametrize(("text", "message", "options"), AMBIGUOUS)
def test_an_ambiguous_file_names_the_flag_that_then_settles_it(read, text, message, options):
    with pytest.raises(BadTable, match=message):
        read(text)
    assert games(read(text, **options)) == GAMES


REFUSED = {
    csv_file("left,right,winner", "ann", "dan", "tie"): 'line 3: "dan" in "winner" is not a result',
    csv_file("left,right,winner", "0", "1", "tie"): 'line 2: "0" in "winner" is not a result',
    csv_file("left,right,result", "1", "-1", "0"): 'line 3: "-1" in "result" is not a result',
    csv_file("white,black,result", "Jan-00", "0-1", "*"): 'line 2: "Jan-00"',
    csv_file("left,right,left_score,right_score", "1,0", "1,", "1,1"): "line 3: only one of",
    "left,right,winner\na,b,a\nb,A,b\n": 'line 3: the bot "A" differs only in case',
    "left,right,winner\na,b,a\nb,,b\n": "line 3: the bot is missing",
    '{"left": "a", "right": "b", "winner": "a"}\n\n{"left": "a",': "line 3: .* not valid JSON",
    '{"left": ["a"], "right": "b", "winner": "b"}': 'line 1: "left" holds a list',
    '{"players": ["a", "b"], "ranks": [0, 1]}\n7': "line 2: this is not a JSON object",
    '{"players": ["a", "b"], "ranks": [0]}': 'line 1: "ranks" must be a list with an entry',
    '{"players": "ab", "ranks": [0, 1]}': 'line 1: "players" must be a list',
    '{"players": ["a", "b"]}': "line 1: the rank is missing",
    '{"a": ' + "[" * 100_000: "line 1: .*JSON",
    "\n".join(
        [pgn_game("a", "b", "1-0", "1. e4 {"), pgn_game("a", "b", "1-0", "")]
    ): "no closing }",
    "\n".join([PGN[0], pgn_game("a", "b", "2")[:-1], pgn_game("a", "b", "?!")]): r'line \d+: "\?!"',
}


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=REFUSED.values())
def test_a_file_that_cannot_be_read_is_refused_with_its_line_and_cause(read, text, message):
    with pytest.raises(BadTable, match=message):
        read(text)


def test_a_flag_that_names_no_column_lists_the_columns(read):
    with pytest.raises(BadTable, match=r'--players names "blue".* "left", "right" and "winner"'):
        read(SHAPES["left and right"][0], players=["left", "blue"])


def test_without_the_chess_library_pgn_says_how_to_install_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "chess.pgn", None)
    with pytest.raises(BadTable, match=r'pip install "\.\[pgn\]"'):
        read(PGN[0])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([text for text, _ in SHAPES.values()]), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, len(text)))
    damaged = text[:start] + data.draw(st.text('",{}[]\n0-a', max_size=3)) + text[end:]
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(damaged.encode())
    with suppress(BadTable):
        assert read_results(path, ReadOptions()).boards


def test_a_pgn_game_whose_tag_and_moves_disagree_is_named_and_left_out(tmp_path, caplog):
    endings = [
        ("1-0", "1. e4 {not 0-1} e5 ; nor 1/2-1/2\n2. O-O 1-0"),
        ("0-1", "1. d4 d5 {agreed} 1/2-1/2"),
        ("1-0", "1. c4 *"),
        ("*", "1. c4 1-0"),
    ]
    game = '[Event "Won 0-1"]\n[White "Ash"]\n[Black "Elm"]\n[Result "{}"]\n\n{}\n\n'
    (path := tmp_path / "club.pgn").write_text("".join(game.format(*each) for each in endings))
    (board,) = read_results(path, ReadOptions()).boards
    assert [
        board.players[player].name for player in board.player[board.rank == board.rank.min()]
    ] == ["Ash"] * 3
    assert len(board.player) == 6
    assert caplog.messages == [
        'Left out game 2 on line 10, "Ash" against "Elm": its Result tag says 0-1, but its moves '
        "end with 1/2-1/2."
    ]


@pytest.mark.parametrize(
    ("moves", "repeats"), [("1. f3 {{{0}s}} e5 2. g4 Qh4#", [(20, 2)]), ("", [])]
)
def test_pgn_games_with_the_same_players_and_moves_are_repeats(tmp_path, moves, repeats):
    game = '[Event "?"]\n[Round "{0}"]\n[White "{1}"]\n[Black "{2}"]\n[Result "0-1"]\n\n' + moves
    games = [
        game.format(number, *pair) + " 0-1\n\n" for number, pair in enumerate(["ab", "ba"] * 10)
    ]
    (path := tmp_path / "engines.pgn").write_text("".join(games))
    (board,) = read_results(path, ReadOptions()).boards
    assert [(each.matches, each.evidence) for _, each in board.repeats] == repeats
