"""The organiser's commands: how they find the competition, what they publish and what they log."""

import pytest

from arena.competition.registry.served_file import save_copy
from tests.support.command import arena
from tests.support.course import Course


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def test_the_file_names_the_folder_from_anywhere_and_every_change_is_logged(course, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    for command in (
        "add wrens",
        "revoke wrens",
        "renew wrens",
        "extend wrens 36h --round 1",
        "disqualify wrens --reason copied",
        "reinstate wrens",
        "adjust wrens --points -2 --reason untidy",
    ):
        arena("team", *command.split(), course.file, cwd=elsewhere)
    assert list(elsewhere.iterdir()) == []
    assert "36.0 h in One" in course.arena("team", "list").stdout
    assert [line.split("  ")[2] for line in course.arena("log").stdout.splitlines()[5:]] == [
        "Added the team wrens.",
        "Revoked the token of wrens.",
        "Gave wrens a new token.",
        "Gave wrens 36.0 h past the deadline of One.",
        'Disqualified wrens, for the private reason "copied".',
        "Reinstated wrens.",
        'Adjusted the grade of wrens by -2, for the reason "untidy".',
    ]


def test_a_change_of_the_file_is_logged_line_by_line(course):
    save_copy(course.registry, course.file)
    course.file.write_text(course.file.read_text().replace("penalty = 10", "penalty = 50"))
    save_copy(course.registry, course.file)
    log = course.arena("log").stdout
    assert log.count("Changed") == 1
    assert '\n    +late = { period = "3d", penalty = 50 }\n' in log


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("add course.toml", "Give either"),
        ("add course.toml wrens", "is the last argument"),
        ("add --csv roster.csv typo.toml", 'no file "typo.toml"'),
        ("extend owls 400d course.toml", "at most 366 days"),
        ("extend owls 1d course.toml --round Three", "Three"),
    ],
)
def test_a_mistake_makes_no_team_and_no_second_competition(course, command, words):
    assert words in arena("team", *command.split(), cwd=course.folder, status=2).stderr
    assert len(course.registry.teams()) == 3
    assert not (course.folder / "results").exists()


def test_a_reason_is_published_only_if_the_organiser_says_so(course):
    course.enter("owls", "larks")
    course.fill_final(1)
    course.arena("team", "disqualify", "owls", "--reason", "broke rule 4", "--public")
    for file in ("standings.csv", "final/standings.csv", "final/site/index.html"):
        assert "disqualified: broke rule 4" in (course.out / file).read_text()
