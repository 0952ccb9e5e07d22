import pytest

from arena.competition.registry.records import Student
from arena.competition.rules.platforms import CANVAS, MOODLE


@pytest.mark.parametrize(
    ("details", "cells"),
    [
        (
            {"name": "Åsa", "canvas_user_id": "7", "user_id": "s1", "login_id": "asa"},
            ["Åsa", "7", "s1", "asa", ""],
        ),
        (
            {"Student": "Åsa", "ID": "7", "SIS User ID": "", "Section": "A"},
            ["Åsa", "7", "", "", "A"],
        ),
        ({"ID": "7", "E-mail": "a@x.test"}, ["", "", "7", "a@x.test", ""]),
    ],
    ids=["its group roster", "its gradebook", "a school's own id"],
)
def test_canvas_gets_only_its_own_number_as_the_id(details, cells):
    assert CANVAS.table("Bots", 100, [(Student("owls", details), 65)]) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Bots"],
        ["Points Possible", None, None, None, None, 100],
        [*cells, 65],
    ]


def test_moodle_gets_only_students_whom_it_can_find():
    details = {"First name": "Åsa", "Surname": "Ek", "Email address": "Asa@x.test"}
    student = Student("owls", details)
    assert MOODLE.table("Bots", 100, [(student, None)]) == [
        ["First name", "Last name", "ID number", "Email address", "Username", "Bots"],
        ["Åsa", "Ek", "", "Asa@x.test", "", None],
    ]
    others = Student("owls", {"Surname": "Ek"}), Student("owls", details, has_left=True)
    assert list(map(MOODLE.knows, [student, *others])) == [True, False, False]
