"""Stored decisions as data, compared with what a real bot was sent."""

import json
import pickle
import re
import weakref
from collections import Counter
from itertools import pairwise

import pytest
from google.protobuf.json_format import ParseDict

from arena import open_results
from bots import Turn
from copsarena.v1.higgins_pb2 import Higgins
from tests.support.command import arena
from tests.support.local import bad, play_locally, stored_matches
from tests.support.pages import ROOT
from tests.support.reports import fill

WITNESS = """\
from hashlib import md5
from bots import Bot

class Witness(Bot):
    def decide(self, turn):
        parts = [turn.seat.setup, turn.view, *turn.options, *turn.history, *turn.events]
        facts = [part.SerializeToString() for part in parts], turn.seed, turn.picks, turn.limits
        turn.note(md5(repr(facts).encode()).hexdigest())
        return turn.random_answer()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    base = tmp_path_factory.mktemp("decisions")
    (bot := base / "witness.py").write_text(WITNESS + "Witness.run()")
    boards = ["abcs", "departed:seats=4,max_turns=12", "higgins:seats=3,max_rounds=6"]
    params = ["flaky.how=illegal", "flaky.every=15"]
    return play_locally(base / "results", boards, [bot, bad("flaky")], 2, params, notes=True)


def exported(folder, *flags):
    return list(map(json.loads, arena("export", folder, "--decisions", *flags).stdout.splitlines()))


def test_a_stored_turn_is_the_one_that_the_bot_was_sent_and_answered(folder):
    exec(WITNESS, code := {})
    decisions = list(open_results(folder).decisions(bot="witness"))
    assert len({decision.match.board for decision in decisions}) == 3
    for decision in decisions:
        assert type(decision.turn) is Turn
        again = decision.turn._choices(code["Witness"]().decide(decision.turn))
        assert decision.turn._extras.note == decision.note
        assert sorted(again) == decision.choices == decision.turn._choices(decision.answer)
        assert decision.result.rank == decision.match.seats[decision.turn.seat.number].rank


def test_decisions_that_random_play_made_after_a_fault_are_left_out(folder):
    matches = stored_matches(folder)
    assert any(seat.fault for match in matches for seat in match.seats)
    made = {(str(m.id), n): seat.decisions for m in matches for n, seat in enumerate(m.seats)}
    assert Counter((line["match"], line["seat"]) for line in exported(folder)) == Counter(made)


def test_a_line_is_a_test_vector_whose_move_is_the_first_thing_that_followed(folder):
    flags = ["--game", "higgins:seats=3,max_rounds=6", "--role", "inspector", "--bot", "witness"]
    lines = exported(folder, *flags)
    assert lines
    for line, later in pairwise(lines):
        (answer,) = line["answer"]
        assert answer == line["options"][line["choices"][0]]
        assert ParseDict(line["events_after"][0], Higgins.Event()).move == ParseDict(
            answer, Higgins.Action()
        )
        assert later["decision"] == 0 or later["events"] == line["events_after"]


def test_a_seats_view_hides_what_the_full_view_shows(folder):
    flags = ["--game", "departed:seats=4,max_turns=12", "--bot", "witness"]
    first = exported(folder, *flags, "--full-view")[0]
    assert first.pop("full_view") != first["view"]
    assert first == exported(folder, *flags)[0]


def test_a_competitions_notes_are_printed_only_if_they_are_asked_for(folder):
    flags = ["--game", "abcs", "--bot", "witness"]
    first = exported(folder, *flags)[0]
    replay = ["replay", folder, "--match", first["match"]]
    assert first["note"] in arena(*replay).stdout
    (registry := folder.parent / "competition.sqlite").touch()
    try:
        assert {line["note"] for line in exported(folder, *flags)} == {""}
        assert first["note"] not in arena(*replay).stdout
        assert exported(folder, *flags, "--notes")[0] == first
    finally:
        registry.unlink()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--bot", "witness"], "Add --decisions"),
        (["--decisions", "--format", "csv"], "only as JSON lines"),
        (["--decisions", "--bot", "witnes"], 'Did you mean "witness"'),
    ],
)
def test_flags_that_make_no_sense_are_refused(folder, flags, words):
    assert words in arena("export", folder, *flags, status=2).stderr


def test_the_example_of_the_docs_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/decisions.md").read_text())[1], {})
    assert re.match(r"\d+ \d+ [12]\n", capsys.readouterr().out)


def test_decisions_are_read_one_match_at_a_time(tmp_path):
    decisions = open_results(fill(tmp_path, ["higgins:max_rounds=3"], "ab", 10)).decisions()
    first = weakref.ref(next(decisions))
    same_match = first().match.id
    next(decision for decision in decisions if decision.match.id != same_match)
    assert first() is None
    assert next(decisions)


def test_a_decision_can_be_pickled_for_another_process(tmp_path):
    decision = next(open_results(fill(tmp_path, ["higgins:max_rounds=3"], "ab", 2)).decisions())
    copy = pickle.loads(pickle.dumps(decision))
    assert (copy.turn.view, copy.answer) == (decision.turn.view, decision.answer)
    assert copy.events_after == decision.events_after != []
