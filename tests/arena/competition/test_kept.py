from arena.competition.kept import archive_of
from arena.competition.registry import Registry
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
