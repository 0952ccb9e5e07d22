"""A running service, with the sandbox on, and real clients.

The tests share the service because it takes seconds to start. Each changes only a team of its
own, which leaves the ladder afterwards, so they pass alone and in any order.
"""

import signal
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from arena import open_results
from arena.competition.registry.registry import RateLimitKind
from arena.store.reader import read
from copsarena.v1 import competition_pb2 as pb
from tests.support.command import arena, start_arena, wait_until
from tests.support.competition import MANIFEST, RANDOM, Service, Team, bot, refused, tar
from tests.support.local import stored_faults, stored_matches
from tests.support.reports import replay_data_in
from tests.support.web import Visitor

FILE = """
title = "The <Cup>"
games = ["higgins", "dice:rerolls=5"]
bots = ["random", "greedy"]
workers = 1
move_time = 3
drain_time = 0
notes = true
allowances = { upload_size = "1M", streams = 2, submissions_an_hour = 6 }
ladder = { cap = 32 }
"""
DICE = "dice:rerolls=5"
HIGGINS = 'games = ["higgins"]\n'
# A check gives a process only a few matches, so this one qualifies.
FAILS_LATER = RANDOM.replace(
    "        return",
    """\
        if Mine.ended > 6 and not Mine.failed:
            Mine.failed = True
            print("private musings")
            return 10_000
        return""",
).replace(
    "class Mine(Bot):",
    """class Mine(Bot):
    ended, failed = 0, False
    def end(self, result):
        Mine.ended += 1
""",
)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("cup"), FILE) as service:
        yield service
        check_results(service)  # This covers the matches of every test that has run.


def check_results(service):
    assert "Confirmed" in arena("verify", service.out).stdout
    assert "Matches left out" not in arena("export", service.out).stderr


@pytest.fixture
def team(service):
    team = service.team()
    yield team
    service.registry.disqualify(team.name, "its test is over")
    wait_until(lambda: not [row for row in service.board("higgins").rows if is_of(team, row)])


def is_of(team, row):
    return row.bot in (team.name, f"{team.name} (remote)")


@pytest.fixture(scope="module")
def bot_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("bot") / "mine.py"
    path.write_text(RANDOM)
    return path


@pytest.fixture(scope="module")
def owls(service, bot_file):
    """A team that has submitted with the command. No test changes it."""
    owls = Team(service, "owls", service.organise("team", "add", "owls").stdout.strip())
    owls.said = owls.arena("submit", bot_file)
    return owls


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return response.read().decode()


def test_a_team_added_while_it_runs_submits_and_is_rated_on_every_board(service, owls):
    assert "Received as submission 1" in owls.said.stderr
    assert "Playing higgins" in owls.said.stderr
    assert "Passed: owls played" in owls.said.stdout
    for board in ("higgins", DICE):
        row = wait_until(lambda board=board: service.row(board, "owls"))
        assert row.low < row.elo < row.high
    assert wait_until(lambda: service.row("higgins", "random")).elo == pytest.approx(1000)
    shown = owls.arena("status").stdout
    assert row.version in shown
    assert "qualified" in shown


def test_the_ladder_is_idle_once_each_version_has_had_its_cap(service, owls):
    wait_until(lambda: service.row(DICE, "owls") and service.board(DICE).resting)
    board = service.board(DICE)
    assert min(row.matches for row in board.rows) >= 32
    assert board.matches <= 32 * len(board.rows)


def test_a_version_replaces_the_last_only_if_it_qualifies(service, team):
    assert team.submit(bot(manifest=HIGGINS)).passed
    first = wait_until(lambda: service.row("higgins", team.name)).version
    broken = team.submit(bot("raise SystemExit('no idea')", HIGGINS))
    assert not broken.passed
    assert "no idea" in broken.report
    assert [record.version for record in team.versions()] == [first]

    assert team.submit(bot(RANDOM + "# better", HIGGINS)).passed
    new, old = team.versions()
    assert (new.current, old.current, old.version) == (True, False, first)
    assert old.matches > 0

    # The first files again, though packed otherwise.
    assert team.submit(tar({"./bot.py": RANDOM, "bot.toml": MANIFEST + HIGGINS}, "w:gz")).passed
    assert [record.version for record in team.versions() if record.current] == [first]
    assert len(team.versions()) == 2
    submissions = team.call("GetStatus").submissions
    states = [pb.Submission.State.Name(submission.state) for submission in submissions]
    assert states == ["STATE_QUALIFIED", "STATE_QUALIFIED", "STATE_FAILED", "STATE_QUALIFIED"]


def test_a_build_runs_in_the_sandbox_with_no_fetch_and_its_log_comes_back(service, team):
    look = f"test -e {service.out} && echo SEEN || echo HIDDEN"
    steps = f'fetch = ["echo", "FETCHED"]\nbuild = ["sh", "-c", "echo $({look})-$((6*7))"]\n'
    verdict = team.submit(bot(manifest=HIGGINS + steps), check_only=True)
    assert verdict.passed
    assert "HIDDEN-42" in verdict.build_log
    assert "FETCHED" not in verdict.build_log
    failed = team.submit(bot(manifest='build = ["sh", "-c", "echo $((6*7)) errors; exit 3"]'))
    assert "did not build" in failed.report
    assert "42 errors" in failed.build_log


def test_check_with_a_server_uses_its_limits_and_keeps_nothing(service, team, bot_file):
    assert "of 3 s" in team.arena("check", bot_file, "--game", "higgins").stdout
    assert not team.call("GetStatus").submissions
    wait_until(lambda: not list((service.out / "uploads").iterdir()))


@pytest.mark.slow
def test_a_team_studies_its_own_faults_and_sees_no_log_of_another(service, team, owls, bot_file):
    assert team.submit(bot(FAILS_LATER, HIGGINS + "max_matches = 1")).passed
    fault = wait_until(lambda: team.call("ListFaults", limit=1).faults)[0]
    assert "private musings" in team.arena("faults").stdout
    story = owls.arena("replay", "--match", fault.match).stdout
    assert f"{team.name} (seat {fault.seat}) forfeited" in story
    wait_until(lambda: team.name in fetch(service.web))
    page = wait_until(lambda: fetch_or_none(f"{service.web}matches/{fault.match}.html"))
    assert "musings" not in story + page + str(owls.call("ListFaults", limit=100))
    with refused("INVALID_ARGUMENT", "no bot of yours"):
        owls.call("ListFaults", bot=team.name)
    asked = team.arena("replay", "--match", fault.match, "--ask", fault.seat, "--bot", bot_file)
    assert "did not fault" in asked.stdout


def test_a_team_reads_its_own_notes_and_no_one_else_does(service, team, owls):
    noting = RANDOM.replace("        return", "        turn.note('secret plan')\n        return")
    assert team.submit(bot(noting, HIGGINS)).passed
    found = wait_until(lambda: list(open_results(service.out).decisions(bot=team.name)))
    match = found[0].match.id
    for flags in ([], ["--decisions"]):
        assert "secret plan" in team.arena("replay", "--match", match, *flags).stdout
    assert "secret plan" in team.call("PlayUnrated", board="higgins", opponent="random").story
    page = wait_until(lambda: fetch_or_none(f"{service.web}matches/{match}.html"))
    public = [
        *(owls.call("GetReplay", match=match, seat=seat) for seat in (None, 0, 1)),
        owls.call("PlayUnrated", board="higgins", opponent=team.name),
        page,
        replay_data_in(page),
        arena("replay", service.out, "--match", match).stdout,
    ]
    assert [text for text in map(str, public) if "secret plan" in text] == []


def fetch_or_none(url):
    try:
        return fetch(url)
    except urllib.error.HTTPError as error:
        error.close()
        return None


def test_the_web_pages_are_public_and_hold_no_other_file(service):
    assert "The &lt;Cup&gt;" in fetch(service.web)
    for path in ("arena.sqlite", "competition.sqlite", "%2e%2e/cup.toml", "bots/"):
        assert fetch_or_none(service.web + path) is None


def test_an_unrated_match_is_narrated_and_not_stored(service, owls):
    wait_until(lambda: service.row(DICE, "owls"))
    story = owls.arena("match", DICE, "greedy").stdout
    assert story.startswith("An unrated match of dice")
    assert story.count(": owls (") == story.count(": greedy (") == 2
    singles = [match for match in stored_matches(service.out) if match.lineup.rotations == 1]
    assert not [match for match in singles if match.lineup.board == DICE]
    with refused("INVALID_ARGUMENT", 'Did you mean "greedy"'):
        owls.call("PlayUnrated", board=DICE, opponent="gredy")
    with refused("FAILED_PRECONDITION", "no bot on the ladder"):
        service.team().call("PlayUnrated", board=DICE, opponent="owls")


def test_only_health_and_the_leaderboard_need_no_token(service, team):
    health = health_pb2_grpc.HealthStub(service.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING
    assert service.stub.GetLeaderboard(pb.GetLeaderboardRequest()).title == "The <Cup>"
    stranger = Team(service, "stranger", "0" * 48)
    methods = pb.DESCRIPTOR.services_by_name["Competition"].methods_by_name
    for method in set(methods) - {"GetLeaderboard", "Submit"}:
        with refused("UNAUTHENTICATED"):
            stranger.call(method)
    with refused("UNAUTHENTICATED"):
        stranger.submit(bot())
    with refused("UNAUTHENTICATED"):
        stranger.remote().play()
    reflect = reflection_pb2_grpc.ServerReflectionStub(service.channel).ServerReflectionInfo
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    with refused("UNAUTHENTICATED"):
        next(reflect(iter([request])))
    assert "copsarena.v1.Competition" in str(next(reflect(iter([request]), metadata=team.metadata)))


def test_a_revoked_token_stops_working_at_once_even_in_an_open_stream(service, team):
    remote = team.remote()
    remote.play(until=lambda: True)
    service.registry.revoke(team.name)
    with refused("UNAUTHENTICATED"):
        team.call("GetStatus")
    remote.leave()
    renewed = Team(service, team.name, service.registry.renew(team.name))
    remote = renewed.remote()
    with refused("UNAUTHENTICATED"):
        remote.play(until=lambda: service.registry.revoke(team.name))
    assert "revoked" in team.arena("status", status=2).stderr


def test_a_disqualified_team_leaves_the_ladder_until_it_is_reinstated(service, team):
    assert team.submit(bot(manifest=HIGGINS)).passed
    wait_until(lambda: service.row("higgins", team.name))
    service.organise("team", "disqualify", team.name, "--reason", "copied")
    wait_until(lambda: not service.row("higgins", team.name))
    with refused("PERMISSION_DENIED", "copied"):
        team.submit(bot())
    assert team.call("GetStatus").disqualified == "copied"
    service.registry.disqualify(team.name, None)
    wait_until(lambda: service.row("higgins", team.name))


def test_bad_uploads_get_a_clear_status_and_leave_nothing(service, team):
    with refused("INVALID_ARGUMENT", "leaves the bot's folder"):
        team.submit(tar({"bot.toml": MANIFEST, "../../escaped": ""}))
    with refused("RESOURCE_EXHAUSTED", "1 MiB packed"):
        team.submit(b"", size=1 << 40)
    with refused("INVALID_ARGUMENT", "does not have the size"):
        team.submit(bot()[:2048], size=len(bot()))
    with refused("INVALID_ARGUMENT", "plays none of these games"):
        team.submit(bot(manifest='games = ["abcs"]'))
    assert not team.call("GetStatus").submissions
    assert not list(service.out.parent.rglob("escaped"))
    wait_until(lambda: not list((service.out / "uploads").iterdir()))


def test_submissions_an_hour_are_limited_for_each_team_and_a_refused_file_is_none(service, team):
    for _ in range(7):
        with refused("INVALID_ARGUMENT"):
            team.submit(b"junk")
    for _ in range(5):
        service.registry.attempt(team.name, RateLimitKind.SUBMISSION, 6)
    assert "Submissions left this hour: 1." in Visitor(service.web, team).text("team")
    assert not team.submit(bot(manifest='build = ["false"]')).passed
    assert "left this hour: 0, and one more at" in team.arena("status").stdout
    with refused("RESOURCE_EXHAUSTED", "6 an hour. Try again in 60 min"):
        team.submit(bot())
    with refused("RESOURCE_EXHAUSTED", "6 an hour"):
        team.remote(version="new").play()
    assert service.team().call("GetStatus").submissions_left == 6


def test_refused_files_have_a_limit_of_their_own(service, team):
    with service.registry.transaction():
        for _ in range(66):
            service.registry.attempt(team.name, RateLimitKind.UPLOAD, 66)
    with refused("RESOURCE_EXHAUSTED", "counting refused files, which is 66 an hour"):
        team.submit(b"junk")


def test_streams_are_limited_for_each_team(team):
    held = [team.remote(), team.remote()]
    for remote in held:
        remote.call.initial_metadata()
    with refused("RESOURCE_EXHAUSTED", "open streams, which is 2"):
        team.remote().play()
    with refused("RESOURCE_EXHAUSTED", "open streams"):
        team.submit(bot())
    for remote in held:
        remote.leave()


def test_leaving_costs_a_remote_bot_the_match_in_progress_and_no_more(service, team):
    name, seen = f"{team.name} (remote)", 0
    for drops in (1, 2):
        remote = team.remote()
        remote.play(until=lambda remote=remote: len(remote.ended) >= 3)
        remote.leave()
        seen += len(remote.started)
        record = wait_until(lambda n=drops: [v for v in team.versions() if v.faults >= n])[0]
        assert (record.matches, record.faults, record.remote) == (seen, drops, True)
        assert {start.board for start in remote.started} == {"higgins"}, "dice has paired seats"
    faults = [fault for fault in stored_faults(service.out) if fault.bot.startswith(name)]
    assert {stored.fault.detail for stored in faults} == {"left in the middle of the match"}
    with read(service.out) as store:
        its = [m for m in stored_matches(service.out) if name in {seat.bot for seat in m.seats}]
        assert len({store.replay(match).deal for match in its}) == seen
        for fault in faults:
            ranks = store.match(fault.match).outcome.ranks
            # Another test's bot may forfeit the same match, and then both are last.
            assert ranks[fault.fault.seat] == max(ranks)
    assert wait_until(lambda: service.row("higgins", name)).remote


def test_a_remote_bot_can_play_an_unrated_match(service, team, bot_file):
    said = team.arena("connect", bot_file, "--against", "greedy").stderr
    assert "Playing higgins" in said
    assert "It ranked" in said
    assert not team.versions()
    with refused("INVALID_ARGUMENT", "open to remote bots: higgins"):
        team.remote(games=["dice"]).play()


@pytest.mark.slow
def test_connect_passes_on_what_the_bot_reads(service, team, tmp_path):
    blind = RANDOM.replace("    def decide", "    reads = ()\n\n    def decide")
    check = "        assert not turn._decision.view\n        return"
    (tmp_path / "mine.py").write_text(blind.replace("        return", check))
    said = team.arena("connect", tmp_path / "mine.py", "--against", "greedy").stderr
    assert ("It ranked" in said, "forfeited" in said) == (True, False)


@pytest.mark.slow
def test_connect_relays_a_bot_and_starts_it_again_when_it_dies(service, team, tmp_path):
    once = f"""\
        import os
        if not os.path.exists("{tmp_path}/died"):
            open("{tmp_path}/died", "w").close()
            os._exit(3)
        return"""
    (tmp_path / "mine.py").write_text(RANDOM.replace("        return", once))
    command = team.command("connect", tmp_path / "mine.py")
    relay = start_arena(*command, env={"ARENA_TOKEN": team.token})
    wait_until(lambda: [record for record in team.versions() if record.matches >= 32])
    relay.send_signal(signal.SIGINT)
    said = relay.communicate()[1]
    assert (relay.returncode, "Connecting again" in said) == (0, True), said
    assert "Left the competition. Matches played: 3" in said
    (record,) = team.versions()
    assert (record.matches, record.faults) == (32, 1), "it had had its cap, so leaving was free"


@pytest.mark.parametrize("command", ["submit", "status", "connect"])
def test_the_commands_of_a_team_do_not_import_ray(service, team, bot_file, command):
    arguments = {"submit": [bot_file], "status": [], "connect": [bot_file]}[command]
    service.registry.disqualify(team.name, "to end the call soon")
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "arena", *team.command(command, *arguments)],
        env={"ARENA_TOKEN": team.token, "ARENA_CACHE": bot_file.parent / "cache"},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "to end the call soon" in done.stdout + done.stderr
    assert "grpc" in imported
    assert "ray" not in imported


@pytest.mark.slow
def test_a_slow_bot_does_not_hold_up_a_newcomer(tmp_path):
    sleeper = RANDOM.replace(
        "        return", "        __import__('time').sleep(0.3)\n        return"
    )
    with Service(tmp_path, FILE.replace("workers = 1", "workers = 2")) as service:
        slow, quick = service.team(), service.team()
        assert slow.submit(bot(sleeper, HIGGINS)).passed
        assert quick.submit(bot(manifest=HIGGINS)).passed
        wait_until(lambda: quick.versions()[0].matches >= 32)
        assert slow.versions()[0].matches < 32
        check_results(service)


def test_all_that_the_ladder_stored_is_in_complete_groups_and_verifies(service, owls):
    wait_until(lambda: service.row("higgins", "owls"))
    check_results(service)
    assert "provisional" in service.organise("standings").stderr
