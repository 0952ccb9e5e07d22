"""A competition's openings, maps and clock, and a final's secret ones."""

import re
import shutil

import pytest

from arena.competition.finals.play import final_settings
from arena.competition.rules.finals import final_terms
from arena.competition.rules.rounds import rounds_in_file
from arena.competition.service.preflight import check_starts
from arena.programs.competition_file import read_competition
from arena.store.reader import read
from engine.errors import BadInput
from engine.referee.clock import ClockControl, TimeControl
from tests.support.command import arena, wait_until
from tests.support.competition import Service, bot
from tests.support.course import FILE, ONE_ROUND, Course
from tests.support.installing import install  # noqa: F401
from tests.support.local import stored_matches
from tests.support.pages import ROOT
from tests.support.uphill import write_maps

KEYS = re.search("```toml\n(.*?)```", (ROOT / "docs/starts-and-clocks.md").read_text(), re.S)[1]


@pytest.fixture
def folder(tmp_path, install):  # noqa: F811
    install(uphill="tests.support.uphill:GAME")
    write_maps(tmp_path / "maps", level=0)
    write_maps(tmp_path / "secret", cliff=77)
    return tmp_path


def rounds_of(folder, text):
    (file := folder / "file.toml").write_text(text.replace("abcs", "uphill"))
    return rounds_in_file(read_competition(file))


def maps_played(results):
    with read(results) as store:
        return {store.replay(match).board.map for match in stored_matches(results)}


@pytest.mark.slow
def test_a_final_plays_its_own_maps_and_keeps_them_for_a_late_entry_and_the_bracket(folder):
    file = f'clock = "5+1"\n{KEYS}{ONE_ROUND}[bracket]\nbest_of = 1'.replace("abcs", "uphill")
    course = Course(folder, file)
    course.enter("owls", "larks")
    with read(course.out) as ladder:
        assert [start.name for start in ladder.pool("uphill").maps] == ["level.txt"]
    course.final()
    assert maps_played(course.out / "final") == {b"77"}
    shutil.rmtree(folder / "secret")
    course.serve(file.replace("5+1", "9+9"))
    course.arena("team", "extend", "rooks", "2h")
    course.enter("rooks", hours=1)
    course.final()
    assert maps_played(course.out / "finals/2") == {b"77"}
    with read(course.out / "finals/2") as store:
        assert store.settings()["clock"] == "5+1"
    course.arena("bracket", "--play", "--workers", 1)
    assert maps_played(course.out / "bracket") == {b"77"}
    course.arena("publish", "--to", "public")
    assert "Confirmed" in arena("verify", folder / "public").stdout


def test_a_final_hides_the_maps_of_every_round_from_the_sandbox(folder):
    write_maps(folder / "later", ridge=5)
    file = FILE.replace("weight = 0.6", 'weight = 0.6, final.maps = "later"')
    course = Course(folder, KEYS + file.replace("abcs", "uphill"))
    ledger, wanted = course.ledger(), {folder / name for name in ("maps", "secret", "later")}
    first = ledger.rounds[0]
    assert wanted <= {*final_settings(ledger, first, final_terms(first), folder).hosting.hidden}
    assert wanted <= {*read_competition(course.file).with_hidden_paths().hosting.hidden}


def test_a_round_may_have_the_other_kind_of_time(folder):
    file = FILE.replace("weight = 0.6", "weight = 0.6, move_time = 3")
    limits = [round.config.limits for round in rounds_of(folder, f"clock = 7\n{file}")]
    assert limits == [ClockControl(time_bank=7), TimeControl(move_time=3)]


def test_a_final_that_could_not_begin_is_refused_at_the_start(folder):
    write_maps(folder / "secret", cliff="high")
    with pytest.raises(BadInput, match="One: final: uphill can't play the map"):
        check_starts(rounds_of(folder, KEYS + FILE))


def test_maps_that_an_earlier_final_publishes_are_said_to_be_no_secret(folder, caplog):
    check_starts(rounds_of(folder, KEYS + FILE))
    assert [message[:24] for message in caplog.messages] == ["Two: The final's opening"]


@pytest.mark.slow
def test_teams_play_the_ladders_openings_on_its_clock_and_can_replay_them(tmp_path):
    board = "openspiel.connect_four"
    file = f'games = ["{board}"]\nworkers = 1\nhosting.sandbox = false\n'
    with Service(
        tmp_path, f'{file}clock = "5+0.5"\nopenings = "random:3"\nladder.cap = 4'
    ) as service:
        team = service.team("owls")
        assert team.submit(bot()).passed
        assert "a clock of 5+0.5" in team.arena("status").stdout
        wait_until(lambda: service.row(board, "owls"))
        assert "after random first moves" in team.arena("match", board, "random").stdout
        id = stored_matches(service.out)[0].id
        shown = team.arena("replay", "--match", id, "--decisions").stdout
        assert (
            shown.partition("Decision 1")[2]
            == (arena("replay", service.out, "--match", id, "--decisions").stdout).partition(
                "Decision 1"
            )[2]
        )
