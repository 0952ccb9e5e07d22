"""In the game `wager`, the steady bot wins most matches and the bold one wins the money."""

import csv
import io
import json
import re

import numpy as np
import pytest

from arena import run_duel
from arena.competition.finals import standings_text
from arena.competition.registry.registry import Registry
from arena.competition.rules.finals import final_terms
from arena.competition.rules.points import RoundResults, award_points
from arena.competition.rules.rounds import rounds_in_file
from arena.competition.to_proto import leaderboard_message
from arena.config.competition import Competition
from arena.config.service import LadderSettings
from arena.report.queries import highlights
from arena.report.site.results_site import Site
from arena.schedules.ladder import Matchmaker
from arena.store.columns import rate_board, read_columns
from arena.store.reader import read
from engine.catalog import parse_board
from leaderboards.rating.pairing import widest_margin
from leaderboards.site import paths
from leaderboards.site.content import SeatResult
from tests.support import wager
from tests.support.command import arena
from tests.support.installing import install  # noqa: F401
from tests.support.local import stored_matches
from tests.support.reports import Parsed, pages_of


@pytest.fixture(autouse=True)
def installed(install):  # noqa: F811
    install(wager="tests.support.wager:GAME")


def play(folder, bots, *flags):
    bot_flags = [part for bot in bots for part in ("--bot", bot)]
    flags = "--workers", 1, "--seed", 1, "--out", folder, *flags
    return arena("run", "--game", "wager", *bot_flags, *flags, process=False)


@pytest.fixture
def folder(tmp_path_factory):
    """The folder is played once, and later tests find it complete."""
    home = tmp_path_factory.getbasetemp() / "wager"
    if not home.exists():
        home.mkdir()
        play(home / "results", wager.write_bots(home), "--matches", 400)
    return home / "results"


def leaderboard(folder):
    with read(folder) as store:
        return rate_board(store, read_columns(store, "wager"))


def test_a_leaderboard_and_its_export_put_the_money_before_the_wins(folder, tmp_path):
    (board,) = json.loads(arena("leaderboard", folder, "--format", "json").stdout)
    bold, steady = board["rows"]
    assert (bold["bot"], bold["rank"]) == ("bold", 1)
    assert bold["score_low"] < wager.BOLD_GAIN < bold["score_high"]
    assert bold["elo"] < steady["elo"]
    for form in ("csv", "jsonl"):
        (path := tmp_path / "export").write_text(arena("export", folder, "--format", form).stdout)
        assert (
            json.loads(arena("rate", path, "--format", "json").stdout)[0]["rows"] == board["rows"]
        )
    (by_wins,) = json.loads(arena("rate", path, "--format", "json", "--rank-by", "wins").stdout)
    assert [row["bot"] for row in by_wins["rows"]] == ["steady", "bold"]


def test_the_pages_show_the_score_first(folder):
    board, pages = leaderboard(folder), pages_of(folder)
    score = board.scale.format(board.rows[0].score)
    assert f"1 bold {score} ±" in Parsed(pages[paths.INDEX]).text
    assert re.search(r"Bot Score 95% .* Elo Matches", Parsed(pages[paths.board("wager")]).text)
    assert f"Score {score} ±" in Parsed(pages[paths.bot("bold")]).text
    assert f"opponent steady {score} wins" in Parsed(pages[paths.bot("bold")]).text


def test_a_served_bots_page_plots_its_mean_score(folder):
    board = leaderboard(folder)
    with read(folder) as store:
        page = Site(store, served=True).page(paths.bot("bold")).decode()
    assert "Mean score over time" in page
    assert f" to {board.scale.format(board.rows[0].mean_score)}. " in page


def test_a_bots_page_lists_its_largest_losses_and_wins_with_their_scores(folder):
    pages = pages_of(folder)
    steady, bold = (Parsed(pages[paths.bot(name)]).text for name in ("steady", "bold"))
    largest = r"bold beat steady .{0,40}Scores: bold 3\.50*, steady -3\.50* ·"
    assert len(re.findall(f"loss {largest}", steady)) == 3
    assert len(re.findall(f"win {largest}", bold)) == 2


def test_the_matches_that_are_listed_are_chosen_by_the_bots_own_score(tmp_path):
    play(tmp_path / "out", ["a=random", "b=random"], "--matches", 100)
    with read(tmp_path / "out") as store:
        columns = read_columns(store, "wager")
    own = columns.scores[columns.player == 0]
    picks = highlights.pick(columns, np.zeros(len(own)))[0]
    assert own[picks[SeatResult.LOSS]].tolist() == sorted(own)[:3]
    assert own[picks[SeatResult.WIN]].tolist() == sorted(own, reverse=True)[:2]


def test_standings_and_the_service_follow_the_score(folder, tmp_path):
    registry = Registry(tmp_path / "cup", create=True)
    registry.add_teams(["steady", "bold"])
    config = Competition.model_validate({"title": "Cup", "games": ["wager"]})
    with read(folder) as store:
        bots = {stored.package.name: stored.package for stored in store.versions().values()}
    versions = {team.name: bots[team.name] for team in registry.teams()}
    results = RoundResults(versions, {"wager": leaderboard(folder)}, ())
    table = award_points(final_terms(rounds_in_file(config)[0]), results).standings
    first, _ = csv.DictReader(io.StringIO(standings_text.as_csv(table)))
    row = leaderboard_message(leaderboard(folder), resting=False).rows[0]
    assert (first["team"], first["points"], row.bot) == ("bold", "100.0", "bold")
    assert float(first["wager score_low"]) == pytest.approx(row.score_low, abs=1e-4)
    assert f"#1  {row.score:.2f} ({row.score_low:.2f} to " in standings_text.as_table(table)


@pytest.mark.parametrize(("slack", "waiting"), [(1.1, 0), (0.9, 2)])
def test_a_ladder_rests_when_the_scores_are_precise_enough(folder, slack, waiting):
    board = leaderboard(folder)
    margin = board.rows[0].rating.margin / board.scale.per_elo
    assert widest_margin(board) == pytest.approx(margin)
    matchmaker = Matchmaker(parse_board("wager"), LadderSettings(precision=slack * margin), range)
    matchmaker.field = [f"{row.bot}@{row.version}" for row in board.rows]
    matchmaker.played.update(dict.fromkeys(matchmaker.field, 400))
    matchmaker.update_ratings(board)
    assert len(matchmaker.needing_matches()) == waiting


def test_a_duel_goes_to_the_bot_that_wins_the_money(tmp_path):
    steady, bold = map(str, wager.write_bots(tmp_path))
    duel = run_duel("wager", bold, steady, out=tmp_path / "out", workers=1, seed=1)
    assert (duel.better, duel.elo) == (True, None)
    assert duel.score_low < 2 * wager.BOLD_GAIN < duel.score_high
    flags = "--out", tmp_path / "out", "--workers", 1
    said = arena("duel", "wager", steady, bold, *flags, status=3, process=False).stdout
    assert re.search(r"not better than bold by 0\.\d+ points .*\n.* is -\d\.\d+ points", said)


def test_a_bot_that_forfeits_gets_the_lowest_score_and_is_told_so(tmp_path):
    (quitter := tmp_path / "quitter.py").write_text(
        "from bots import Bot\n\n\n"
        "class Quitter(Bot):\n"
        "    turns = []\n\n"
        "    def decide(self, turn):\n"
        "        self.turns.append(turn)\n"
        "        return 7 if len(self.turns) % 3 == 0 else 1\n\n"
        "    def end(self, result):\n"
        "        if result.fault:\n"
        f"            print(result.score, file=open({str(tmp_path / 'told')!r}, 'a'), flush=True)\n"
        "\n\nQuitter.run()\n"
    )
    play(tmp_path / "out", [quitter, "random"], "--matches", 24)
    seats = [seat for match in stored_matches(tmp_path / "out") for seat in match.seats]
    assert {seat.score for seat in seats if seat.fault} == {-3.5}
    assert set((tmp_path / "told").read_text().split()) == {"-3.5"}
    arena("verify", tmp_path / "out")
