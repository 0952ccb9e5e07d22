"""Notes on answers, from a real bot to the store and back to a reader."""

import re
from collections import Counter

import pytest

from arena.store.reader import read
from arena.worker.notes import note_cleaner
from engine.referee import live_match
from tests.support.command import arena
from tests.support.local import play_locally, stored_matches
from tests.support.reports import pages_of, replay_data_in

BOT = """\
from bots import Bot, param

class Noter(Bot):
    def start(self):
        self.count = 0

    {prefix}def decide(self, turn):
        self.count += 1
        if self.count != 2:
            turn.note(f"remark {{self.count}} of {{turn.seat.number}}")
        return 10_000 if self.count == param("illegal", 0) else turn.random_answer()

Noter.run()
"""
BOARD = "higgins:max_rounds=4"


def noter(folder, *, waits=False):
    (bot := folder / "noter").mkdir()
    (bot / "bot.py").write_text(BOT.format(prefix="async " * waits))
    manifest = f'name = "noter"\nrun = ["python", "bot.py"]\nconcurrency = {8 if waits else 1}'
    (bot / "bot.toml").write_text(manifest)
    return bot


def stored_notes(folder):
    """Yields the number and the record of each of the bot's seats, with its match's notes."""
    with read(folder) as store:
        for match in stored_matches(folder):
            (seat,) = [n for n, seat in enumerate(match.seats) if seat.bot == "noter"]
            yield seat, match.seats[seat], store.replay(match, range(2)).notes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    base = tmp_path_factory.mktemp("notes")
    return play_locally(base / "results", [BOARD], [noter(base), "random"], 6, notes=True)


def test_each_note_is_stored_with_its_own_decision(folder):
    for seat, played, notes in stored_notes(folder):
        numbers = [number for number in range(played.decisions) if number != 1]
        assert notes == [(seat, n, f"remark {n + 1} of {seat}") for n in numbers] != []


def test_a_bot_that_waits_has_its_notes_kept_but_not_that_of_an_illegal_answer(tmp_path):
    bots, params = [noter(tmp_path, waits=True), "random"], ["noter.illegal=3"]
    played = list(stored_notes(play_locally(tmp_path / "r", [BOARD], bots, 4, params, notes=True)))
    assert any(record.fault for _, record, _ in played)
    assert all(notes == [(seat, 0, f"remark 1 of {seat}")] for seat, _, notes in played)


def test_notes_are_stored_only_where_they_are_asked_for(tmp_path):
    folder = play_locally(tmp_path / "results", [BOARD], [noter(tmp_path), "random"], 1)
    assert [notes for *_, notes in stored_notes(folder)] == [[], []]


def test_the_notes_of_a_seat_stop_at_their_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(live_match, "MAX_NOTE_BYTES", len("remark 1 of 0") + 5)
    folder = play_locally(tmp_path / "r", [BOARD], [noter(tmp_path), "random"], 2, notes=True)
    assert Counter(len(notes) for *_, notes in stored_notes(folder)) == {1: 4}


def test_a_replay_shows_a_note_before_its_move_and_not_to_another_seat(folder):
    match = next(match for match in stored_matches(folder) if match.seats[0].bot == "noter")
    lines = arena("replay", folder, "--match", match.id).stdout.splitlines()
    assert re.search("(?i)inspector", lines[lines.index("[note of seat 0] remark 1 of 0") + 1])
    assert "remark" not in arena("replay", folder, "--match", match.id, "--seat", 1).stdout


@pytest.mark.parametrize(("flags", "is_shown"), [([], True), (["--no-notes"], False)])
def test_a_page_that_the_author_makes_has_the_notes(folder, tmp_path, flags, is_shown):
    match, page = stored_matches(folder)[0], tmp_path / "match.html"
    arena("replay", folder, "--match", match.id, "--html", page, *flags)
    assert ("remark 1" in str(replay_data_in(page.read_text()))) == is_shown


def test_no_page_of_the_site_and_no_export_of_results_has_a_note(folder):
    pages = pages_of(folder).values()
    replays = [str(replay_data_in(page)) for page in pages if "data-replay=" in page]
    assert replays
    exports = [arena("export", folder, "--format", kind).stdout for kind in ("csv", "jsonl")]
    assert not any("remark 1" in text for text in [*pages, *replays, *exports])


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("x" * 100_000, "x" * 200),
        ("two\nlines \x1b[2J", r"two lines \x1b[2J"),
        ("401 for sk-0123456789abcdef", "401 for [value of KEY]"),
        ("x" * 190 + "sk-0123456789abcdef", "x" * 190 + "[...]"),
    ],
    ids=["long", "controls", "a secret", "a secret that is cut off"],
)
def test_a_note_becomes_one_short_line_with_no_secret(sent, kept):
    assert note_cleaner({"KEY": "sk-0123456789abcdef"})(sent) == kept
