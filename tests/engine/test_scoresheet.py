import pytest

from engine.rulings import Ground, Ruling
from engine.scoresheet import Adjudication, Evaluation, Scoresheet

MATED, MATES = Evaluation(0, -3), Evaluation(0, 3)


def sheet_of(*seats):
    sheet = Scoresheet()
    for seat, scores in enumerate(seats):
        for decision, score in enumerate(scores):
            if score is not None:
                given = Evaluation(score) if isinstance(score, int) else score
                sheet.evaluations[seat][decision] = given
    return sheet


@pytest.mark.parametrize(
    ("first", "second", "ruling"),
    [
        ([0, 500, 600], [0, -500, -900], Ruling(Ground.JUDGED_LOST, 1)),
        ([-500, MATED], [MATES, 500], Ruling(Ground.JUDGED_LOST, 0)),
        ([500, 499], [-500, -500], None),
        ([500, 500], [-499, -500], None),
        ([900, 900], [900, 900], None),
        ([500, 500, None], [-500, -500, -500], None),
        ([500], [-500], None),
        ([99, 10, -10], [99, 0, 0], Ruling(Ground.JUDGED_DRAWN)),
        ([0, 0, 0], [0, 0], None),
        ([0, 0, 0], [0, 0, MATES], None),
        ([0, 0, 0], [0, 0, 11], None),
    ],
)
def test_a_match_is_adjudicated_only_when_both_seats_keep_agreeing(first, second, ruling):
    adjudication = Adjudication(win=500, draw=10, moves=2, after=3)
    assert adjudication.ruling(sheet_of(first, second), [len(first), len(second)]) == ruling


def test_a_scoresheet_is_stored_whole():
    sheet = sheet_of([0, None, MATED], [5])
    sheet.clocks[1] = {0: 900, 1: 0}
    assert Scoresheet.unpack(sheet.pack()) == sheet
