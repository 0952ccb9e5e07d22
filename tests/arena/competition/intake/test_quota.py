import pytest

from arena.competition.intake.kept import archive_of
from arena.competition.intake.quota import enforce_quota
from arena.competition.registry import submissions
from tests.support.course import FIRST, SECOND, Course

SIZE = 10_240
"""Of the smallest archive."""


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def course(empty, tmp_path):
    return empty.copy(tmp_path)


def kept_with(course, quota, house_files=()):
    enforce_quota(course.registry, course.ledger().rounds, "owls", quota, house_files)
    sent = submissions.of_team(course.registry, "owls")[::-1]
    assert all(archive_of(course.registry, each) for each in sent if not each.is_deleted)
    return [each.number for each in sent if not each.is_deleted]


def extend(course, time):
    return course.arena("team", "extend", "owls", time, "--round", "One").stderr


def first_entry(course):
    ledger = course.ledger()
    return ledger.entries(ledger.rounds[0])["owls"].number


def test_the_oldest_versions_go_until_the_rest_fit(course):
    for number in range(6):
        course.send("owls", f"# {number}")
    assert kept_with(course, 6 * SIZE) == [1, 2, 3, 4, 5, 6]
    assert kept_with(course, 4 * SIZE) == [3, 4, 5, 6]
    assert len(list(course.out.glob("bots/*.tar"))) == 4 + 1  # The other is the organiser's.


def test_an_entry_and_the_last_one_on_time_stay_however_small_the_quota(course):
    course.send("owls", "replaced")
    course.send("owls", "on time")
    course.send("owls", "late", FIRST, hours=1, round=1)
    for number in range(4):
        course.send("owls", f"# {number}", SECOND)
    assert kept_with(course, 1) == [2, 3, 6, 7]


def test_files_that_another_team_or_the_organiser_has_too_stay_on_the_disk(course):
    copied, house_bot = course.send("owls", "same"), course.send("owls", "house")
    theirs = course.send("larks", "same")
    course.enter("owls", mark=1)
    course.enter("owls", mark=2)
    assert kept_with(course, 1, [house_bot.package.files]) == [3, 4]
    assert all(archive_of(course.registry, each) for each in (copied, house_bot, theirs))


def test_extra_time_never_makes_an_entry_of_a_version_that_is_gone(course):
    course.send("owls", "on time")
    course.send("owls", "an hour late", FIRST, hours=1)
    for number in range(2):
        course.send("owls", f"# {number}", SECOND)
    assert kept_with(course, 1) == [1, 3, 4]
    assert "Submission 2 would count, but its files were deleted" in extend(course, "2h")
    assert first_entry(course) == 1


def test_what_days_of_extra_time_would_make_count_outlasts_newer_versions(course):
    for hours in (-1, 1, 23, 47):
        course.send("owls", f"# {hours}", FIRST, hours=hours)
    for number in range(4):
        course.send("owls", f"# {number} for the second round", SECOND)
    assert kept_with(course, 2 * SIZE) == [1, 3, 4, 7, 8]
    assert "would count" not in extend(course, "1d")
    assert first_entry(course) == 3


def test_a_team_has_its_earlier_entry_again_when_extra_time_is_taken_back(course):
    course.send("owls", "on time")
    course.send("owls", "four days late", FIRST, hours=96)
    for number in range(2):
        course.send("owls", f"# {number}", SECOND)
    extend(course, "5d")
    assert (kept_with(course, 1), first_entry(course)) == ([1, 2, 3, 4], 2)
    extend(course, "0")
    assert first_entry(course) == 1
