from dataclasses import replace

import pytest

from arena.competition.registry.records import Receipt, Submission, SubmissionState, Team
from arena.competition.rules.trouble import TeamProgress
from tests.support.reports import package

STATES = {"+": SubmissionState.QUALIFIED, "-": SubmissionState.FAILED, "?": SubmissionState.PENDING}
OWLS = Team("owls", "hash", {}, None)


@pytest.mark.parametrize(
    ("verdicts", "entry", "more", "words"),
    [
        ("", None, {}, None),
        ("-", None, {}, "no entry"),
        ("--?", None, {}, None),
        ("+--", "+", {}, None),
        ("-+---", "+", {}, "last 3 submissions failed"),
        ("+", "-", {}, "this round's games"),
        ("+", "+", {"matches": 100, "faults": 10}, None),
        ("+", "+", {"matches": 100, "faults": 11}, "11% of its matches"),
        ("+", "+", {"is_suspended": True}, "suspended"),
        ("", None, {"team": replace(OWLS, token_hash=None)}, "revoked"),
        ("-", None, {"team": replace(OWLS, disqualified="copied")}, None),
    ],
)
def test_a_team_is_stuck_only_if_it_needs_help(verdicts, entry, more, words):
    sent = [Receipt(number, 0, "", STATES[each]) for number, each in enumerate(verdicts, 1)]
    entry = entry and Submission(1, 0, "", package("owls"), STATES[entry])
    trouble = replace(TeamProgress(OWLS, sent, None, entry), **more).trouble
    assert words in trouble if words else trouble is None
