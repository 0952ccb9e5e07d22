"""What a duel says while it plays."""

import re

from arena.config.tournament import DuelSettings
from arena.tournament.duel import play_duel
from arena.tournament.run import ProgressListener


class Statuses(ProgressListener):
    def __init__(self):
        self.heard = []

    def set_status(self, status):
        self.heard.append(status)


def test_the_evidence_is_shown_only_with_the_matches_that_it_rests_on(tmp_path):
    keys = {"board": "abcs", "bots": ["greedy", "random"], "matches": 4, "workers": 1}
    play_duel(DuelSettings.model_validate({**keys, "out": tmp_path}), statuses := Statuses())
    assert statuses.heard[0] == "too few to test yet"
    assert re.fullmatch(r"evidence [+-]\d\.\d\d of ±2\.94 in the first 4", statuses.heard[-1])
