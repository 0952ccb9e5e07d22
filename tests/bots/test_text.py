"""Turns and rules in words, and the example bot that sends them to a language model."""

import json
import re
import shutil
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from arena import open_results
from bots.simulate import Simulation
from engine.catalog import find_game, game_ids
from tests.support.command import arena
from tests.support.pages import ROOT

EXAMPLE = ROOT / "examples/language-model"
KEY = "sk-0123456789abcdef"


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_a_turn_numbers_its_options_by_their_indexes_and_a_seat_has_the_rules(game):
    simulation, narrator = Simulation(list(find_game(game).showcase)[-1]), find_game(game).narrator
    turn = simulation.reset(1)
    for _ in range(3):
        turn = simulation.step(turn.random_answer())
    setup, text = turn.seat.setup, turn.text()
    assert narrator.view(setup, turn.view).rstrip() in text
    for index, option in enumerate(turn.options):
        assert f"\n{index}: {narrator.action(setup, option)}" in text
    for events, expected in [(None, turn.events), (0, []), (1, turn.history[-1:])]:
        listed = turn.text(events).partition("The position:")[0]
        assert re.findall("^- (.*)", listed, re.M) == [narrator.event(setup, e) for e in expected]
    assert "### The end" in turn.seat.rules()


def test_the_rules_give_the_options_of_the_board():
    assert "`max_rounds` is 7." in Simulation("higgins:max_rounds=7").reset(1).seat.rules()


def test_a_bot_in_the_sandbox_gets_the_words_too(tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    (bot := tmp_path / "reader.py").write_text(
        "from bots import Bot\nclass Reader(Bot):\n    def decide(self, turn):\n"
        "        print(turn.seat.rules(), turn.text())\n        return 0\nReader.run()"
    )
    said = arena("match", "higgins:max_rounds=1", bot, "--sandbox", "--move-time", 30).stderr
    assert "### The dice" in said
    assert "Your options:" in said
    assert "built-in bots" not in said


def completion(text):
    return 200, json.dumps({"choices": [{"message": {"content": text}}]})


@contextmanager
def endpoint(reply):
    """A stand-in for a provider. `reply` returns a status and a body, or None to hang."""
    calls, is_over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.append((self.path, self.headers["Authorization"], request))
            if (answer := reply()) is None:
                is_over.wait()
                return
            with suppress(OSError):
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(answer[1].encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", calls
        finally:
            is_over.set()
            server.shutdown()


def run(url, folder, **options):
    flags = ["--game", "higgins:max_rounds=2", "--matches", 8, "--workers", 1, "--seed", 1]
    flags += ["--bot", EXAMPLE, "--bot", "random", "--param", "llm.model=tiny", "--notes"]
    flags += ["--env", "llm.OPENAI_BASE_URL", "--env", "llm.OPENAI_API_KEY", "--move-time", 3]
    variables = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}
    return arena("run", *flags, "--out", folder, env=variables, **options)


def test_the_example_plays_the_models_choices_and_survives_bad_and_late_replies(tmp_path):
    good, numbers = completion(f"My key is {KEY}.\n**ANSWER:** 1"), count()
    bad = [completion("ANSWER: 999"), completion(None), (200, "<html>"), (429, "{}"), None]
    with endpoint(lambda: dict(enumerate(bad, 1)).get(next(numbers), good)) as (url, calls):
        run(url, tmp_path)
    decisions = list(open_results(tmp_path).decisions(bot="llm"))
    assert not list(open_results(tmp_path).matches(faulted=True))
    at_random = [one for one in decisions if one.note.startswith("Played at random")]
    others = Counter((one.note, *one.choices) for one in decisions if one not in at_random)
    for reason in ("no legal answer", "no text", "Expecting value", "429", "late|timed out"):
        assert any(re.search(reason, one.note) for one in at_random), reason
    assert list(others) == [("My key is [value of OPENAI_API_KEY].", 1)]
    path, authorization, request = calls[-1]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request["model"] == "tiny"
    rules, turn = (message["content"] for message in request["messages"])
    assert "### The dice" in rules
    assert turn in {decision.turn.text(20) for decision in decisions}


def test_a_wrong_key_stops_the_example_with_the_reason(tmp_path):
    with endpoint(lambda: (401, "{}")) as (url, _):
        flags = ["--param", "llm.model=tiny", "--env", "llm.OPENAI_BASE_URL", "--move-time", 30]
        done = arena("match", "abcs", EXAMPLE, "random", *flags, env={"OPENAI_BASE_URL": url})
    assert "401: Unauthorized. Check the key" in done.stdout
