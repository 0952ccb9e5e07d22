import io
import json

import chess.pgn
import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

from tests.support.command import arena, leaderboards
from tests.support.local import bad, play_locally, stored_matches

CHESS = "openspiel.chess"
ENDGAME = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"


def play(folder, board, params, groups=1, **settings):
    params = [f"timed.{param}" for param in params]
    return play_locally(folder, [board], [bad("timed"), "random"], groups, params, **settings)


def pgn_games(folder):
    file = io.StringIO(arena("export", folder, "--format", "pgn").stdout)
    games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert [game.errors for game in games] == [[]] * len(stored_matches(folder))
    return games


def sgf_games(folder):
    text = arena("export", folder, "--format", "sgf").stdout.encode()
    return list(map(sgf.Sgf_game.from_coarse_game_tree, sgf_grammar.parse_sgf_collection(text)))


def test_pgn_has_the_opening_the_clocks_the_evaluations_and_the_ending(tmp_path):
    play(tmp_path, CHESS, ["score=150", "resign_at=3"], clock="60+1", openings="random:2")
    for game in pgn_games(tmp_path):
        colour, tags = game.headers["White"] == "timed", game.headers
        assert tags["Result"] == ("0-1" if colour else "1-0")
        assert tags["TerminationDetails"] == f"{'White' if colour else 'Black'} resigned."
        assert (tags["TimeControl"], tags["Termination"]) == ("60+1", "normal")
        nodes = list(game.mainline())
        assert [node.clock() is None for node in nodes[:4]] == [True, True, False, False]
        own = [node for node in nodes[2:] if node.turn() != colour]
        assert [node.eval().pov(colour).score() for node in own] == [150, 150]
        assert [round(node.clock()) for node in own] == [61, 62]


@pytest.mark.slow
def test_pgn_gives_the_elo_of_the_folder_and_ends_as_the_rules_say(tmp_path):
    (book := tmp_path / "book.epd").write_text(ENDGAME)
    folder = play(tmp_path / "results", CHESS, ["resign_at=60"], groups=10, openings=str(book))
    games = pgn_games(folder)
    for game in games:
        assert game.board().fen() == ENDGAME
        if "resigned" not in game.headers["TerminationDetails"]:
            assert game.end().board().result(claim_draw=True) == game.headers["Result"]
            why = game.headers["TerminationDetails"]
            assert ("wins by checkmate" if game.end().board().is_checkmate() else "a draw") in why
    check_pgn_rates_as_the_folder(folder)


@pytest.mark.slow
def test_pgn_gives_the_elo_of_the_folder_when_games_repeat_and_bots_fault(tmp_path):
    book = tmp_path / "book.epd"
    book.write_text("6k1/8/8/8/8/8/8/RR2K3 w - -\n4k3/8/8/8/8/8/8/RQ2K3 w - -")
    bots = [f"{name}=uci:ethereal-chess" for name in "ab"] + [bad("flaky")]
    params = ["a.depth=1", "b.depth=5", "flaky.how=illegal", "flaky.every=3"]
    params += ["a.option.Hash=2", "b.option.Hash=2"]
    folder = play_locally(tmp_path / "results", [CHESS], bots, 18, params, openings=str(book))
    assert check_pgn_rates_as_the_folder(folder)["repeats"]


def check_pgn_rates_as_the_folder(folder):
    (file := folder / "games.pgn").write_text(arena("export", folder, "--format", "pgn").stdout)
    (rated,) = json.loads(arena("rate", file, "--format", "json").stdout)
    (stored,) = leaderboards(folder)
    for key in "elo", "margin", "faults":
        found = [{row["bot"]: row[key] for row in board["rows"]} for board in (rated, stored)]
        assert found[0] == pytest.approx(found[1], abs=0.1)
    return rated


@pytest.mark.slow
def test_pgn_stops_at_a_fault_and_knows_chess960(tmp_path):
    bots, params = [bad("flaky"), "random"], ["flaky.how=illegal", "flaky.every=3"]
    play_locally(tmp_path, [f"{CHESS}:chess960=true"], bots, 1, params)
    for game, match in zip(pgn_games(tmp_path), stored_matches(tmp_path), strict=True):
        decisions = next(seat.decisions for seat in match.seats if seat.fault)
        assert len(list(game.mainline_moves())) // 2 == decisions
        assert (game.board().chess960, game.headers["Termination"]) == (True, "rules infraction")


@pytest.mark.slow
def test_sgf_plays_out_to_the_stored_result(tmp_path):
    play(tmp_path, "openspiel.go:board_size=5,komi=0.5", ["score=250"], groups=4, clock="60+1")
    margins = 0
    for game, match in zip(sgf_games(tmp_path), stored_matches(tmp_path), strict=True):
        board, moves = sgf_moves.get_setup_and_moves(game)
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        root, first = game.get_root(), game.get_main_sequence()[1]
        assert (root.get("PB"), len(moves)) == (match.seats[0].bot, match.turns)
        assert game.get_winner() == {(1, 2): "b", (2, 1): "w"}.get(tuple(match.outcome.ranks))
        assert round(first.get("BL")) == 61
        assert match.seats[0].bot == "random" or first.get("V") == 2.5
        if margin := root.get("RE")[2:]:
            assert float(margin) == abs(board.area_score() - 0.5)
            assert game.get_last_node().get("C").endswith(f" wins by {margin}.")
            margins += 1
    assert margins


def test_sgf_has_handicap_stones_and_resignations(tmp_path):
    play(tmp_path, "openspiel.go:handicap=2", ["resign_at=2"])
    games = sgf_games(tmp_path)
    assert {game.get_root().get("RE") for game in games} == {"B+R", "W+R"}
    assert games[0].get_root().get_setup_stones()[0] == {(3, 3), (15, 15)}
    assert games[0].get_main_sequence()[1].get_move()[0] == "w"
    assert (
        "PGN is for openspiel.chess"
        in arena("export", tmp_path, "--format", "pgn", status=2).stderr
    )
