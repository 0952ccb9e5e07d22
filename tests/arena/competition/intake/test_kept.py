from arena.competition.intake.kept import archive_of
from arena.competition.registry import renaming, submissions
from arena.competition.registry.registry import Registry
from tests.support.submissions import send


def test_each_team_keeps_its_newest_failures_that_fit_and_all_that_qualified(tmp_path):
    registry = Registry(tmp_path, create=True)
    registry.add_teams(["owls", "../larks"])

    def fail(team, code):
        return send(registry, team, {"bot.py": code}, passes=False, failed_size=25_000)

    # The smallest archive takes 10,240 bytes, so two of them fit.
    sent = [
        send(registry, "owls", {"bot.py": "good"}),
        fail("../larks", "one"),
        *(fail("owls", code) for code in ("one", "two", "three", "huge" * 10_000)),
    ]
    kept = [archive_of(registry, submission) is not None for submission in sent]
    assert kept == [True, True, False, True, True, False]
    assert len(list(tmp_path.glob("failed/*/*.tar"))) == 3


def test_a_renamed_team_keeps_its_failures_within_the_same_limit(tmp_path):
    registry = Registry(tmp_path, create=True)
    registry.add_teams(["owls"])
    for code in ("one", "two"):
        send(registry, "owls", {"bot.py": code}, passes=False)
    renaming.rename(registry, "owls", "auks")
    send(registry, "auks", {"bot.py": "three"}, passes=False, failed_size=25_000)
    sent = submissions.of_team(registry, "auks")
    assert [archive_of(registry, each) is not None for each in sent] == [True, True, False]
    assert len(list(tmp_path.glob("failed/*/*.tar"))) == 2
