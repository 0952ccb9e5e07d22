"""Open decisions, played by real processes, stored, and read again by the commands."""

import json

import pytest

from arena.competition.queries import describe_replay
from arena.store.reader import read
from copsarena.v1.referee_pb2 import BotMessage, RefereeMessage
from engine.referee.stream import BotStream, StatusError
from engine.replay import join_actions
from tests.support.auction import bid
from tests.support.command import arena
from tests.support.installing import install  # noqa: F401
from tests.support.local import bad, play_locally, stored_faults, stored_matches

BIDDER = """
from bots import Bot, param


class Bidder(Bot):
    def decide(self, turn):
        return turn.Action(bid=param("last", 3) if turn.view.lot == 3 else 3)


Bidder.run()
"""


@pytest.fixture
def folder(install):  # noqa: F811
    folder = install(auction="tests.support.auction:GAME")
    (folder / "bidder.py").write_text(BIDDER)
    return folder


def test_any_bytes_cost_only_the_bot_that_sent_them_and_only_that_match(folder):
    results = play_locally(folder / "out", ["auction"], [bad("any_bytes"), "random"], 20)
    matches, faults = stored_matches(results), stored_faults(results)
    assert len(matches) == 40 > len(faults)
    assert {stored.bot.partition("@")[0] for stored in faults} == {"any_bytes"}
    details = " ".join(stored.fault.detail for stored in faults)
    for cause in ["rules refused", "not a valid Action", "limit of 16,384", "limit of 1,048,576"]:
        assert cause in details
    assert any(bid(2) in match.choices for match in matches)
    arena("verify", results)


def test_an_answer_with_both_choices_and_an_action_breaks_the_protocol():
    stream = BotStream()
    stream._receive(BotMessage(hello={}).SerializeToString())
    stream.send(RefereeMessage(decisions=[{"id": 1}]))
    both = BotMessage(answers={"answers": [{"id": 1, "choices": [0], "action": b""}]})
    with pytest.raises(StatusError, match="decision 1 with both choices and an action"):
        stream._receive(both.SerializeToString())


def test_many_actions_of_the_largest_size_do_not_overflow_a_reply(folder, monkeypatch):
    sizes, receive = [], BotStream._receive
    monkeypatch.setattr(
        BotStream, "_receive", lambda self, data: (sizes.append(len(data)), receive(self, data))
    )
    # With no target time, only the size of a reply keeps its message small.
    monkeypatch.setattr("engine.referee.session._TARGET_ROUND_SECONDS", 1000)
    bots, params = [bad("any_bytes"), "random"], ["any_bytes.padded=1"]
    results = play_locally(folder / "out", ["auction:lots=2"], bots, 150, params, move_time=60)
    assert stored_faults(results) == []
    assert 1 << 18 < max(sizes) < 1 << 20


def test_the_reason_for_a_refusal_reaches_the_author(folder):
    bots, params = [folder / "bidder.py", "random"], ["bidder.last=999"]
    results = play_locally(folder / "out", ["auction"], bots, 1, params)
    shown = arena("faults", results).stdout
    assert "it sent an action that the rules refused: a bid must be from 0 to" in shown
    assert "It was asked for any action, or for 1 of 2 options" in shown
    assert "It answered: {bid: 999}" in shown
    stored = stored_faults(results)[0]
    again = ["replay", results, "--match", stored.match, "--ask", stored.fault.seat]
    assert "not 999 (illegal), at its decision 4" in arena(*again, status=1).stdout


def test_a_competition_sends_a_replay_with_its_actions(folder):
    results = play_locally(folder / "out", ["auction"], [folder / "bidder.py", "random"], 1)
    stored = stored_matches(results)[0]
    with read(results) as store:
        sent = describe_replay(store, "", stored, None)
    assert sent.actions == [bid(3)] * 4
    assert join_actions(sent.choices, sent.actions) == stored.choices


def test_a_trace_shows_an_action_decoded(folder):
    lines = arena("match", "auction:lots=1", folder / "bidder.py", "random", "--trace").stdout
    sent = [line["message"] for line in map(json.loads, lines.splitlines()) if line["seat"] == 0]
    assert sent[1]["decisions"][0]["open"] is True
    assert sent[2]["answers"]["answers"][0]["action"]["bid"] == "3"


def test_a_person_types_an_action_and_may_try_again_after_a_refusal(folder):
    typed = "bid: 999\nbet: 5\n7\nbid: 12\n2\n"
    shown = arena("match", "auction:lots=2", "human", "random", "--seed", 1, input=typed).stdout
    assert "You may also type an action of your own, such as: bid: 1" in shown
    assert "not 999. Try again." in shown
    assert 'no field named "bet"' in shown
    assert "Type a number, from 1 to 2, or an action such as bid: 1." in shown
    assert "\nbid: 12\n" in shown
    assert "forfeited" not in shown
