import pytest

from arena.competition.intake.same_code import find_same_code
from arena.competition.registry.registry import Registry
from arena.devtools import scaffold
from tests.support import auction
from tests.support.submissions import send

CODE = "def score(option):\n    return option.steps\n"


@pytest.fixture
def registry(tmp_path):
    registry = Registry(tmp_path, create=True)
    registry.add_teams(["owls", "larks", "rooks"])
    return registry


def sharing(registry):
    return [same.teams for same in find_same_code(registry, ())]


@pytest.mark.parametrize(
    "copy",
    [
        {"bot.py": CODE},
        {"src/ours.py": CODE, "bot.toml": 'name = "ours"\nrun = ["python", "src/ours.py"]'},
        {"bot.py": "\ufeff" + CODE.replace("\n", "\r\n").replace("    ", "\t") + "\r\n"},
        {"bot.py": CODE, "README.md": "All our own work.", "__init__.py": "", ".gitignore": "x"},
    ],
    ids=["exact", "renamed", "saved on Windows", "with notes"],
)
def test_a_copy_is_found_even_if_it_failed_and_was_replaced(registry, caplog, copy):
    send(registry, "owls", {"bot.py": "first try"})
    send(registry, "owls", {"bot.py": CODE})
    assert not caplog.messages
    send(registry, "larks", copy, passes=False, failed_size=1)
    send(registry, "larks", {"bot.py": "something else"})
    assert sharing(registry) == [{"owls": 2, "larks": 1}]
    assert caplog.messages == [
        "These teams sent the same code, in this order: owls (submission 2), larks (submission 1)."
    ]


def test_a_shared_library_or_a_teams_own_earlier_code_is_no_copy(registry):
    for team in ("owls", "owls", "larks"):
        send(registry, team, {"bot.py": f"name = '{team}'", "vendor/library.py": CODE})
    assert sharing(registry) == []


@pytest.mark.parametrize("protocol", scaffold.STARTERS)
def test_an_unchanged_starter_is_no_copy_but_the_same_change_to_it_is(registry, protocol):
    def starter(team):
        return scaffold.project(team, "python", scaffold.default_game(), protocol)

    for team in ("owls", "larks"):
        send(registry, team, starter(team))
    assert sharing(registry) == []
    send(registry, "rooks", {"mine.py": CODE})
    send(registry, "larks", starter("larks") | {"bot.py": CODE})
    assert sharing(registry) == [{"rooks": 1, "larks": 2}]


def test_a_game_that_has_no_starter_is_no_obstacle(registry):
    for team in ("owls", "larks"):
        send(registry, team, {"bot.py": CODE}, games=[auction.GAME])
    assert sharing(registry) == [{"owls": 1, "larks": 1}]


def test_submissions_from_before_there_were_fingerprints_are_compared(registry):
    send(registry, "owls", {"bot.py": CODE})
    with registry.transaction() as sql:
        sql.execute("DELETE FROM fingerprints")
    send(registry, "larks", {"other.py": CODE})
    assert sharing(registry) == [{"owls": 1, "larks": 1}]
