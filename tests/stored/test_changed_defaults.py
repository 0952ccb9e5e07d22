"""A folder keeps the options that its boards were played with, whatever the defaults are now."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from arena.competition.organiser import Organiser
from arena.competition.registry.registry import MetadataKey
from arena.store.reader import read
from arena.store.writer import write
from engine import Option
from tests.support.boxes import GAME, variant
from tests.support.command import arena, exported
from tests.support.competition import Service
from tests.support.course import ONE_ROUND, Course
from tests.support.installing import install  # noqa: F401

SHORT, SHORT_WITHOUT_DRAWS = "higgins:max_rounds=1", "higgins:max_rounds=1,no_draws=true"
TELLER = """
from bots import Bot
from bots.simulate import imagine

class Teller(Bot):
    def decide(self, turn):
        is_told = "`no_draws` is false" in self.seat.rules()
        is_imagined = not imagine(turn).reset(1).seat.setup.no_draws
        turn.note(f"{self.seat.board} {self.seat.setup.no_draws} {is_told} {is_imagined}")
        return turn.random_answer()

Teller.run()
"""
BEFORE = variant(id="lids", seats=range(2, 5), options=(*GAME.options, Option("lid", "flat", "")))
AFTER = replace(
    BEFORE,
    default_seats=4,
    options=(*GAME.options, Option("lid", "round", ""), Option("glue", True, "", former=False)),
)


class WithAHeadStart(GAME.state):
    def deal(self):
        super().deal()
        self.points[0] = 1


CHANGED = replace(BEFORE, state=WithAHeadStart)


@pytest.fixture
def old(tmp_path):
    """A tournament from when higgins had draws."""
    return shutil.copytree(Path(__file__).with_name("v2") / "folder", tmp_path / "old")


def run(folder, *flags, first="a=random", status=0):
    bots = "--bot", first, "--bot", "b=random"
    return arena(
        "run", *bots, "--matches", 2, "--workers", 1, "--out", folder, *flags, status=status
    )


def robbers_ranks(folder):
    rows = [row for row in exported(folder) if row["bot"] == "b" and row["role"] == "robbers"]
    return {row["board"]: row["rank"] for row in rows}


def test_in_a_new_folder_the_robbers_lose_when_the_rounds_run_out(tmp_path):
    run(tmp_path, "--game", SHORT, "--game", SHORT_WITHOUT_DRAWS)
    assert robbers_ranks(tmp_path) == {SHORT: "2"}
    assert SHORT in arena("leaderboard", tmp_path, "--game", SHORT_WITHOUT_DRAWS).stdout


def test_an_old_folder_goes_on_with_its_old_rules_and_names(old):
    said = run(old, "--game", SHORT, "--game", SHORT_WITHOUT_DRAWS).stderr
    assert robbers_ranks(old) == {SHORT: "1", SHORT_WITHOUT_DRAWS: "2"}
    assert f"{SHORT} keeps its old rules, which are now called {SHORT},no_draws=false" in said
    assert "Confirmed" in arena("verify", old).stdout


def test_fresh_starts_again_with_the_new_rules(old):
    run(old, "--game", SHORT, "--fresh")
    assert robbers_ranks(old) == {SHORT: "2"}


def test_a_bot_in_an_old_folder_gets_the_old_name_and_imagines_the_old_rules(old, tmp_path):
    (tmp_path / "teller.py").write_text(TELLER)
    run(old, "--game", "higgins:max_rounds=3", "--notes", first=tmp_path / "teller.py")
    row = next(row for row in exported(old) if row["bot"] == "teller")
    shown = arena("replay", old, "--match", row["match"]).stdout
    assert "higgins:max_rounds=3 False True True" in shown


def test_any_game_may_change_its_defaults_and_gain_options(install, tmp_path):  # noqa: F811
    install(lids=f"{__name__}:BEFORE")
    run(tmp_path / "out", "--game", "lids")
    install(lids=f"{__name__}:AFTER")
    run(tmp_path / "out", "--game", "lids", "--game", "lids:lid=round")
    with read(tmp_path / "out") as store:
        assert list(store.boards()) == ["lids", "lids:lid=round"]
        board = store.board("lids")
    assert board.seats == BEFORE.default_seats != AFTER.default_seats
    assert (board.options["lid"], board.options["glue"]) == ("flat", False)


def test_a_run_is_refused_if_the_rules_have_changed_and_their_version_has_not(install, tmp_path):  # noqa: F811
    install(lids=f"{__name__}:BEFORE")
    run(tmp_path / "out", "--game", "lids")
    install(lids=f"{__name__}:CHANGED")
    assert (
        "made with other rules of lids" in run(tmp_path / "out", "--game", "lids", status=2).stderr
    )


def test_a_running_competition_is_served_with_its_old_rules_and_names(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("v2") / "course", tmp_path / "course")
    text = (
        (folder / "cup.toml")
        .read_text()
        .replace('games = ["higgins:seats=3", "corner:seats=3,pick_dice=true"]', "")
    )
    course = Course(folder, None, "results")
    before = exported(course.out / "rounds/3")
    for games in ('["higgins"]', '["higgins", "higgins:no_draws=true"]'):
        rounds = course.serve(f"{text}games = {games}\n")
        assert exported(course.out / "rounds/3") == before
    ledgers = course.ledger(), Organiser.open(course.file, None).ledger()
    for config in (rounds[2].config, *(ledger.rounds[2].config for ledger in ledgers)):
        no_draws = {board.name: board.options["no_draws"] for board in config.boards}
        assert no_draws == {"higgins": False, "higgins:no_draws=true": True}
    assert rounds[0].config.board_named("higgins").spec == "higgins:no_draws=false"


def test_a_new_competition_has_the_new_rules_under_either_name(tmp_path):
    named = 'games = ["higgins:no_draws=true"]\nweights = { "higgins:no_draws=true" = 2 }'
    course = Course(tmp_path, ONE_ROUND.replace('games = ["abcs"]', named))
    config = course.ledger().rounds[0].config
    assert (config.games, config.weights) == (("higgins",), {"higgins": 2})
    assert config.board_named("higgins:no_draws=true").options["no_draws"]


@pytest.mark.slow
def test_the_service_itself_starts_with_the_old_rules(tmp_path):
    service = Service(tmp_path, 'games = ["higgins"]\nworkers = 1\ndrain_time = 0')
    with service:
        assert service.registry.get_metadata(MetadataKey.DEFAULTS)["higgins"]["no_draws"]
    old = {"higgins": {"seats": 2, "max_rounds": 100, "no_draws": False}}
    service.registry.set_metadata(MetadataKey.DEFAULTS, old)
    with write(service.out) as ladder:
        ladder.set_settings(ladder.settings() | {"defaults": old})
    with service:
        assert service.registry.get_metadata(MetadataKey.DEFAULTS) == old
