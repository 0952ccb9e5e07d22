from leaderboards.leaderboard import Leaderboard, Record, anchor_names, rate
from leaderboards.reader import read


def test_a_program_written_against_the_released_names_still_rates_a_file(tmp_path):
    (path := tmp_path / "cup.csv").write_text("match,bot,rank\n1,ann,1\n1,bob,2\n")
    (results,) = read(path)
    board = rate(results, anchor=("bob", 1000))
    assert isinstance(board, Leaderboard)
    assert board.head_to_head(0, 1) == Record(wins=1, draws=0, losses=0)
    assert anchor_names(results.players) == {"ann": 0, "bob": 1}
