import pytest

from arena.config.tournament import ScheduleName
from arena.lineups import MatchId
from arena.schedules.bracket import BracketSchedule, read_bracket
from arena.schedules.ties import TieRules
from arena.store.reader import read
from arena.store.records import Exclusion, StoredGameFault
from arena.store.writer import write
from engine.game_faults import GameFault
from leaderboards.rating.bracket import TieEnding
from tests.support.brackets import BOARD, drawn, play_bracket, scripted


def only_tie(folder, draw):
    with read(folder) as store:
        return read_bracket(store, draw).stages[0].ties[0], store.count_all()


@pytest.mark.parametrize(
    ("script", "winner", "ending"),
    [
        ("aaa", "a", TieEnding.GROUPS),
        ("a=a=", "a", TieEnding.GROUPS),
        ("aabbb", "b", TieEnding.GROUPS),
        ("====a", "a", TieEnding.GROUPS),
        ("ab====a", "a", TieEnding.SUDDEN_DEATH),
        ("=" * 14 + "a", "a", TieEnding.SUDDEN_DEATH),
        ("=" * 15, "b", TieEnding.HIGHER_SEED),
    ],
)
def test_a_best_of_five_plays_just_the_groups_that_decide_it(tmp_path, script, winner, ending):
    draw = drawn(tmp_path, ["b", "a"], best_of=5)
    play_bracket(tmp_path, draw, scripted(script))
    tie, matches = only_tie(tmp_path, draw)
    assert (tie.winner.name, tie.ending, matches) == (winner, ending, 2 * len(script))


@pytest.mark.parametrize(("script", "points"), [("bbba", [1, 0]), ("ab==", [0.5, 0.5])])
def test_a_swiss_tie_plays_all_its_groups_and_may_be_drawn(tmp_path, script, points):
    draw = drawn(tmp_path, ["b", "a"], ScheduleName.SWISS, best_of=4, swiss_rounds=1)
    play_bracket(tmp_path, draw, scripted(script))
    with read(tmp_path) as store:
        assert [row.points for row in read_bracket(store, draw).table] == points
        assert store.count_all() == 8


def test_a_suspended_bot_loses_by_walkover_and_the_bracket_goes_on(tmp_path):
    draw = drawn(tmp_path, ["a", "b"])
    with write(tmp_path) as store:
        store.exclude(Exclusion(BOARD, draw.seeds[0], True, "crashed"))
        assert BracketSchedule(draw).next_groups(store) is None
    tie, _ = only_tie(tmp_path, draw)
    assert (tie.winner.name, tie.ending) == ("b", TieEnding.WALKOVER)


def test_a_group_in_which_the_game_fails_counts_as_drawn(tmp_path):
    draw = drawn(tmp_path, ["a", "b"])
    tie = only_tie(tmp_path, draw)[0]
    with read(tmp_path) as store:
        lineup, deals = TieRules(draw).next_deals(store, 1, tie)
    fault = GameFault(BOARD, b"", b"", False, "a bug", "")
    with write(tmp_path) as store:
        store.add_matches(
            [lineup], [], [], [StoredGameFault(MatchId(lineup.id, deals[0], 0), fault)]
        )
    play_bracket(tmp_path, draw, scripted("?bb"))
    tie, matches = only_tie(tmp_path, draw)
    assert ([group.winner and group.winner.name for group in tie.groups], matches) == (
        [None, "b", "b"],
        4,
    )
