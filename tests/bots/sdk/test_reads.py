import re
from pathlib import Path

import pytest

from bots import Bot
from bots.learn import Encoder
from bots.sdk.reads import NotInReads, Reads
from bots.simulate import imagine, play
from tests.support.local import play_locally, stored_faults, stored_matches

GAME = "openspiel.tic_tac_toe"
NEEDS = [
    ([], "view.observation", lambda turn: turn.view.observation),
    (["view.observation"], "view.information_state", lambda turn: turn.view.information_state),
    (["view.obsevation"], "view.observation", lambda turn: getattr(turn.view, "observation", "")),
    (["view.observation"], "view", lambda turn: turn.view.SerializeToString()),
    (["options.id"], "options.name", lambda turn: turn.options[0].name),
    ([], "options.id", lambda turn: turn.random_answer().id),
    (["options.id"], "options", lambda turn: turn.Action(id=0) in turn.options),
    (["options.id"], "options", lambda turn: turn.options[0] == turn.Action(id=0)),
    (["options.id"], "options", lambda turn: turn.Action(id=0)),
    (["view", "options"], "events", lambda turn: turn.events),
    (["view", "options"], "events", lambda turn: turn.history),
    (["view", "events"], "options", lambda turn: turn.text()),
    (["options", "events"], "view", lambda turn: turn.text()),
    (["options", "events"], "view", imagine),
    (["view", "options"], "events", imagine),
]


def bot(reads, decide):
    return type("Mine", (Bot,), {"reads": reads, "decide": lambda self, turn: decide(turn)})


@pytest.mark.parametrize(("reads", "missing", "read"), NEEDS)
def test_reading_what_the_bot_did_not_ask_for_names_the_missing_part(reads, missing, read):
    with pytest.raises(NotInReads, match=f'needs "{missing}", which is not in the bot\'s `reads`'):
        play(GAME, [bot(reads, read), "random"])


@pytest.mark.parametrize(("method", "missing"), [("observation", "view"), ("mask", "options")])
def test_an_encoder_needs_whole_parts(method, missing):
    with pytest.raises(NotInReads, match=f'needs "{missing}"'):
        play("higgins", [bot(["events"], getattr(Encoder("higgins"), method))] * 2)


def test_the_last_events_need_asking_for_too():
    class Curious(bot([], lambda turn: 0)):
        def end(self, result):
            print(result.events)

    with pytest.raises(NotInReads, match='needs "events"'):
        play(GAME, [Curious, "random"])


def test_a_bot_may_ask_whether_a_field_that_it_reads_is_set():
    def decide(turn):
        assert not turn.view.HasField("finder")
        return turn.view.HasField("treasure")

    with pytest.raises(NotInReads, match=r'needs "view\.treasure"'):
        play("higgins", [bot(["view.finder"], decide)] * 2)


@pytest.mark.parametrize("board", ["abcs", "higgins"])
def test_a_random_answer_is_the_same_whatever_the_bot_reads(board):
    all_parts, no_parts = (bot(reads, lambda turn: turn.random_answer()) for reads in (None, []))
    assert play(board, [no_parts] * 2, seed=1) == play(board, [all_parts] * 2, seed=1)


def test_a_mistake_in_reads_is_explained():
    with pytest.raises(ValueError, match='has "veiw", but the parts are view, '):
        Reads(["veiw"])
    with pytest.raises(TypeError, match=re.escape('Write: reads = ["view"]')):
        Reads("view")


def test_the_bot_in_the_docs_is_sent_the_ids_of_its_options(tmp_path):
    page = (Path(__file__).parents[3] / "docs/sdk.md").read_text()
    (code,) = [code for code in re.findall(r"(?s)```python\n(.*?)```", page) if "reads =" in code]
    (tmp_path / "mine.py").write_text(code)
    folder = play_locally(tmp_path / "results", [GAME], [tmp_path / "mine.py"], 1)
    assert not stored_faults(folder)
    assert {tuple(match.choices) for match in stored_matches(folder)} == {(8, 7, 6, 5, 4, 3, 2)}
