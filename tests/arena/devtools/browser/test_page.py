"""`arena match --web`, in a real browser."""

import shlex
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from arena.devtools.browser.plain import plain
from bots.simulate import Simulation
from engine.catalog import parse_board
from tests.support.browser import browser  # noqa: F401
from tests.support.playing import is_asked, play_to_the_end, record_traffic, web_match
from tests.support.programs import write_game

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browsers")]
expect.set_options(timeout=60_000)

KEYS = {"step", "story", "seat", "role", "position", "setup", "view", "choice", "ending"}
DOCS = Path(__file__).parents[4] / "docs"


@pytest.fixture
def page(browser):  # noqa: F811
    """A touch screen. The test fails on any error in a script."""
    with browser.new_context(has_touch=True) as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("console", lambda said: "status of 400" in said.text or problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(error))
        yield page
    assert problems == []


def assert_only_what_a_bot_is_sent(board, traffic):
    """Plays the same deal and moves with a bot in the person's seats, and compares."""
    board, simulation = parse_board(board), Simulation(board)
    moves = [list(map(int, each["sent"]["choices"].split())) for each in traffic if "sent" in each]
    states = [each for each in traffic if "step" in each]
    asked = list({each["step"]: each for each in states if each.get("choice")}.values())
    own, narrator, views = board.slots[0], board.game.narrator, [None]
    turn = simulation.reset(1)
    while turn is not None:
        if turn.seat.number not in own:
            turn = simulation.step(turn.random_answer())
            continue
        shown, setup = asked.pop(0), turn.seat.setup
        assert (shown["seat"], shown["role"]) == (turn.seat.number, turn.seat.role)
        assert (shown["setup"], shown["view"]) == (plain(setup), plain(turn.view))
        assert shown["position"] == narrator.view(setup, turn.view)
        assert shown["choice"]["actions"] == list(map(plain, turn.options))
        views.append(shown["view"])
        turn = simulation.step(moves.pop(0))
    assert (asked, moves) == ([], [])
    match, seat = simulation._match, states[-1]["seat"]
    events = [board.game.decode("Event", data) for data in match.events(seat)]
    story = [narrator.event(match.state.setup(seat), event) for event in events]
    assert [line for each in states for line in each["story"]] == list(filter(None, story))
    assert all(each.keys() <= KEYS for each in states)
    assert states[-1]["view"] == plain(match.state.view(seat))
    if board.game.hides_something:
        assert all(each.get("view") in [*views, states[-1]["view"]] for each in states)


@pytest.mark.parametrize(
    "board",
    [
        "higgins:max_rounds=6",
        "dice:rerolls=5",
        "corner:seats=2,pick_dice=true",
        "abcs",
        "departed:max_turns=15",
    ],
)
def test_each_game_is_played_to_the_end_and_the_page_gets_only_what_a_bot_would(page, board):
    traffic = record_traffic(page)
    with web_match(board, "human", "random", "--seed", 1) as match:
        page.goto(match.address)
        assert play_to_the_end(page, ["mouse", "keyboard", "touch"]) > 0
        assert match.wait() == 0
        assert "with --seed 1" in match.stdout.read()
    assert_only_what_a_bot_is_sent(board, traffic())


def test_the_documented_command_opens_a_page_that_a_phone_and_a_screen_reader_can_use(page):
    command = next(line for line in (DOCS / "play.md").read_text().splitlines() if "--web" in line)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    with web_match(*shlex.split(command)[2:-1]) as match:
        page.goto(match.address)
        assert is_asked(page)
        expect(page.locator("#status")).to_have_text("Your move, seat 0 (inspector).")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        buttons = page.locator(".button:visible")
        assert min(buttons.evaluate_all("all => all.map(one => one.offsetHeight)")) >= 44
        assert Axe().run(page).violations_count == 0
        page.reload()
        assert is_asked(page)
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Give up").tap()
        expect(page.locator("#turn")).to_contain_text("You lost. Seat 0 resigned.")
        assert match.wait() == 0


def test_a_program_takes_typed_answers_and_its_other_seats_keep_their_secrets(page, tmp_path):
    write_game(tmp_path / "game")
    traffic = record_traffic(page)
    with web_match("./game", "human", "random", cwd=tmp_path) as match:
        page.goto(match.address)
        for text, problem in [("7\n8", "has 2 lines instead of 1"), ("7\n", "")]:
            page.get_by_label("type your own").fill(text)
            page.get_by_role("button", name="Send", exact=True).click()
            expect(page.locator("#problem")).to_contain_text(problem)
        play_to_the_end(page, ["mouse"])
    expect(page.locator("#story")).to_contain_text("Answer: 7")
    assert "secret 0" in str(traffic())
    assert "secret 1" not in str(traffic())


def test_a_game_of_openspiel_is_played_to_the_end(page):
    with web_match("openspiel.tic_tac_toe", "human", "random") as match:
        page.goto(match.address)
        play_to_the_end(page, ["keyboard"])
        assert match.wait() == 0
