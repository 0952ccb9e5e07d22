"""A folder with game.toml is a game in every command."""

import json
import shlex
import shutil
import sys
import tarfile

import pytest

from arena.config.hosting import HostingSettings
from arena.packages.archive import ArchiveStore
from arena.packages.game import pack_game
from arena.programs.games import open_boards
from engine.match import Match
from engine.start import Start
from tests.support.command import arena, count_matches, exported
from tests.support.local import stored_faults, stored_matches
from tests.support.pipes import play_seats
from tests.support.programs import write_game, write_text_bot, write_wordy_game

needs_sandbox = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def run(folder, *bots, game="./game", flags=(), **keys):
    named = [word for bot in bots for word in ("--bot", bot)]
    flags = ["--matches", 4, "--workers", 1, "--seed", 1, *flags]
    return arena("run", "--game", game, *named, *flags, cwd=folder, **keys)


def test_a_text_bot_gets_exactly_the_games_lines_in_a_new_process_for_each_match(tmp_path):
    write_game(tmp_path / "game")
    (logs := tmp_path / "logs").mkdir()
    write_text_bot(tmp_path / "two", "2\\r", f'echo "$line" >> {logs}/$$')
    run(tmp_path, "two", write_text_bot(tmp_path / "one", "1"))
    scores = {
        (seat.bot, seat.score) for m in stored_matches(tmp_path / "results") for seat in m.seats
    }
    assert scores == {("two", 6), ("one", 3)}
    heard = [[line[:15] for line in log.read_text().splitlines()] for log in logs.iterdir()]
    whole = [*(f"round {round}  secret" for round in range(3)), "over"]
    assert heard == [whole] * 5  # One more process has qualified.


@needs_sandbox
@pytest.mark.slow
def test_stored_games_replay_after_their_folder_is_gone_and_only_in_the_sandbox(tmp_path):
    (marks := tmp_path / "marks").mkdir()
    game = write_game(tmp_path / "game", {"mark": str(marks)})
    write_text_bot(tmp_path / "nine", "9")
    write_text_bot(tmp_path / "boom", "boom")
    run(tmp_path, "nine", "boom", "random", game="./game:seats=3")
    faults = stored_faults(tmp_path / "results")
    assert {(f.bot[:4], f.fault.kind, f.fault.decision, f.fault.answer) for f in faults} == {
        ("nine", "illegal", 0, "'9'"),
        ("boom", "illegal", 0, "'boom'"),
    }
    match = stored_matches(tmp_path / "results")[0]
    assert {seat.bot: seat.rank for seat in match.seats} == {"random": 1, "nine": 2, "boom": 2}
    moved, ran_outside = game.rename(tmp_path / "moved"), set(marks.iterdir())

    assert "Confirmed" in arena("verify", cwd=tmp_path).stdout
    assert "said ['9']" in arena("replay", "--match", match.id, cwd=tmp_path).stdout
    assert "nine is too much" in arena("faults", cwd=tmp_path).stdout
    seat = [seat.bot for seat in match.seats].index("nine")
    asked = arena("replay", "--match", match.id, "--ask", seat, cwd=tmp_path, status=1)
    assert "nine is too much (illegal)" in asked.stdout
    no_sandbox = {"PATH": tmp_path}
    assert "only in the sandbox" in arena("verify", cwd=tmp_path, env=no_sandbox, status=1).stderr
    arena("report", cwd=tmp_path, env=no_sandbox)
    assert "random" in arena("leaderboard", "--game", "./moved:seats=3", cwd=tmp_path).stdout
    assert set(marks.iterdir()) == ran_outside

    arena("--trust-game", moved, "verify", cwd=tmp_path)
    assert set(marks.iterdir()) > ran_outside


@needs_sandbox
@pytest.mark.slow
def test_results_take_neither_a_changed_archive_nor_an_edited_game(tmp_path):
    game = write_game(tmp_path / "game")
    run(tmp_path)
    archive = tmp_path / f"results/bots/{pack_game(game, ArchiveStore(tmp_path / 'a')).files}.tar"
    with tarfile.open(archive, "a") as tar:
        tar.add(game / "game.py", "more.py")
    changed = arena("verify", cwd=tmp_path, env={"ARENA_CACHE": tmp_path / "cache"}, status=1)
    assert "has been changed" in changed.stderr
    write_game(game, {"listed": "1 3"})
    assert "another version of the game adding" in run(tmp_path, status=2).stderr
    run(tmp_path, flags=["--fresh"])


def test_the_version_is_the_hash_of_the_games_own_files(tmp_path):
    game, archives = write_game(tmp_path / "game"), ArchiveStore(tmp_path / "archives")
    before = pack_game(game, archives).files
    write_text_bot(game / "bot", "1")
    assert pack_game(game, archives).files == before
    (game / "rules.md").write_text("Add.")
    assert pack_game(game, archives).files != before


@pytest.mark.slow
def test_a_failing_program_blames_no_bot_and_its_fault_can_be_repeated(tmp_path):
    write_game(tmp_path / "game", {"flaw": "crash"})
    for failed in (run(tmp_path, status=1), arena("check", "game", cwd=tmp_path, status=1)):
        assert "exited with status 3 before `end`.\nthe flaw is crash" in failed.stderr
        again = shlex.split(failed.stderr.split("Repeat it with no bots: ")[1].splitlines()[0])
        assert "the flaw is crash" in arena(*again[1:], cwd=tmp_path, status=1).stderr
    assert (count_matches(tmp_path / "results"), stored_faults(tmp_path / "results")) == (0, [])


def test_a_program_that_fails_with_no_map_is_told_how_to_get_one(tmp_path):
    write_game(tmp_path / "game", {"flaw": "crash"})
    (tmp_path / "map.txt").write_text("a map")
    assert "It was given no map" in arena("check", "game", cwd=tmp_path, status=1).stderr
    with_a_map = arena("check", "game", "--maps", "map.txt", cwd=tmp_path, status=1).stderr
    assert "the flaw is crash" in with_a_map
    assert "It was given no map" not in with_a_map


def test_a_game_that_never_ends_is_stopped_before_any_bot_starts(tmp_path):
    write_game(tmp_path / "game", {"flaw": "endless"}, max_steps=20)
    assert "did not end a match within 20 steps" in run(tmp_path, status=1).stderr
    assert not (tmp_path / "results").exists()


def test_people_and_bots_of_every_protocol_play_a_program(tmp_path):
    write_game(tmp_path / "game")
    (tmp_path / "sdk.py").write_text(
        "from bots import Bot\n"
        "class Five(Bot):\n"
        "    def decide(self, turn):\n"
        "        assert turn.view.lines[0] in turn.text() and 'flaw=none' in turn.seat.rules()\n"
        "        return turn.Action(text='5')\n"
        "Five.run()\n"
    )
    (tmp_path / "lines").mkdir()
    script = 'while read -r word rest; do [ "$word" != choose ] || echo 1; done'
    manifest = f'name = "lines"\nprotocol = "lines"\nrun = {json.dumps(["sh", "-c", script])}'
    (tmp_path / "lines/bot.toml").write_text(manifest)
    bots = "human", "sdk.py", "lines"
    played = arena("match", "./game:seats=3", *bots, cwd=tmp_path, input='1\ntext: "7"\n2\n')
    assert "Scores by seat: 10, 15, 6." in played.stdout
    assert "secret 1" not in played.stdout


@pytest.mark.slow
def test_a_tournament_file_a_duel_and_a_check_take_a_games_folder(tmp_path):
    write_game(tmp_path / "game", title="Adding up")
    two, one = write_text_bot(tmp_path / "two", "2"), write_text_bot(tmp_path / "one", "1")
    (tmp_path / "cup.toml").write_text('games = ["./game:seats=3"]\nmatches = 4\nout = "cup"')
    arena("run", tmp_path / "cup.toml", "--workers", 1)
    assert {row["board"] for row in exported(tmp_path / "cup")} == {"adding:seats=3"}
    duel = arena("duel", "./game", two, one, "--workers", 1, cwd=tmp_path, status=4)
    assert "they only repeat the same games" in duel.stdout
    assert "Passed" in arena("check", two, "--game", "game", cwd=tmp_path).stdout
    assert "name its folder with --game" in arena("check", two, status=2).stderr
    assert "only for a game that is a program" in arena("match", "dice", two, status=2).stderr
    assert "Adding up" in arena("games", "game/game.toml", cwd=tmp_path).stdout


@pytest.mark.slow
def test_the_workers_of_ray_get_the_game_from_the_run(tmp_path):
    write_game(tmp_path / "game", build=["cp", "game.py", "built.py"], run=["python", "built.py"])
    arena("run", "--game", "./game", "--matches", 20, "--workers", 2, cwd=tmp_path)
    assert count_matches(tmp_path / "results") == 20


@pytest.mark.slow
def test_a_games_processes_stay_within_the_workers_memory(tmp_path):
    (marks := tmp_path / "marks").mkdir()
    write_game(tmp_path / "game", {"megabytes": 50, "mark": str(marks)})
    (tmp_path / "cup.toml").write_text('games = ["./game"]\nmatches = 60\nworker_memory = "360MB"')
    arena("run", "cup.toml", "--workers", 1, cwd=tmp_path)
    # Half of the memory holds three, and one more has made the replays of the report.
    assert 3 <= len(list(marks.iterdir())) <= 4


@needs_sandbox
def test_the_sandbox_shows_a_map_to_the_game_and_to_no_bot(tmp_path):
    (board,) = open_boards([str(write_game(tmp_path / "game"))], HostingSettings(sandbox=True))
    match = Match(board.starting(Start("a.txt", map=b"hidden")), b"deal")
    _, path, contents = match.state.view(None).lines[0].split()
    assert contents == "hidden"
    spy = write_text_bot(tmp_path / "spy", "1", f"cat {path} >&2")
    assert "No such file" in play_seats(spy, "adding", [0], sandbox=True)[1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seats": [4, 2]}, "seats: Write the least and the most"),
        ({"seats": [1, 2]}, "seats: Write the least and the most"),
        ({"id": "my game"}, "id: Write up to 64 letters"),
        ({"id": "higgins"}, "is a built-in game"),
        ({"run": "./game"}, "No shell is used"),
        ({"option": ["N"]}, 'Did you mean "options"?'),
        ({"options": ["N\nS"]}, "one line of text"),
        ({"sides": ["us", "us", "them"]}, "two different sides"),
        ({"ignore": ["*.toml"]}, 'its key "ignore" leaves that file out'),
    ],
)
def test_a_bad_game_toml_is_refused_with_the_cause(tmp_path, keys, message):
    write_game(tmp_path / "game", **keys)
    assert message in run(tmp_path, status=2).stderr
    assert not (tmp_path / "results").exists()


def test_a_game_that_is_missing_or_does_not_build_stores_nothing(tmp_path):
    assert 'There is no folder "game"' in run(tmp_path, status=2).stderr
    (tmp_path / "game").mkdir()
    assert "There is no game.toml" in run(tmp_path, status=2).stderr
    write_game(tmp_path / "game", build=["sh", "-c", "echo no compiler; exit 1"])
    failed = run(tmp_path, status=1).stderr
    assert "The game adding did not build" in failed
    assert "\nno compiler" in failed
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
@pytest.mark.parametrize("flaw", ["clock", "memory"])
def test_check_finds_a_game_that_is_not_reproducible(tmp_path, flaw):
    game = write_game(tmp_path / "game", {"flaw": flaw})
    assert "It is not reproducible" in arena("check", game, status=1).stdout


@pytest.mark.slow
def test_check_finds_a_refused_option_and_a_program_that_reads_word_by_word(tmp_path):
    refusing = arena("check", write_game(tmp_path / "game", {"listed": "9"}), status=1).stdout
    assert "Broken rule: Every listed option is accepted" in refusing
    wordy = arena("check", write_wordy_game(tmp_path / "wordy"), "--strict", status=1).stdout
    assert "It could take one long answer for several" in wordy


@pytest.mark.slow
@pytest.mark.parametrize(("language", "tool"), [("java", "javac"), ("python", "sh")])
def test_a_new_game_builds_and_plays_as_its_message_says(tmp_path, language, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    made = arena("new", "bids", "--kind", "game", "--language", language, cwd=tmp_path).stdout
    check, match, play = (shlex.split(line)[1:] for line in made.splitlines()[1:])
    checked = arena(*check, "--strict", cwd=tmp_path).stdout
    assert "It is reproducible" in checked
    assert "can't apply" in checked
    assert "Scores by seat" in arena(*match, cwd=tmp_path, input="1\n" * 7).stdout
    arena(*play[:-1], 6, "--workers", 1, cwd=tmp_path)
    assert (count_matches(tmp_path / "results"), stored_faults(tmp_path / "results")) == (6, [])
