"""Finals and late entries whose bots no longer start, or are hard to find."""

import os

import pytest

from arena.competition.finals import play
from arena.packages.archive import ArchiveStore
from arena.store.versions import open_resolver
from arena.store.writer import write
from tests.support.competition import RANDOM
from tests.support.course import FILE, ONE_ROUND, Course

pytestmark = pytest.mark.slow


def breaks_with(file):
    return f"import os\nassert not os.path.exists({str(file)!r}), 'private words'\n{RANDOM}"


def test_a_final_of_two_bots_ends_if_one_of_them_fails(tmp_path):
    course = Course(tmp_path, ONE_ROUND)
    course.enter("owls")
    course.send("larks", breaks_with(tmp_path))
    assert "Final standings" in course.final().stdout
    assert course.points() == {"owls": "100.0", "larks": "0.0", "rooks": "0.0"}
    assert "was left out" in course.standings()["larks"]["note"]
    assert not play.is_due(course.ledger(), course.ledger().rounds[0])
    course.arena("publish", "--to", "public")
    files = (path for path in (tmp_path / "public").rglob("*") if path.is_file())
    text = b"".join(path.read_bytes() for path in files)
    assert not any(word in text for word in (b"private words", os.fsencode(tmp_path)))


def test_a_late_entry_gets_no_points_if_it_fails_but_waits_if_every_bot_does(tmp_path):
    course, outage, bug = Course(tmp_path, ONE_ROUND), tmp_path / "outage", tmp_path / "bug"
    for team in ("owls", "larks"):
        course.send(team, f"{breaks_with(outage)}# {team}\n")
    course.final()
    before = course.points()
    course.arena("team", "extend", "rooks", "1d")
    course.send("rooks", breaks_with(bug), hours=1)
    outage.touch()
    bug.touch()
    assert "too few of the bots qualified" in course.final(status=1).stderr
    assert course.grades()["010"]["provisional"] == "true"
    outage.unlink()
    assert "Final standings" in course.final().stdout
    assert course.points() == before


def test_a_baseline_that_is_added_after_the_deadline_plays_in_the_final(tmp_path):
    course = Course(tmp_path)
    course.enter("owls")
    with open_resolver() as resolver, write(course.out / "rounds/2") as later_ladder:
        greedy = resolver.pack("greedy")
        ArchiveStore(course.out / "bots").copy_from(resolver.archives, greedy)
        later_ladder.register_versions([greedy], resolver.archives)
    course.file.write_text(FILE.replace('["random"]', '["greedy"]'))
    assert "beats greedy" in course.final("--round", "One").stdout
