"""The addresses of the pages that have parameters, relative to the front page."""

from urllib.parse import quote

BRACKET = "bracket/"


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


def submission(number: int) -> str:
    return f"team/submissions/{number}"


def unrated(id: str) -> str:
    return f"team/unrated/{id}"


def unrated_replay(id: str) -> str:
    return f"unrated/{id}"
