import pytest

from arena.competition.rules.grades import out_of, round_grade, unplayed_baselines
from arena.competition.rules.lateness import Late, Lateness
from arena.competition.rules.rounds import rounds_in_file
from arena.config.competition import Competition
from arena.programs.competition_file import read_competition
from engine.errors import BadInput
from leaderboards.rating.standings import Placing, Standings

WORTH = {"random": 30, "greedy": 40}


def round_with(**grade):
    final = {"baselines": list(WORTH)}
    return rounds_in_file(Competition(games=["abcs"], final=final, grade=grade))[0]


def final_of(placing, **weights):
    return Standings("", list(weights), [placing], [], False, weights, list(placing.baselines))


@pytest.mark.parametrize(
    ("greedy", "rule", "earned"),
    [
        ("yes", {}, 85),
        ("not yet clear", {}, 65),
        ("not yet clear", {"unclear": 0}, 45),
        ("no", {"rank": 10}, 35),
    ],
)
def test_each_beaten_baseline_gives_its_points_and_rank_gives_the_rest(greedy, rule, earned):
    placing = Placing("owls", points=50, baselines={"random": "yes", "greedy": greedy})
    late = Lateness(0, Late.YES, 20)
    grade = round_grade(round_with(baselines=WORTH, **rule), final_of(placing, a=1), placing, late)
    assert (grade.points, grade.earned) == (50, earned)
    assert grade.grade == pytest.approx(earned * 0.8)


def test_boards_share_a_baselines_points_by_weight_where_it_plays():
    results = {"random at a": "yes", "random at b": "no", "greedy at b": "yes"}
    placing, round = Placing("owls", points=400, baselines=results), round_with(baselines=WORTH)
    final = final_of(placing, a=3, b=1)
    assert round_grade(round, final, placing, None).earned == 30 * 3 / 4 + 40 + 30
    assert round_grade(round, final, Placing("larks"), None).earned == 0
    assert (out_of(round, final), out_of(round_with(), final)) == (100, 400)
    assert round_grade(round_with(), final, placing, None).earned == 400


def test_a_baseline_that_was_not_in_the_final_is_named():
    final = final_of(Placing("owls", baselines={"random": "yes"}), a=1)
    assert unplayed_baselines(round_with(baselines=WORTH), final) == ["greedy"]


def test_points_for_a_bot_that_is_no_baseline_of_a_round_are_refused(tmp_path):
    (tmp_path / "cup.toml").write_text(
        'games = ["abcs"]\nfinal.baselines = ["random"]\ngrade.baselines.random = 50\n'
        'rounds = [{ name = "A", deadline = 2030-01-01T00:00:00Z, final.baselines = [] }]'
    )
    with pytest.raises(BadInput, match=r'\[\[rounds\]\] 1: grade.baselines: "random"'):
        read_competition(tmp_path / "cup.toml")
