import pytest

from arena.competition.registry.records import Student
from arena.competition.rules.roster import next_roster


def roster(headings, *rows):
    return [Student("owls", dict(zip(headings.split(), row.split(), strict=True))) for row in rows]


OLD = next_roster([], roster("row id mail", "1 71 a@x", "2 72 b@x", "3 73 c@x"))


@pytest.mark.parametrize(
    ("new", "ids"),
    [
        (roster("row id mail", "1 73 c@x", "2 71 a@x", "3 72 b@x"), [3, 1, 2]),
        (roster("row id mail", "1 71 new@x", "2 72 B@X", "3 73 c@x"), [1, 2, 3]),
        (roster("E-mail grade", "b@x 1.3", "a@x 2.0", "c@x 1.7"), [2, 1, 3]),
        (roster("row id mail", "1 71 a@x", "2 72 b@x", "3 74 d@x"), [1, 2, 4, 3]),
    ],
    ids=["another order", "a corrected cell", "other columns", "a new student in an old row"],
)
def test_a_student_is_recognised_in_a_new_roster(new, ids):
    assert [student.id for student in next_roster(OLD, new)] == ids
