"""Checks that a match can be replayed, and that choices outside its options are refused."""

import os
import subprocess
import sys
from contextlib import suppress

from engine.catalog import find_game, game_ids
from engine.conformance.open_actions import encode
from engine.conformance.trajectory import Trajectory, fingerprint, record, told
from engine.conformance.violation import Rule, Violation, blame, require
from engine.game import Board
from engine.match import IllegalAnswer, Match, has_choice
from engine.replay import Replay, pack, unpack

_FINGERPRINT = """
import sys
from engine.catalog import parse_board
from engine.conformance.trajectory import fingerprint
print("\\nfingerprints:", *[fingerprint(parse_board(name), 2) for name in sys.argv[1:]])
"""


def check_replay(match: Trajectory) -> None:
    require(
        record(match.board, match.seed) == match,
        Rule.REPLAYS,
        "Played a second time, the match went differently. Draw all luck from self.chance, and "
        "keep nothing from one match to the next.",
    )
    state = match.start()
    is_open = any(question.open for step in match.steps for question in step.questions)
    changed = f"{'accept() or ' * is_open}ask() changed the state."
    with blame(Rule.LOOKING, "Playing without a call of ask()"):
        for step in match.steps:
            since = len(state.log)
            state.play(step.answers)
            require(told(state, since) == step.told, Rule.LOOKING, changed)
    require(state.outcome == match.outcome, Rule.LOOKING, changed)

    choices = [
        question.options.index(move) if move in question.options else encode(state, move)
        for step in match.steps
        for question, answer in zip(step.questions, step.answers, strict=True)
        if has_choice(question)
        for move in answer
    ]
    replay = Replay(match.board, match.deal, unpack(pack(choices)))
    with blame(Rule.REPLAYS, "Playing the stored replay"):
        refereed = Match(match.board, match.deal)
        for seat in replay.decisions(refereed):
            with blame(Rule.REFUSES, "An illegal answer"):
                _check_refusals(refereed, seat)
    require(
        (told(refereed.state), refereed.state.outcome) == (told(state), match.outcome),
        Rule.REPLAYS,
        "The stored replay gives other events, or another outcome.",
    )


def _check_refusals(match: Match, seat: int) -> None:
    question = match.waiting[seat]
    picks, last = question.picks, len(question.options) - 1
    wrong = [[], [0] * (picks + 1), [-1] * picks, [last + 1] * picks]
    if picks > (question.limits[last] if question.limits else 1):
        wrong.append([last] * picks)
    for choices in wrong:
        with suppress(IllegalAnswer):
            match.answer(seat, choices)
            raise Violation(Rule.REFUSES, f"Seat {seat} chose {choices} from 0 to {last}.")


def check_in_another_process(boards: list[Board]) -> None:
    """A replay is stored by one process and played by another, where string hashes differ."""
    game = boards[0].game
    if game.id not in game_ids() or find_game(game.id) is not game:
        return  # Another process could not find it.
    other_hashes = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    child = subprocess.run(
        [sys.executable, "-P", "-c", _FINGERPRINT, *map(str, boards)],
        env=os.environ | {"PYTHONHASHSEED": other_hashes, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    require(not child.returncode, Rule.REPLAYS, f"Another process failed:\n{child.stderr}")
    ours = " ".join(["fingerprints:", *(fingerprint(board, 2) for board in boards)])
    require(
        ours in child.stdout.splitlines(),  # The other lines are what the game printed.
        Rule.REPLAYS,
        "In another process the match goes differently. Look for a loop over a set of strings or "
        "enums, or a use of hash() or id().",
    )
