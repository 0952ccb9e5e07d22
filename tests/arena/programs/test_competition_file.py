"""A competition whose game is a program."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from arena.programs.competition_file import read_competition
from arena.programs.games import close_games
from engine.errors import BadInput
from tests.support.command import arena, wait_until
from tests.support.competition import RANDOM, Service
from tests.support.course import FILE, ONE_ROUND, Course
from tests.support.local import stored_matches
from tests.support.programs import write_game, write_text_bot
from tests.support.web import Visitor


def test_a_folder_may_stand_wherever_the_file_names_a_board(tmp_path):
    write_game(tmp_path / "game")
    (file := tmp_path / "cup.toml").write_text(
        'games = ["higgins"]\n'
        'weights = { "adding:seats=3" = 2 }\n'
        'bracket.game = "./game"\n'
        "[[rounds]]\n"
        'name = "One"\n'
        "deadline = 2030-01-01T00:00:00Z\n"
        'games = ["game", "./game:seats=3"]\n'
        'weights = { "./game" = 3 }\n'
    )
    config = read_competition(file)
    round = config.for_round(config.rounds[0])
    assert (round.games, config.bracket.game) == (("adding", "adding:seats=3"), "adding")
    assert round.weights == {"adding:seats=3": 2, "adding": 3}
    assert round.boards[0].game.processes.hosting.sandbox


def test_two_folders_may_not_hold_different_games_with_one_id(tmp_path):
    write_game(tmp_path / "one")
    write_game(tmp_path / "two", title="Another")
    (file := tmp_path / "cup.toml").write_text('games = ["./one", "./two"]')
    with pytest.raises(
        BadInput, match=r'cup\.toml: games: Two different games have the id "adding"'
    ):
        read_competition(file)


@pytest.mark.slow
def test_a_late_entry_the_bracket_and_the_public_copy_have_the_version_of_the_final(tmp_path):
    game = write_game(tmp_path / "game")
    file = ONE_ROUND.replace('"abcs"', '"./game"').replace("matches = 8", "matches = 2")
    file += 'late.period = "3d"\nbracket.best_of = 2\n'
    course = Course(tmp_path, file)
    course.enter("owls", "larks")
    course.final()
    write_game(game, {"listed": "100"})
    course.send("rooks", RANDOM, hours=1)
    course.final()
    course.arena("bracket", "--play", "--workers", 1)
    played = [*course.out.glob("finals/*"), course.out / "bracket"]
    scores = [{seat.score for m in stored_matches(each) for seat in m.seats} for each in played]
    assert len(scores) == 3
    assert all(own and max(own) <= 6 for own in scores)
    shutil.rmtree(game)
    close_games()
    arena("publish", "--out", course.out, "--to", tmp_path / "public")
    assert "rooks" in (tmp_path / "public/standings.csv").read_text()
    shutil.rmtree(course.out)
    for copy in ("public", "public/more-1"):
        assert "Confirmed" in arena("verify", tmp_path / copy).stdout


@pytest.mark.parametrize(
    ("folder", "file", "reason"),
    [
        pytest.param("game", FILE, "the final of Two, which is still", marks=pytest.mark.slow),
        pytest.param(".", ONE_ROUND, "they include course.toml", marks=pytest.mark.slow),
    ],
    ids=["a later round", "the organiser's files"],
)
def test_a_games_files_are_not_published_while_they_may_hold_a_secret(
    tmp_path, tmp_path_factory, folder, file, reason
):
    write_game(tmp_path / folder)
    course = Course(tmp_path, file.replace('"abcs"', f'"./{folder}"'))
    course.enter("owls", "larks")
    course.final(*["--round", "One"] * (file is FILE))
    public = tmp_path_factory.mktemp("copy") / "public"
    assert reason in arena("publish", "--out", course.out, "--to", public).stderr
    assert not list(public.rglob("*.tar"))


@pytest.mark.slow
def test_a_served_game_takes_a_text_bot_by_upload_and_by_connect_and_keeps_its_finals_map_secret(
    tmp_path,
):
    game = write_game(tmp_path / "game")
    (game / "rules.md").write_text("# Adding\nThe highest sum wins.")
    for name in ("open", "secret"):
        (game / f"{name}.txt").write_text(f"the-{name}-map")
    bot, deadline = write_text_bot(tmp_path / "two", "2"), datetime.now(UTC) + timedelta(days=1)
    file = (
        f'games = ["./game"]\nworkers = 1\ndeadline = {deadline.isoformat()}\nladder.cap = 2\n'
        'maps = "game/open.txt"\ndrain_time = 0\n'
        'final = { maps = "game/secret.txt", matches = 2, baselines = ["random"] }\n'
    )
    with Service(tmp_path, file) as service:
        teams = [service.team(name) for name in ("owls", "larks")]
        teams[0].arena("submit", bot)
        wait_until(lambda: service.row("adding", "owls"))
        assert "the-open-map" in teams[0].arena("match", game, "random").stdout
        said = teams[1].arena("connect", bot, "--against", "random").stderr
        assert ("It ranked" in said, "forfeited" in said) == (True, False)
        visitor = Visitor(service.web)
        assert "The highest sum wins" in visitor.text("games/adding")
        assert "owls" in visitor.text("")
    for path in service.out.rglob("*"):
        assert path.suffix == ".tar" or path.is_dir() or b"the-secret-map" not in path.read_bytes()

    past = datetime.now(UTC).isoformat()
    with Service(tmp_path, file.replace(deadline.isoformat(), past)) as service:
        wait_until(lambda: "The final of the competition is over" in service.log, 60)
    match = stored_matches(service.out / "final")[0]
    assert "the-secret-map" in arena("replay", service.out / "final", "--match", match.id).stdout
