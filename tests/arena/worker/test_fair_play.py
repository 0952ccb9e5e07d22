"""The promises of fair play, held against real bad bots."""

import asyncio
import json
import tracemalloc
from collections import Counter
from itertools import islice

import psutil
import pytest

from arena.lineups import Deals, Lineup
from arena.report.queries.verify import verify_matches
from arena.store.columns import rate_board, read_columns
from arena.store.reader import read
from arena.worker.match_runner import open_runner
from arena.worker.messages import Batch
from copsarena.v1.referee_pb2 import RefereeMessage
from engine.catalog import parse_board
from engine.match import Match
from tests.support.command import alive
from tests.support.load import one_core, spinning
from tests.support.local import (
    bad,
    entered,
    play_locally,
    qualify_locally,
    stored_faults,
    stored_matches,
)

SHORT = "higgins:max_rounds=5"
SHORTEST = "higgins:max_rounds=2"
TIGHT = {"move_time": 0.1, "time_bank": 0}


def seeds(board, deal, seat, count):
    return list(islice(Match(parse_board(board), deal).seeds(seat), count))


def assert_it_lost_just_where_it_failed(folder, every):
    """The flaky bot fails at known seeds, so each stored match says whether it should have."""
    with read(folder) as store:
        secret = store.secret()
        assert [problem for _, problem in verify_matches(store) if problem] == []
    for match in stored_matches(folder):
        deal = match.lineup.deal(secret, match.id.counter)
        for number, seat in enumerate(match.seats):
            if seat.bot != "flaky":
                assert seat.fault is None
                continue
            *answered, following = seeds(match.lineup.board, deal, number, seat.decisions + 1)
            assert all(seed % every for seed in answered)
            if seat.fault:
                assert following % every == 0
                assert seat.rank == max(other.rank for other in match.seats)


@pytest.mark.parametrize(
    ("how", "groups", "kind", "words"),
    [
        ("raise", 150, "crash", "status 1"),
        ("exit", 40, "crash", "status 3"),
        ("segfault", 40, "crash", "SIGSEGV"),
        ("illegal", 300, "illegal", "chose option 10000"),
        ("sleep", 40, "timeout", "allowed 0.1 s"),
        ("spin", 40, "timeout", "allowed 0.1 s"),
        ("late", 40, "timeout", "allowed 0.1 s"),
        ("hog", 40, "memory", "memory"),
    ],
)
def test_a_bot_that_fails_now_and_then_loses_just_those_matches(tmp_path, how, groups, kind, words):
    every = 100 if groups > 100 else 40  # About one match in 20, or enough to be sure of some.
    # Under a clock of an hour, a crash that was not noticed at once would end the test.
    limits = TIGHT if kind == "timeout" else {"move_time": 3600}
    bots, params = [bad("flaky"), "random"], [f"flaky.how={how}", f"flaky.every={every}"]
    play_locally(tmp_path, [SHORT], bots, groups, params, hosting={"memory": "150M"}, **limits)
    faults = [row.fault for row in stored_faults(tmp_path)]
    assert len(stored_matches(tmp_path)) == 2 * groups
    assert {fault.kind for fault in faults} == {kind}
    assert all(words in fault.detail for fault in faults)
    assert kind == "illegal" or all("failing at seed" in fault.log for fault in faults)
    assert_it_lost_just_where_it_failed(tmp_path, every)


@pytest.mark.parametrize("board", ["abcs:seats=3", "higgins:seats=4,max_rounds=5", "departed"])
def test_the_other_seats_of_a_faulted_match_still_get_a_result(tmp_path, board):
    params = ["flaky.how=illegal", "flaky.every=20"]
    play_locally(tmp_path, [board], [bad("flaky"), "random"], 20, params)
    assert stored_faults(tmp_path)
    assert_it_lost_just_where_it_failed(tmp_path, every=20)


def test_a_crash_over_the_end_of_one_match_costs_no_other(tmp_path):
    play_locally(tmp_path, [SHORT], [bad("bad_ending"), "random"], 4)
    assert len(stored_matches(tmp_path)) == 8
    assert stored_faults(tmp_path) == []


@pytest.mark.parametrize(
    ("how", "status", "kind", "words"),
    [
        ("unknown-id", "INVALID_ARGUMENT", "protocol", "never asked"),
        ("repeated-id", "INVALID_ARGUMENT", "protocol", "twice"),
        ("second-hello", "INVALID_ARGUMENT", "protocol", "second Hello"),
        ("no-hello", "INVALID_ARGUMENT", "protocol", "begin with a Hello"),
        ("unknown-part", "INVALID_ARGUMENT", "protocol", "reads 'veiw', but the parts are"),
        ("garbage", "INVALID_ARGUMENT", "protocol", "not a valid BotMessage"),
        ("oversized", "RESOURCE_EXHAUSTED", "protocol", "over the limit"),
        ("flood", "RESOURCE_EXHAUSTED", "protocol", "flood"),
        ("wrong-token", "UNAUTHENTICATED", "crash", "token"),
    ],
)
def test_a_breach_of_the_protocol_gets_a_status_and_harms_no_one_else(
    tmp_path, how, status, kind, words
):
    params = [f"raw.how={how}", f"raw.status={tmp_path / 'status'}"]
    folder = play_locally(tmp_path / "results", [SHORT], [bad("raw"), "random"], 1, params)
    assert {(row.bot[:4], row.fault.kind) for row in stored_faults(folder)} == {("raw@", kind)}
    assert (tmp_path / "status").read_text().startswith(status)
    assert words in (tmp_path / "status").read_text()


@pytest.mark.slow
def test_a_bot_that_ends_its_stream_and_lives_on_breaks_the_protocol(tmp_path):
    play_locally(tmp_path, [SHORT], [bad("raw"), "random"], 1, ["raw.how=hang-up"])
    assert [row.fault.kind for row in stored_faults(tmp_path)] == ["protocol"] * 2


def test_a_bot_that_is_slow_to_start_plays_under_a_short_clock(tmp_path):
    play_locally(
        tmp_path, [SHORT], [bad("slow_start"), "random"], 10, ["slow_start.seconds=1"], **TIGHT
    )
    assert (len(stored_matches(tmp_path)), stored_faults(tmp_path)) == (20, [])


def test_a_bot_that_never_connects_is_refused_with_its_log(tmp_path):
    params = ["slow_start.seconds=3600"]
    refused = qualify_locally(tmp_path, SHORT, bad("slow_start"), params, start_time=1)
    assert refused.reason == "did not connect within 1 s"
    assert "loading the model" in refused.log


@pytest.mark.parametrize("how", ["raise", "illegal", "sleep"])
def test_a_bot_that_always_fails_is_refused(tmp_path, how):
    params = [f"flaky.how={how}", "flaky.every=1"]
    assert (
        "no legal answer" in qualify_locally(tmp_path, SHORT, bad("flaky"), params, **TIGHT).reason
    )


def test_a_bot_that_only_often_fails_qualifies(tmp_path):
    params = ["flaky.how=illegal", "flaky.every=2"]
    assert qualify_locally(tmp_path, SHORT, bad("flaky"), params) is None


def test_forfeiting_when_losing_earns_no_higher_rating_than_playing_on(tmp_path):
    play_locally(tmp_path, ["higgins"], [bad("sore_loser"), "random"], 40)
    with read(tmp_path) as store:
        rows = {row.bot: row for row in rate_board(store, read_columns(store, "higgins")).rows}
    assert rows["sore_loser"].faults > 0
    assert rows["sore_loser"].elo < rows["random"].elo


def test_a_flood_of_output_neither_blocks_nor_grows_us_and_its_end_is_kept(tmp_path):
    tracemalloc.start()
    try:
        play_locally(tmp_path, [SHORT], [bad("noisy"), "random"], 1, move_time=600)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    logs = [row.fault.log for row in stored_faults(tmp_path)]
    assert [(len(log) <= 4000, log.endswith("last words")) for log in logs] == [(True, True)] * 2
    assert peak < 25_000_000


@pytest.mark.parametrize("sleep", [0, 3600], ids=["a normal end", "a timeout"])
def test_stubborn_children_do_not_outlive(tmp_path, sleep):
    params = [f"spawner.pids={tmp_path / 'pids'}", f"spawner.sleep={sleep}"]
    play_locally(tmp_path / "results", [SHORT], [bad("spawner"), "random"], 1, params, **TIGHT)
    pids = [int(pid) for pid in (tmp_path / "pids").read_text().split()]
    assert len(pids) >= 2
    assert alive(psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)) == []


@pytest.mark.parametrize("cgroups", [True, False])
def test_a_bot_within_half_its_limit_never_times_out_on_a_busy_host(tmp_path, cgroups):
    bots = [bad("thinker"), "random"]
    with one_core(), spinning(2):
        play_locally(tmp_path, [SHORTEST], bots, 1, hosting={"cgroups": cgroups}, **TIGHT)
    assert (len(stored_matches(tmp_path)), stored_faults(tmp_path)) == (2, [])


@pytest.mark.parametrize("cgroups", [True, False])
def test_burning_cpu_out_of_turn_does_not_make_the_opponent_time_out(tmp_path, cgroups):
    bots = [bad("thinker"), bad("burner")]
    with one_core():
        play_locally(tmp_path, [SHORT], bots, 1, hosting={"cgroups": cgroups}, **TIGHT)
    seats = [seat for match in stored_matches(tmp_path) for seat in match.seats]
    assert [seat.fault for seat in seats if seat.bot == "thinker"] == [None, None]


def test_the_bank_pays_for_slow_moves_until_it_is_spent(tmp_path):
    params, limits = ["thinker.seconds=0.3"], {"move_time": 0.1, "time_bank": 0.5}
    play_locally(tmp_path, ["higgins"], [bad("thinker"), "random"], 1, params, **limits)
    faults = [(row.fault.kind, row.fault.decision) for row in stored_faults(tmp_path)]
    assert faults == [("timeout", 2)] * 2


@pytest.mark.slow
def test_a_bot_that_often_hangs_is_given_few_matches_so_that_its_batch_ends(tmp_path):
    async def play(store, worker_settings, packages):
        batch = Batch(SHORT, [Deals(Lineup.of(SHORT, packages), range(300))])
        async with open_runner(worker_settings, store.archives.path) as runner:
            return await runner.play(batch, packages, seconds=6)

    params = ["flaky.how=sleep", "flaky.every=10"]
    with entered(tmp_path, [SHORT], [bad("flaky"), "random"], params, **TIGHT) as arguments:
        report = asyncio.run(play(*arguments))
    assert report.faults
    assert len(report.rows) < 150


def test_a_process_holds_no_more_matches_than_its_manifest_allows(tmp_path):
    (folder := tmp_path / "bot").mkdir()
    (folder / "main.py").symlink_to(bad("crowded"))
    manifest = 'name = "crowded"\nrun = ["python", "main.py"]\n'
    faults = []
    for number, limit in enumerate(["max_matches = 3", ""]):
        (folder / "bot.toml").write_text(manifest + limit)
        results = play_locally(tmp_path / str(number), [SHORT], [folder, "random"], 30)
        faults.append(len(stored_faults(results)))
    assert faults[0] == 0 < faults[1]


@pytest.mark.slow
def test_results_do_not_depend_on_the_batches(tmp_path):
    played = []
    for size in (1000, 3):
        bots = ["random", "greedy", "expert"]
        folder = play_locally(tmp_path / str(size), ["abcs", "higgins"], bots, 9, batch=size)
        played.append([(m.id, m.choices, m.outcome) for m in stored_matches(folder)])
    assert len(played[0]) == 36
    assert played[0] == played[1]


class TestWhatABotIsGiven:
    BOARDS = ("higgins:max_rounds=5,seats=3", "departed:max_turns=20,seats=4")

    @pytest.fixture(scope="class")
    @classmethod
    def recording(cls, tmp_path_factory):
        tapes, folder = tmp_path_factory.mktemp("tapes"), tmp_path_factory.mktemp("results")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ORGANISERS_PASSWORD", "hunter2")
            bots, params = [bad("recorder"), "opponent-x=random"], [f"recorder.folder={tapes}"]
            play_locally(folder, cls.BOARDS, bots, 12, params, batch=4, seed="the-secret-seed")
        with read(folder) as store:
            secret = store.secret()
        deals = {
            (m.lineup.board, m.lineup.deal(secret, m.id.counter)) for m in stored_matches(folder)
        }
        streams = [
            [RefereeMessage.FromString(bytes.fromhex(line)) for line in tape.read_text().split()]
            for tape in tapes.glob("*.hex")
        ]
        return secret, deals, streams, [path.read_text() for path in tapes.glob("*.json")]

    def test_no_process_sees_one_deal_twice_although_processes_are_reused(self, recording):
        _, deals, streams, _ = recording
        by_first_seed = {
            seeds(board, deal, seat, 1)[0]: deal
            for board, deal in deals
            for seat in range(parse_board(board).seats)
        }
        seen = [
            Counter(
                by_first_seed[d.seed]
                for m in stream
                for d in m.decisions
                if d.seed in by_first_seed
            )
            for stream in streams
        ]
        assert set().union(*seen) == {deal for _, deal in deals}
        assert {times for counts in seen for times in counts.values()} == {1}
        assert max(map(len, seen)) > 4

    def test_no_secret_deal_opponent_or_variable_of_the_organisers_reaches_it(self, recording):
        secret, deals, streams, surroundings = recording
        messages = b"".join(message.SerializeToString() for stream in streams for message in stream)
        given = messages + "".join(surroundings).encode()
        hidden = [secret, *(deal for _, deal in deals)]
        texts = ["the-secret-seed", "hunter2", "opponent-x", *(value.hex() for value in hidden)]
        assert [value for value in [*hidden, *map(str.encode, texts)] if value in given] == []
        assert json.loads(surroundings[0])["environ"]["OMP_NUM_THREADS"] == "1"

    def test_ids_count_only_what_the_process_itself_was_sent(self, recording):
        for stream in recording[2]:
            ids = [decision.id for message in stream for decision in message.decisions]
            matches = [start.match for message in stream for start in message.started]
            assert ids == list(range(1, len(ids) + 1))
            assert matches == list(range(1, len(matches) + 1))


def test_paths_and_names_with_spaces_quotes_and_accents_run_the_right_bot(tmp_path):
    (folder := tmp_path / 'l\'été "2" $HOME').mkdir()
    (folder / "naïve bot's.py").symlink_to(bad("flaky"))
    bots, params = [f'Zoë "Q"; rm={folder}/naïve bot\'s.py', "random"], ['Zoë "Q"; rm.every=1']
    results = play_locally(tmp_path / "résultats 'x'?#%", [SHORT], bots, 1, params)
    blamed = [(row.bot[:12], "out of ideas" in row.fault.log) for row in stored_faults(results)]
    assert blamed == [('Zoë "Q"; rm@', True)] * 2
