import pytest

from leaderboards.files import seat_rows, table
from leaderboards.files.read import ReadOptions, read_results
from leaderboards.files.table import BadTable
from leaderboards.output.escape import csv_cell
from leaderboards.output.tables import render
from leaderboards.rating import notes
from leaderboards.rating.rate import rate

CLEAN = "match,bot,rank\n1,Zoë,1\n1,Al,2\n2,Zoë,1\n2,Al,1\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "header case": CLEAN.replace("match,bot,rank", ' Match,"BOT",Rank ').encode(),
    "title": f'sep=,\nThe "cup, 2024\n\n{CLEAN}'.encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "extra column": CLEAN.replace("\n", ',"a, b"\n').encode(),
    "trailing commas": CLEAN.replace("1\n", "1,,\n").encode(),
    "decimals": CLEAN.replace("1,Al,2", "1.0,Al,2.0").replace("Al,1", "Al,1.00").encode(),
    "decimal commas": CLEAN.replace(",", ";").replace("Al;1", "Al;1,0").encode(),
    "ordinals": CLEAN.replace("Al,1", "Al,1st").encode(),
    "decomposed accent": CLEAN.replace("ë", "e\u0308", 1).encode(),
    "joined files": CLEAN.replace("2,Zoë", "\ufeffmatch,bot,rank\n2,Zoë").encode(),
    **{
        encoding: CLEAN.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
}


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "results.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [rate(results) for results in read(path)]

    return load


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(load, content):
    (board,) = load(content)
    records = [(row.bot, row.wins, row.draws, row.losses) for row in board.rows]
    assert records == [("Zoë", 1, 1, 0), ("Al", 0, 1, 1)]
    assert render([board], "json") == render(load(CLEAN), "json")


HEAD = "match,bot,rank,team,group,seat\n"
REFUSED = {
    "": "the file is empty",
    "title\nmatch,bot,place\n": 'The columns are "match", "bot" and "place".*match, bot and rank',
    "match,bot,score\n1,a,1\n1,b,\n": "line 3: the score is missing",
    "match,bot,score\n1,a,1\n1,b,inf\n": 'line 3: the score "inf" is not a number',
    "match;bot;score\n1;a;1\n1;b;1,234\n": "line 3: the comma .* thousands or decimals",
    "match,bot,rank,Rank\n": 'line 1: two columns are called "rank"',
    f"title\n{HEAD}1,a,1\n\n1,b,\n": "line 5: the rank is missing",
    f"{HEAD}1,a,1\n,b,2\n": "line 3: the match is missing",
    f"{HEAD}1,a,1\n1,b,DNF\n": 'line 3: the rank "DNF" is not a place',
    f"{HEAD}1,a,1\n1,b,-1\n": 'line 3: the rank "-1"',
    f"{HEAD}1,a,1\n1,b,\x1b[2J{' ' * 100}\n": r'line 3: the rank "\\x1b',
    f"{HEAD}1,a,1,x\n1,b,2,x\n": 'line 3: team "x" of match "1" has rank "2" .* on line 2',
    f"{HEAD}1,al,1\n1,Al,2\n": 'line 3: the bot "Al" differs only in case .* "al" on line 2',
    f"{HEAD}1,a,1,,g\n1,b,2,,h\n": 'line 3: match "1" is in group "h" here but in group "g"',
    f"{HEAD}1,a,1,,,0\n1,b,2,,,1\n1,a,1,,,0\n": 'line 4: seat "0" of match "1" is also on line 2',
    f"{HEAD}1,a,1\n1,b,2\n2,a,1\n": 'line 4: match "2" has only this row',
    f'{HEAD}1,"a,1\n1,b,2\n': "line 2: this is not valid CSV",
    f"{HEAD}1,{'a' * 201},1\n1,b,2\n": "line 2: the bot is over the limit of 200",
    HEAD + "1,a,1\n" * 1001: "line 2: .* 1,001 rows, over the limit",
    HEAD + "".join(f"{n // 2},bot{n},1\n" for n in range(2002)): "2,002 bots on one board",
    "match,bot,rank\n1,Doe, Jo,1\n": "line 2: 4 cells, but the header has 3",
    "match,bot,rank,board\n1,a,1,x\n1,b,2,\n": "line 3: the board is missing",
    b"PK\x03\x04\x14\0\0\0\0\0 a workbook": "not a text file",
    CLEAN.encode("utf-16")[:-1]: "damaged",
}


@pytest.mark.parametrize(("content", "message"), REFUSED.items(), ids=REFUSED.values())
def test_what_is_ambiguous_is_refused_with_its_line_and_cause(load, content, message):
    with pytest.raises(BadTable, match=f"results.csv: .*{message}"):
        load(content)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (table, "MAX_BYTES"),
        (table, "MAX_ROWS"),
        (seat_rows, "MAX_BOARDS"),
        (seat_rows, "MAX_ROLES"),
        (seat_rows, "MAX_SEAT_PAIRS"),
    ],
)
def test_each_limit_of_size_is_held(load, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(BadTable, match="over the limit"):
        load(CLEAN)


def read(path):
    return read_results(path, ReadOptions()).boards


def test_a_header_alone_is_a_board_with_no_matches(load):
    (board,) = load("match,bot,rank\n")
    assert (board.matches, board.rows) == (0, [])


def test_an_export_is_split_by_board_and_by_version(load):
    first, second = load(
        "match,group,board,seat,bot,version,role,team,rank,score,turns,fault\n"
        f"m-0,g,tag,0,{csv_cell('-x')},07e1,it,it,1,,9,\n"
        f"m-0,g,tag,1,{csv_cell('-x')},ab12,runner,runner,2,,9,crash\n"
        'm-0,g,"race:a=1,b=2",0,p,1,runner,0,1,3,9,\n'
        'm-0,g,"race:a=1,b=2",1,q,1,runner,1,2,0,9,\n'
    )
    assert (first.board, [row.bot for row in first.rows]) == ("race:a=1,b=2", ["p", "q"])
    assert {row.bot: row.faults for row in second.rows} == {"-x@07e1": 0, "-x@ab12": 1}


@pytest.mark.parametrize(("cell", "faults"), [("FALSE", 0), ("0.0", 0), ("NA", 0), ("TRUE", 1)])
def test_a_fault_may_be_written_as_true_or_false(load, cell, faults):
    (board,) = load(f"match,bot,rank,fault\n1,a,1,\n1,b,2,{cell}\n")
    assert board.rows[1].faults == faults


def test_a_match_id_that_may_have_been_used_again_gets_a_note(load):
    (board,) = load("match,bot,rank\n" + "1,a,1\n1,b,2\n" * 2 + "2,a,1\n2,b,2\n" * 3)
    assert board.notes[0].startswith('Match "1" has a on lines 2 and 4')
    assert "2 matches have such a repeat" in board.notes[0]


@pytest.mark.parametrize("column", ["seat", "team", "version"])
def test_a_bot_that_is_plainly_meant_to_play_twice_in_a_match_gets_no_note(load, column):
    (board,) = load(f"match,bot,rank,{column}\n1,a,1,x\n1,b,2,y\n1,a,3,z\n")
    assert not any("used again" in note for note in board.notes)


def test_ranks_that_may_be_a_column_of_wins_get_a_note_on_their_board_alone(load):
    ranks = {"won": "10", "placed": "12", "from zero": "012", "drawn": "11"}
    rows = (f"{name},1,bot{n},{rank}\n" for name in ranks for n, rank in enumerate(ranks[name]))
    boards = load("board,match,bot,rank\n" + "".join(rows))
    assert [board.board for board in boards if notes.ZERO_AND_ONE in board.notes] == ["won"]


def test_without_ranks_the_higher_score_wins(load):
    (board,) = load("match;bot;score\n1;a;-0,5\n1;b;1e-3\n2;a;2\n2;b;2.0\n")
    assert [(row.bot, row.wins, row.draws) for row in board.rows] == [("b", 1, 1), ("a", 0, 1)]


def test_scores_that_are_not_numbers_are_ignored_unless_they_rank_the_board(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text("match,bot,rank,score\n1,a,1,3 sets\n1,b,2,1 set\n")
    file = read_results(path, ReadOptions())
    assert file.boards[0].score is None
    assert 'scores are not used, because of line 2: the score "3 sets"' in file.description
    with pytest.raises(BadTable, match='line 2: the score "3 sets" is not a number'):
        read_results(path, ReadOptions(by_score=True))
