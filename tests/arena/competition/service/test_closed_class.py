"""What a class sees on a real service: announcements, its own grades, and nothing as a stranger."""

import pytest

from arena.competition.registry.registry import Registry
from arena.lineups import make_secret
from arena.programs.competition_file import read_competition
from arena.store.reader import read
from engine.errors import BadInput
from tests.support.competition import Service, Team, refused
from tests.support.course import FILE, Course
from tests.support.web import Visitor, words

CLOSED = f'{FILE}public = false\nseed = "1"\ngrade = {{ baselines.random = 60, unclear = 0.25 }}\n'

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(
        tmp_path_factory.mktemp("class"), CLOSED.replace('"course"', '"results"'), "results"
    )
    course.enter("larks", "rooks")
    course.enter("owls", hours=1)
    course.fill_final(1)
    course.fill_final(2)
    return course


@pytest.fixture(scope="module")
def service(course):
    with Service(course.folder, course.file.read_text()) as service:
        yield service


@pytest.fixture
def owls(service):
    return Team(service, "owls", Registry(service.out).renew("owls"))


def test_results_need_a_sign_in_on_both_ports(service, owls):
    stranger, member = Visitor(service.web), Visitor(service.web, owls)
    for path in ("", "index.html", "rounds/1/final/", "rounds/1/final/index.html"):
        assert stranger.get(path).url.endswith("/sign-in")
        assert "larks" in member.get(path).text
    assert member.get("index.html").headers["Cache-Control"].startswith("private")
    assert stranger.get("bracket/").url.endswith("/sign-in")
    with refused("UNAUTHENTICATED"):
        service.board("abcs")
    assert "abcs" in owls.arena("status").stdout


def test_an_announcement_is_shown_at_once_as_text_until_it_is_removed(course, service, owls):
    def shown():
        pages = [words(member.get(path)) for path in ("index.html", "team")]
        return [text in each for each in (*pages, owls.arena("status").stdout)]

    member, text = Visitor(service.web, owls), "Use <b>café</b> & tea."
    assert shown() == [False] * 3
    course.arena("announce", text)
    assert shown() == [True] * 3
    course.arena("announce", "--remove", 1)
    assert shown() == [False] * 3
    for mistake in ([" "], ["x" * 2001], ["--remove", 1], []):
        course.arena("announce", *mistake, status=2)


def test_a_team_sees_the_gradebooks_grade_and_nothing_about_one_student(course, service, owls):
    adjust = "team", "adjust", "owls", "--points"
    course.arena(*adjust, 5, "--reason", "found a bug")
    course.arena(*adjust, -9, "--reason", "was absent", "--student", "009")
    course.arena("team", "adjust", "larks", "--points", 1, "--reason", "helped others")
    row, grade = course.grades()["007"], owls.call("GetStatus").grade
    share = {"yes": 1, "not yet clear": 0.25, "no": 0}[row["One beats random"]]
    earned = 60 * share + 0.4 * float(row["One points"])
    first = grade.rounds[0]
    assert [first.earned, first.penalty, first.grade, grade.total, grade.out_of] == pytest.approx(
        [earned, 10, 0.9 * earned, float(row["total"]), 100], abs=0.01
    )
    for text in (words(Visitor(service.web, owls).get("team")), owls.arena("status").stdout):
        for part in (f"{grade.total:.2f} of 100", "10%", "found a bug"):
            assert part in text
        assert "was absent" not in text
        assert "helped others" not in text


def test_a_guessable_seed_is_not_the_secret_of_any_ladder(course):
    for round in course.ledger().rounds:
        with read(round.folder) as ladder:
            assert ladder.secret() != make_secret("1")


def test_a_closed_class_that_anyone_could_join_is_refused(tmp_path):
    (tmp_path / "cup.toml").write_text('games = ["abcs"]\npublic = false\n[sign_up]')
    with pytest.raises(BadInput, match="anyone could sign up"):
        read_competition(tmp_path / "cup.toml")
