"""The tables from which Canvas and Moodle import grades, and how a roster fills their columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.competition.registry.records import Student
from arena.competition.rules.roster import plain_heading

Cell = str | float | None

_EMAIL = "email", "emailaddress", "mail", "emailadresse"
_SCHOOLS_ID = "sisuserid", "idnumber", "studentid", "studentnumber", "userid", "id"
_LOGIN = "sisloginid", "loginid", "login", "username"


@dataclass(frozen=True)
class Platform:
    name: str
    columns: Mapping[str, Sequence[str]]
    """Its headings in order, each with the roster's plain headings that fill it, the best first."""
    keys: Sequence[str]
    """The headings by which it finds a student."""
    has_points_row: bool = False

    def knows(self, student: Student) -> bool:
        cells = self._cells(student)
        return not student.has_left and any(cells[heading] for heading in self.keys)

    def table(
        self, item: str, out_of: float, grades: Sequence[tuple[Student, float | None]]
    ) -> list[list[Cell]]:
        """It has one column of grades, since the platform would add up a total and its parts."""
        rows: list[list[Cell]] = [[*self.columns, item]]
        if self.has_points_row:
            rows.append(["Points Possible", *[None] * (len(self.columns) - 1), out_of])
        return rows + [[*self._cells(student).values(), grade] for student, grade in grades]

    def _cells(self, student: Student) -> dict[str, str]:
        own = {plain_heading(heading): cell for heading, cell in student.details.items()}
        # "ID" is Canvas's own number only in its gradebook. Another could be a classmate's there.
        if not own.keys().isdisjoint(["sisuserid", "sisloginid"]):
            own.setdefault("canvasuserid", own.pop("id", ""))
        return {
            heading: next(filter(None, map(own.get, sources)), "")
            for heading, sources in self.columns.items()
        }


CANVAS = Platform(
    "Canvas",
    {
        "Student": ("student", "name", "fullname"),
        "ID": ("canvasuserid",),
        "SIS User ID": _SCHOOLS_ID,
        "SIS Login ID": (*_LOGIN, *_EMAIL),
        "Section": ("section", "sections"),
    },
    keys=("ID", "SIS User ID", "SIS Login ID"),
    has_points_row=True,
)
MOODLE = Platform(
    "Moodle",
    {
        "First name": ("firstname", "vorname"),
        "Last name": ("lastname", "surname", "nachname"),
        "ID number": _SCHOOLS_ID,
        "Email address": _EMAIL,
        "Username": _LOGIN,
    },
    keys=("ID number", "Email address", "Username"),
)
