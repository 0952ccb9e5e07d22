"""The example bot that asks a language model, against a stand-in for its provider."""

import asyncio
import json
import runpy
import shlex
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, count, repeat

import pytest

from arena import open_results
from bots.simulate import Simulation
from tests.support.command import arena, exported
from tests.support.pages import ROOT, code_blocks

EXAMPLE = ROOT / "examples/language-model"
KEY = "sk-0123456789abcdef"
USAGE = {"prompt_tokens": 900, "completion_tokens": 100}


def says(content, finish_reason="stop", usage=USAGE):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}


@contextmanager
def provider(reply):
    """`reply` returns a status and a body, or None to hang. A 429 asks for a wait of 0.2 s."""
    calls, is_over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.append(request | {"key": self.headers["Authorization"], "at": time.monotonic()})
            if (answer := reply()) is None:
                is_over.wait()
                return
            status, body = answer
            with suppress(OSError):
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "0.2")
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}, calls
        finally:
            is_over.set()
            server.shutdown()


@pytest.fixture
def decide(monkeypatch):
    """Asks one decision. The last of the replies is repeated."""
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def ask(*replies, seconds=60, **params):
        turn = Simulation("higgins").reset(1)
        turn._decision.time_limit_ms = int(seconds * 1000)
        with provider(chain(replies, repeat(replies[-1])).__next__) as (variables, calls):
            for key, value in {"model": "tiny", **params}.items():
                variables[f"ARENA_PARAM_{key.upper()}"] = str(value)
            for name, value in variables.items():
                monkeypatch.setenv(name, value)
            bot = runpy.run_path(EXAMPLE / "bot.py")["LanguageModel"]
            bot.load()
            return asyncio.run(bot().decide(turn)), turn._extra(), calls

    return ask


@pytest.mark.parametrize(
    "content",
    [
        "Option 0 or 2?\nANSWER: 0\nNo, wait.\n**Answer:** 1.\nThat beats 2.",
        "<think>\nANSWER: 0\n</think>\nANSWER: 1\r\n",
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Fine.\nANSWER: 1"}],
    ],
)
def test_the_last_answer_line_is_played(decide, content):
    choices, _, calls = decide(says(content))
    assert (choices, len(calls)) == ([1], 1)


@pytest.mark.parametrize(
    "reply",
    [
        says("The best answer is 1"),
        says("ANSWER: 1\nANSWER: not sure"),
        says("ANSWER: 0 or 1"),
        says("ANSWER: 999"),
        says("ANSWER: -1"),
        says("ANSWER: 0.1"),
        says("<think>I am seat 1.\nANSWER: 1"),
        says("ANSWER: 1", "length"),
        says(None),
    ],
)
def test_an_invalid_answer_is_asked_again_and_then_forfeits(decide, reply):
    choices, sent, calls = decide(reply)
    assert (choices, sent.unavailable, sent.counters["invalid_answers"]) == ([], "", 3)
    assert [len(call["messages"]) for call in calls] == [2, 4, 6]


def test_it_plays_at_random_only_when_told_to(decide):
    choice, sent, _ = decide(says("Hm"), random_if_invalid=True, attempts=1)
    assert choice != []
    assert sent.counters["random_moves"] == 1


def test_it_sends_the_settings_that_are_given_and_pays_for_every_reply(decide):
    settings = {"temperature": 0, "max_tokens": 50, "input_price": 1, "output_price": 10}
    choices, sent, calls = decide(says("Hm"), says("Why not.\nANSWER: 0"), **settings)
    assert (choices, sent.note) == ([0], "Why not.")
    expected = {"tokens": 2000, "output_tokens": 200, "cost": 0.0038, "invalid_answers": 1}
    assert dict(sent.counters) == pytest.approx(expected)
    assert (calls[0]["temperature"], calls[0]["max_tokens"]) == (0, 50)
    assert "max_completion_tokens" not in calls[0]


def test_it_waits_as_long_as_a_busy_provider_asks(decide):
    choices, _, (first, second) = decide(error(429, "slow down"), says("ANSWER: 0"))
    assert choices == [0]
    assert second["at"] - first["at"] >= 0.2


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((400, [error(400, "API key not valid.")[1]]), "HTTP 400: API key not valid."),
        (error(429, "Over quota", code="insufficient_quota"), "HTTP 429: Over quota"),
        (error(402, "Insufficient credits"), "HTTP 402: Insufficient credits"),
        (error(200, "Upstream failed"), "The provider sent no completion: Upstream failed"),
        ((200, "<html>"), "The provider sent no completion: <html>"),
    ],
)
def test_a_lasting_error_is_an_outage_at_once_with_the_providers_words(decide, reply, reason):
    _, sent, calls = decide(reply)
    assert (sent.unavailable, len(calls)) == (reason, 1)


def test_a_reply_that_would_be_late_is_an_outage(decide):
    assert "Raise --move-time" in decide(None, seconds=0.2)[1].unavailable


@pytest.mark.slow
def test_the_commands_of_the_page_rate_no_outage_and_keep_transcripts(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run, leaderboard = map(shlex.split, code_blocks("language-models.md", "sh")[0].splitlines())
    run += ["--matches", 4, "--workers", 1, "--no-fetch", "--env", "llm.TRANSCRIPTS"]
    numbers, refusal = count(), error(401, f"Wrong key {KEY}")
    with provider(lambda: refusal if next(numbers) == 2 else says("ANSWER: 0")) as (env, calls):
        env["TRANSCRIPTS"] = tmp_path / "transcripts"
        said = arena(*run[1:], cwd=tmp_path, env=env).stderr
        assert "1 group. The last reason was: HTTP 401: Wrong key [value of OPENAI_API_KEY]" in said
        assert len(exported(tmp_path / "results")) == 2 * 2
        arena(*run[1:], cwd=tmp_path, env=env)
    rows = exported(tmp_path / "results")
    assert [row["fault"] for row in rows] == [""] * 2 * 4
    assert calls[-1]["key"] == f"Bearer {KEY}"
    assert "invalid_answers" in arena(*leaderboard[1:], cwd=tmp_path).stdout
    lines = [line for file in env["TRANSCRIPTS"].iterdir() for line in file.open()]
    transcripts = {int(record["seed"]): record["messages"] for record in map(json.loads, lines)}
    decisions = list(open_results(tmp_path / "results").decisions(bot="llm"))
    assert sum(int(row["counter:tokens"] or 0) for row in rows) == 1000 * len(decisions)
    for decision in decisions:
        rules, turn, reply = (message["content"] for message in transcripts[decision.turn.seed])
        assert "### The dice" in rules
        assert turn.startswith(decision.turn.text(20))
        assert reply == "ANSWER: 0"
