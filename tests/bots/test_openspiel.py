import runpy
from statistics import fmean

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as policies
from open_spiel.python.bots.uniform_random import UniformRandomBot

from bots.openspiel import OpenSpielBot, OpenSpielPolicy
from bots.simulate import play
from tests.support.command import arena, leaderboards
from tests.support.pages import ROOT, excerpts

EXAMPLES = ROOT / "examples" / "openspiel"


def entering(make_bot):
    class Entered(OpenSpielBot):
        def make(self, game, player, seed):
            return make_bot(game, player, seed)

    return Entered


def following(policy):
    return type("Follows", (OpenSpielPolicy,), {"policy": policy})


def test_the_mcts_example_beats_random():
    mcts = runpy.run_path(str(EXAMPLES / "mcts.py"))["Mcts"]
    outcomes = [play("openspiel.connect_four", ["random", mcts], seed) for seed in range(10)]
    assert sum(outcome.ranks == [2, 1] for outcome in outcomes) >= 9


def test_search_beats_random_in_a_game_of_perfect_information(monkeypatch):
    monkeypatch.setenv("ARENA_PARAM_BUDGET", "2000")
    outcomes = [play("openspiel.connect_four", ["random", "search"], seed) for seed in range(3)]
    assert all(outcome.ranks == [2, 1] for outcome in outcomes)


@pytest.mark.slow
def test_the_cfr_example_scores_openspiels_exact_value_against_random_in_the_sandbox(tmp_path):
    example = EXAMPLES / "kuhn_cfr.py"
    bot, game = runpy.run_path(str(example))["KuhnCfr"], pyspiel.load_game("kuhn_poker")
    bot.load()
    cfr, uniform = bot.policy, pyspiel.UniformRandomPolicy(game)
    start = game.new_initial_state()
    exact = fmean(
        pyspiel.expected_returns(start, seating, -1, True)[seat]
        for seat, seating in enumerate([[cfr, uniform], [uniform, cfr]])
    )
    # The deals follow from the seed and the bots' versions, so editing the example changes them.
    flags = ["--matches=4000", "--workers=1", "--seed=1", "--sandbox", "--out", tmp_path]
    arena("run", "--game=openspiel.kuhn_poker", "--bot", example, "--bot=random", *flags)
    best = leaderboards(tmp_path)[0]["rows"][0]
    assert best["bot"] == "kuhn_cfr"
    assert 0 < best["score_low"] < exact < best["score_high"]


@pytest.mark.parametrize("board", ["pig:winscore=10", "othello", "checkers"])
def test_a_bot_with_its_own_state_is_told_of_every_move_once(board):
    # OpenSpiel's stateful bot raises an error if its own state ever differs from the real one.
    stateful = entering(pyspiel.make_stateful_random_bot)
    assert play(f"openspiel.{board}", [stateful, stateful], 1).turns > 2


@pytest.mark.parametrize("board", ["leduc_poker", "goofspiel:num_cards=4", "matrix_rps"])
def test_a_python_bot_plays_with_hidden_information_and_simultaneous_moves(board):
    bot = entering(lambda game, player, seed: UniformRandomBot(player, np.random.RandomState(seed)))
    assert sum(play(f"openspiel.{board}", [bot, bot], 1).scores) == 0


def test_a_python_policy_plays_from_its_information_state():
    always_bet = policies.TabularPolicy(pyspiel.load_game("kuhn_poker"))
    always_bet.action_probability_array[:] = [0, 1]
    always_pass = policies.FirstActionPolicy(pyspiel.load_game("kuhn_poker"))
    bots = [following(always_pass), following(always_bet)]
    assert play("openspiel.kuhn_poker", bots).scores == [-1, 1]


def test_a_native_policy_gets_the_true_state_of_a_game_of_perfect_information():
    leftmost = following(pyspiel.PreferredActionPolicy(list(range(9))))
    outcome = play("openspiel.tic_tac_toe", [leftmost, leftmost])
    assert (outcome.scores, outcome.turns) == ([1, -1], 7)


class Peeks(pyspiel.Bot):
    def __init__(self, peek):
        super().__init__()
        self.peek = peek

    def step(self, state):
        return self.peek(state)


@pytest.mark.parametrize(
    ("make_bot", "words"),
    [
        (lambda: Peeks(lambda state: state.history()), "can't use state.history"),
        (lambda: Peeks(lambda state: state.observation_string(1)), "what seat 1 sees"),
        (lambda: Peeks(lambda state: 7), r"7 is not legal here. The legal actions are \[0, 1\]"),
        (lambda: pyspiel.make_uniform_random_bot(0, 0), "needs the whole state"),
    ],
)
def test_a_bot_that_needs_what_its_seat_cannot_see_is_told_why(make_bot, words):
    with pytest.raises(Exception, match=words):
        play("openspiel.kuhn_poker", [entering(lambda *_: make_bot()), "random"])


def test_the_page_quotes_the_examples():
    quoted = excerpts("openspiel.md")
    assert len(quoted) == 2
    assert all(code in path.read_text(encoding="utf-8") for path, code in quoted)
