"""The addresses of the pages that have parameters, relative to the front page."""

from urllib.parse import quote, urlencode

BRACKET = "bracket/"
NEW_TABLE = "team/table"
STAFF = "staff"


def home(folder: str) -> str:
    """The way back from a folder to the front page's."""
    return "../" * folder.count("/")


def round(number: int) -> str:
    return f"rounds/{number}/"


def ladder(round_number: int) -> str:
    return f"{round(round_number)}ladder/"


def old_ladder(round_number: int, number: int) -> str:
    return f"{round(round_number)}ladder-{number}/"


def final(round_number: int) -> str:
    return f"{round(round_number)}final/"


def rules(game: str) -> str:
    return f"games/{quote(game)}"


def starter(game: str, language: str) -> str:
    return f"starters/{quote(game)}/{language}.zip"


def for_staff(page: str, team: str, **more: object) -> str:
    """A team's name may hold any character, so it is in the query and not in the path."""
    return f"{STAFF}/{page}?{urlencode({'team': team, **more})}"


def submission(number: int) -> str:
    return f"team/submissions/{number}"


def table(id: str) -> str:
    return f"{NEW_TABLE}/{id}/"


def unrated(id: str) -> str:
    return f"team/unrated/{id}"


def unrated_replay(id: str) -> str:
    return f"unrated/{id}"
