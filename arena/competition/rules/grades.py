"""Works out a student's grade: what the finals earn, less late penalties, plus adjustments.

Penalties and adjustments are private, so they change no standings.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.competition.registry.records import Adjustment, Student
from arena.competition.rules.finals import baseline_key, final_terms
from arena.competition.rules.lateness import Lateness
from arena.competition.rules.roster import team_in_round
from arena.competition.rules.rounds import Round
from leaderboards.rating.points import BaselineResult
from leaderboards.rating.standings import Placing, Standings


@dataclass(frozen=True)
class RoundGrade:
    """What one team gets in one round."""

    placing: Placing | None = None
    """It is None until the round's final is published, and so are the points."""
    points: float | None = None
    """As in the overall standings, before any penalty."""
    lateness: Lateness | None = None
    """It is None for a team that has no entry."""
    earned: float | None = None
    """What [grade] gives for the baselines and the points, before any penalty."""

    @property
    def penalty(self) -> float:
        return self.lateness.penalty if self.lateness else 0

    @property
    def grade(self) -> float | None:
        return self.earned and self.earned * (1 - self.penalty / 100)


def round_grade(
    round: Round, final: Standings, placing: Placing, lateness: Lateness | None
) -> RoundGrade:
    rule, out_of_100 = round.config.grade, final.out_of_100(placing.points)
    points = earned = out_of_100 if round.name else placing.points
    if rule.is_given:
        earned = rule.for_rank * out_of_100 / 100 + sum(
            worth * _share_beaten(final, placing, baseline, rule.unclear)
            for baseline, worth in rule.baselines.items()
        )
    return RoundGrade(placing, points, lateness, earned)


def out_of(round: Round, final: Standings | None) -> float:
    """The highest grade that a team can get in the round."""
    rule, weights = round.config.grade, final.weights if final else final_terms(round).weights
    if rule.is_given:
        return rule.for_rank + sum(rule.baselines.values())
    return 100 if round.name else 100 * sum(weights.values())


def unplayed_baselines(round: Round, final: Standings) -> list[str]:
    """The baselines that are worth points, but have no rating in the final."""
    return [name for name in round.config.grade.baselines if not _weights_of(final, name)]


def _share_beaten(final: Standings, placing: Placing, baseline: str, unclear: float) -> float:
    shares: dict[str | None, float] = {BaselineResult.YES: 1, BaselineResult.UNCLEAR: unclear}
    weights = _weights_of(final, baseline)
    beaten = sum(
        weight * shares.get(placing.baselines.get(key), 0) for key, weight in weights.items()
    )
    return beaten / (sum(weights.values()) or 1)


def _weights_of(final: Standings, baseline: str) -> dict[str, float]:
    """The weight of each board on which the baseline played, by its key in a placing."""
    keys = {baseline_key(baseline, board, final.weights): board for board in final.weights}
    return {key: final.weights[board] for key, board in keys.items() if key in final.baselines}


@dataclass(frozen=True)
class GradedRound:
    round: Round
    teams: Mapping[str, RoundGrade]
    members: Mapping[int, str] | None
    """Each student's team, if the round closed under an earlier roster than today's."""
    baselines: Sequence[str]

    def team_of(self, student: Student) -> str | None:
        if self.members is not None:
            return team_in_round(student, self.members)
        return None if student.has_left else student.team

    def grade_of(self, student: Student) -> RoundGrade:
        team = self.team_of(student)
        return RoundGrade() if team is None else self.teams[team]


def adjustment(student: Student, adjustments: Sequence[Adjustment]) -> float:
    return math.fsum(each.points for each in adjustments if each.applies_to(student))


def total(
    student: Student, rounds: Sequence[GradedRound], adjustments: Sequence[Adjustment]
) -> float:
    earned = sum(each.round.weight * (each.grade_of(student).grade or 0) for each in rounds)
    return earned + adjustment(student, adjustments)
