"""How a service starts, survives a kill, keeps its deadline, stops and plays its final."""

import csv
import io
import os
import shutil
import signal
import socket
import ssl
import urllib.request
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import grpc
import psutil
import pytest

from arena.competition.registry import submissions
from arena.config.calendar import ExtraTime
from arena.programs.competition_file import read_competition
from arena.store.reader import read
from copsarena.v1.competition_pb2 import SubmitRequest
from tests.support.command import alive, arena, count_matches, exported, named, wait_until
from tests.support.competition import RANDOM, Service, bot, make_certificate, refused

EXAMPLE = Path(__file__).parents[4] / "examples" / "competition.toml"
GAMES = 'games = ["higgins", "abcs"]\nweights = { higgins = 3 }\n'
TLS = 'tls = { certificate = "tls/cert.pem", key = "tls/key.pem" }\n'
ENDLESS_LADDER = "ladder = { cap = 1_000_000, precision = 0.1 }\n"
SHORT_LADDER = "ladder = { cap = 16 }\n"
EXPERT = 'from bots import builtin\nbuiltin.find("expert", "higgins").run()'
HIGGINS = 'games = ["higgins"]\n'


def past_deadline():
    return f"deadline = {(datetime.now(UTC) - timedelta(minutes=1)).isoformat()}\n"


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    """A service that was killed with a submission pending, and is back after the deadline.

    The tests that share it leave it as they found it, so they pass alone and in any order.
    """
    folder, file = tmp_path_factory.mktemp("cup"), f"{GAMES}{TLS}workers = 1\n"
    certificate = make_certificate(folder / "tls")
    service = Service(folder, f"{file}{ENDLESS_LADDER}remote.allowed = false", certificate).start()
    try:
        teams = {name: service.team(name) for name in ("owls", "=larks", "idle")}
        assert teams["owls"].submit(bot(manifest=HIGGINS)).passed
        wait_until(lambda: service.row("higgins", "owls"))
        with pytest.raises(grpc.RpcError) as remote:
            teams["idle"].remote().play()
        (reserved,) = service.registry.reserve_deals(1)
        # The sandboxes are not descendants of the service, but their commands name its cache.
        killed = wait_until(lambda: named(psutil.process_iter(), os.environ["ARENA_CACHE"]))
        next(teams["=larks"].upload(bot()))
    finally:
        _, descendants = service.stop(signal.SIGKILL)
    killed += descendants
    service.registry.extend(
        service.team("slow").name, ExtraTime(3600)
    )  # So the final does not begin.
    pending, before = submissions.pending(service.registry), count_matches(service.out)
    facts = {"killed": killed, "pending": pending, "before": before, "reserved": reserved}
    service.file.write_text(file + SHORT_LADDER + past_deadline())
    with service:
        yield SimpleNamespace(service=service, teams=teams, remote=remote.value, **facts)


def stop_during_a_match_of(team):
    """Sends SIGTERM while the team's remote bot owes an answer. Returns how its match ended."""
    service, remote = team.service, team.remote()

    def send_sigterm():
        if "Stopping" not in service.log:
            service.process.terminate()
            wait_until(lambda: "Stopping" in service.log)

    with refused("UNAVAILABLE", "stopping"):
        remote.play(until=send_sigterm)
    service.process.wait()
    (end,) = remote.ended
    return end


def test_an_acknowledged_submission_survives_a_kill_and_the_ladder_goes_on(cup):
    assert [submission.package.name for submission in cup.pending] == ["=larks"]
    wait_until(lambda: cup.service.row("higgins", "=larks"))
    assert count_matches(cup.service.out) > cup.before
    wait_until(lambda: cup.service.row("higgins", "owls"))


def test_a_kill_blames_no_bot_and_deals_nothing_twice(cup):
    wait_until(lambda: cup.service.row("higgins", "=larks"))
    with read(cup.service.out) as store:
        assert not list(store.faults())
        later = [lineup for lineup in store.lineups() if "=larks" in "".join(lineup.members)]
        assert min(next(store.groups(lineup))[0].id.counter for lineup in later) > cup.reserved


def test_a_kill_leaves_no_process(cup):
    assert cup.killed
    wait_until(lambda: not alive(cup.killed))


@pytest.mark.slow
def test_a_kill_leaves_no_process_of_ray(tmp_path):
    service = Service(tmp_path, f"{GAMES}workers = 2").start()
    _, killed = service.stop(signal.SIGKILL)
    assert killed
    wait_until(lambda: not alive(killed))


def test_tls_serves_teams_and_pages_and_nothing_in_the_clear(cup):
    service, owls = cup.service, cup.teams["owls"]
    assert "qualified" in owls.arena("status").stdout
    for server in (service.address, f"https://{service.address}"):
        said = arena("status", "--server", server, env={"ARENA_TOKEN": owls.token}, status=1)
        assert ("--ca FILE" if "https" in server else "https://") in said.stderr
    secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=service.ca))
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), secure)

    def front_page():
        with browser.open(service.web) as page:
            return page.read()

    wait_until(lambda: b"owls" in front_page())


def test_after_the_deadline_a_team_can_check_but_not_submit(cup, tmp_path):
    (tmp_path / "mine.py").write_text(RANDOM)
    said = cup.teams["idle"].arena("submit", tmp_path / "mine.py", status=2)
    assert "The deadline was" in said.stderr
    assert cup.teams["idle"].submit(bot(manifest=HIGGINS), check_only=True).passed


def test_status_tells_a_team_that_the_deadline_has_passed_and_has_no_standing_yet(cup):
    assert ", which has passed" in cup.teams["owls"].arena("status").stdout
    assert not cup.teams["owls"].call("GetStatus").HasField("standing")


def test_a_bad_match_id_points_to_what_a_team_can_run(cup):
    with refused("INVALID_ARGUMENT", "arena faults --server"):
        cup.teams["owls"].call("GetReplay", match="12")


def test_connect_says_that_a_bot_crashed_and_forfeited(cup, tmp_path):
    (tmp_path / "mine.py").write_text(RANDOM.replace("return", "import os; os._exit(3);"))
    flags = "--against", "random", "--game", "higgins"
    said = cup.teams["idle"].arena("connect", tmp_path / "mine.py", *flags, status=1).stderr
    assert "crashed: it exited with status 3" in said
    assert "forfeited" in said


def test_it_is_the_end_of_an_upload_that_must_be_in_time(cup):
    service, team, archive = cup.service, cup.service.team("tardy"), bot()
    service.registry.extend("tardy", ExtraTime(3600))

    def requests():
        yield SubmitRequest(size=len(archive), chunk=archive[:100])
        wait_until(lambda: list((service.out / "uploads").glob("*/upload")))
        service.registry.extend("tardy", ExtraTime(0))
        yield SubmitRequest(chunk=archive[100:])

    with refused("FAILED_PRECONDITION", "deadline"):
        list(service.stub.Submit(requests(), metadata=team.metadata))


def test_the_organiser_can_turn_remote_bots_off(cup):
    assert cup.remote.code() is grpc.StatusCode.FAILED_PRECONDITION
    assert "Remote bots are off" in cup.remote.details()


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_sigterm_lets_a_match_in_progress_end_and_stores_it(tmp_path, workers):
    file = f"{HIGGINS}workers = {workers}\ndrain_time = 200\nremote.allowance = 200"
    with Service(tmp_path, file) as service:
        processes = service.processes()
        end = stop_during_a_match_of(service.team("idle"))
    wait_until(lambda: not alive(processes))
    (seat,) = (row for row in exported(service.out) if row["bot"] == "idle (remote)")
    assert (seat["rank"], seat["fault"]) == (str(end.rank), "")


@pytest.mark.slow
def test_the_final_waits_for_every_deadline_and_then_decides_the_standings(tmp_path):
    file = f"{GAMES}{SHORT_LADDER}{past_deadline()}workers = 2\nfinal.matches = 60\npoints = 'rank'"
    entries = {
        "owls": bot(EXPERT, HIGGINS),
        "=larks": bot(),
        "late": bot(manifest=HIGGINS),
        "cheats": bot(manifest=HIGGINS),
    }
    with Service(tmp_path, file) as service:
        for name, archive in entries.items():
            team = service.team(name)
            service.registry.extend(name, ExtraTime(3600))
            assert team.submit(archive).passed
        for name in entries.keys() - {"late"}:
            service.registry.extend(name, ExtraTime(0))
        service.registry.disqualify("cheats", "copied")
        stop_during_a_match_of(service.team("idle"))
    assert "late may submit until" in service.organise("final", status=2).stderr
    service.registry.extend("late", ExtraTime(0))
    service.organise("final")
    assert {row["bot"] for row in exported(service.out / "final")} == {"owls", "'=larks", "late"}
    with read(service.out) as ladder, read(service.out / "final") as final:
        assert final.secret() != ladder.secret()
        assert final.settings()["sandbox"]
        assert final.count_all() == 90
    (copy := tmp_path / "copy").mkdir()
    shutil.copy(service.out / "final" / "arena.sqlite", copy)
    assert "Confirmed 90 matches" in arena("verify", copy).stdout

    said = service.organise("standings", "--format", "csv")
    rows = {row["team"]: row for row in csv.DictReader(io.StringIO(said.stdout))}
    assert not said.stderr
    assert (service.out / "final" / "standings.csv").read_text() == said.stdout
    # The final's deals are always new, and on some of them larks draws level with owls.
    verdict = "share first place" if rows["'=larks"]["rank"] == "1" else "won"
    assert f"<bdi>owls</bdi> {verdict}." in (service.out / "final/site/index.html").read_text()
    owls, larks = rows["owls"], rows["'=larks"]
    assert (owls["higgins rank"], owls["points"], owls["abcs rank"]) == ("1", "300.0", "")
    assert float(owls["higgins low"]) < float(owls["higgins elo"])
    assert (larks["abcs rank"], larks["abcs elo"]) == ("1", ""), "it alone plays that game"
    assert float(larks["points"]) == 100 + 100 * (4 - int(larks["higgins rank"]))
    assert (rows["idle"]["rank"], rows["idle"]["note"]) == ("", "no working bot")
    assert rows["cheats"]["note"] == "disqualified"
    assert owls["version"] in arena("standings", service.file, "--out", service.out).stdout


def refusal(tmp_path, text, *flags, status=2):
    (tmp_path / "cup.toml").write_text(f'games = ["higgins"]\n{text}')
    said = arena("serve", "cup.toml", *flags, cwd=tmp_path, status=status, process=False).stderr
    assert not (tmp_path / "results").exists()
    return said


def test_it_refuses_to_listen_beyond_loopback_in_the_clear(tmp_path):
    # No machine has this address, so not even a broken refusal could bind it.
    assert "needs TLS" in refusal(tmp_path, "", "--listen", "192.0.2.1:50051")
    assert "needs TLS" in refusal(tmp_path, 'web = "192.0.2.1:80"')


def test_it_refuses_to_start_where_it_has_no_sandbox(tmp_path):
    (tmp_path / "cup.toml").write_text('games = ["higgins"]')
    said = arena("serve", "cup.toml", cwd=tmp_path, env={"PATH": tmp_path}, status=1, process=False)
    assert "bubblewrap" in said.stderr


def test_a_port_in_use_is_reported_before_anything_is_stored(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "Name another with --listen" in refusal(tmp_path, "", "--listen", address, status=1)


def test_the_example_is_safe_as_it_is():
    config = read_competition(EXAMPLE)
    assert (config.hosting.sandbox, config.hosting.may_fetch) == (True, False)
    assert config.web_address.is_loopback
