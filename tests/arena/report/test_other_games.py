"""The replays of OpenSpiel's games and of Connect Four, in a real browser."""

import json
import re
from base64 import b64encode

import pyspiel
import pytest
from playwright.sync_api import expect

from arena.report.site import replay_data
from arena.report.site.replay_page import replay_page
from arena.store.reader import read
from engine.catalog import parse_board
from engine.chance import Chance, deal_from_seed
from engine.match import Match, play_randomly
from engine.start import Start
from engine.transcript import describe_ending, narrate_events
from leaderboards.site.pages import lone_replay
from tests.support.local import stored_matches
from tests.support.reports import fill

pytestmark = pytest.mark.slow

HOLD_EM = (
    "universal_poker:seats=3,numRounds=3,blind=5 10 0,firstPlayer=3 1 1,numRanks=13,"
    "numHoleCards=2,numBoardCards=0 3 1,stack=40 300 500"
)

# Draws each position, and gives its titles, the words of each seat, and each action's clicks.
DRAW_ALL = """([schema, positions]) => JSON.parse(positions).map(([setup, view, seat, actions]) => {
    const decode = (kind, data) => protobuf.decode(schema, schema[kind], data);
    [setup, view] = [decode("setup", setup), decode("view", view)];
    const picture = draw(setup, view, pen, seat);
    const all = (selector, within = picture) => [...within.querySelectorAll(selector)];
    const words = (parts) => parts.map((part) => part.textContent);
    const spots = all("[data-spot]").map((spot) => spot.dataset.spot);
    const drawn = (names) => names.filter((name) => spots.includes(String(name)));
    return JSON.stringify({
        flaw: picture.outerHTML.match(/NaN|undefined|null/),
        titles: words(all("title")),
        seats: all("[role=group]").map((row) => words(all("text", row)).join(" ")),
        clicks: actions.map((action) => drawn(clicks(setup, view, action, seat))),
    });
})"""


@pytest.fixture
def watch(page, tmp_path):
    def open_replay(board):
        folder = fill(tmp_path / "results", [board], "ab", 1)
        match = stored_matches(folder)[0]
        with read(folder) as store:
            (file := tmp_path / "match.html").write_bytes(lone_replay(replay_page(store, match)))
            replay = store.replay(match)
        page.goto(file.as_uri())
        page.wait_for_selector("#picture > *")
        return replay

    return open_replay


def drawn(page, positions):
    """Each position is a state, the seat that views it, and some actions."""

    def encoded(state, seat, actions):
        messages = state.setup(0).SerializeToString(), state._watched_view(seat)
        return [*(b64encode(message).decode() for message in messages), seat, actions]

    schema = json.loads(json.dumps(replay_data._schema(positions[0][0].board.game)))
    data = json.dumps([encoded(*position) for position in positions])
    pictures = list(map(json.loads, page.evaluate(DRAW_ALL, [schema, data])))
    assert not any(picture["flaw"] for picture in pictures)
    return pictures


def states_of(board, matches=1):
    states = []
    for deal in map(deal_from_seed, range(matches)):
        match = Match(board, deal, watch=lambda state: states.append(state.clone()))
        play_randomly(match, Chance(deal))
    return states


def options(state):
    moves = [] if state.outcome else state.ask()[0].options
    return [{"id": id, "name": name} for id, name in moves]


@pytest.mark.parametrize("board", ["connect-four", "openspiel.connect_four"])
def test_connect_four_ends_with_its_line_drawn_and_its_reason_told(page, watch, board):
    match = watch(board).play()
    line = page.locator("#picture title", has_text="The winning line")
    expect(line).to_have_count(0)
    page.keyboard.press("End")
    expect(line.first).to_be_attached()
    expect(page.locator("#story [aria-current]")).to_contain_text(describe_ending(match)[0])
    actions = [{"id": column, "column": column} for column in range(7)]
    assert drawn(page, [(match.state, 0, actions)])[0]["clicks"] == [[n] for n in range(7)]


def test_chess_draws_each_piece_and_knows_the_squares_of_each_move(page, watch):
    def squares(state, action):
        move = pyspiel.chess.action_to_move(action, state._state.board())
        return ["abcdefgh"[at.x] + str(at.y + 1) for at in (move.from_square, move.to_square)]

    board = watch("openspiel.chess").board
    assert page.is_visible("#no-secrets")
    rare = [f"r3k2r/1P6/8/8/8/8/1p6/R3K2R {turn} KQkq - 0 1" for turn in "wb"]
    states = states_of(board)[:40] + [
        Match(board.starting(Start(position=fen)), b"").state for fen in rare
    ]
    pictures = drawn(page, [(state, None, options(state)) for state in states])
    assert len(pictures[0]["titles"]) == 32
    assert {"White queen on d1", "Black knight on g8"} <= set(pictures[0]["titles"])
    for state, picture in zip(states, pictures, strict=True):
        assert picture["clicks"] == [squares(state, one["id"]) for one in options(state)]
    for before, state, picture in zip(states, states[1:40], pictures[1:], strict=False):
        marked = {title[-2:] for title in picture["titles"] if title.startswith("Last move")}
        assert marked == set(squares(before, state._state.history()[-1]))
    for seat, is_turned in (1, False), (0, True):
        page.check(f"[name=viewpoint][value='{seat}']")
        a1, h8 = (page.locator(f"[data-spot={name}]").bounding_box() for name in ("a1", "h8"))
        assert (a1["y"] < h8["y"], a1["x"] > h8["x"]) == (is_turned, is_turned)


def test_go_draws_the_stone_that_the_story_names(page, watch):
    states = states_of(watch("openspiel.go:board_size=10").board)[1:25]
    pictures = drawn(page, [(state, 0, options(state)) for state in states])
    for state, picture in zip(states, pictures, strict=True):
        colour, point = [*narrate_events(state)][-1].split(": ")
        last = [title for title in picture["titles"] if "last move" in title]
        assert last == ([] if point == "pass" else [f"{colour} on {point}, the last move"])
        assert len(picture["titles"]) == len(re.findall("[XO]", str(state._state)))
        assert list(map(len, picture["clicks"])) == [1] * (len(options(state)) - 1) + [0]


def test_a_poker_table_agrees_with_the_story_and_hides_the_cards_of_others(page, watch):
    watch("openspiel.kuhn_poker")
    boards = ["kuhn_poker:seats=3", "leduc_poker:seats=3,starting_player=1", HOLD_EM]
    for board in (parse_board(f"openspiel.{name}") for name in boards):
        positions = [(state, seat, []) for state in states_of(board, 12) for seat in (None, 1)]
        for (state, viewer, _), picture in zip(positions, drawn(page, positions), strict=True):
            story = " ".join(narrate_events(state, viewer))
            for seat, row in enumerate(picture["seats"]):
                cards = re.findall(rf"Seat {seat} is dealt (\S+)\.", story)
                assert all(" ".join(card) in row for card in cards)
                assert ("?" in row) == (not cards) == (viewer not in (None, seat))
                assert ("folded" in row) == (f"Seat {seat} folds" in story)
                assert ("to act" in row) == (state._state.current_player() == seat)
                if state.outcome and "folded" in row:
                    assert row.endswith(f"put in {abs(state.outcome.scores[seat]):g}")


def test_repeated_poker_is_drawn_between_its_hands(page, watch):
    states = states_of(watch("openspiel.repeated_leduc_poker").board, 6)
    between = [state for state in states if "Waiting" in str(state._state)]
    drawn(page, [(state, seat, []) for state in states for seat in (None, 0)])
    folds = ["Fold" in str(state._state) for state in between]
    pictures = drawn(page, [(state, 0, []) for state in between])
    assert ["?" in picture["seats"][1] for picture in pictures] == folds
    assert set(folds) == {True, False}


def test_a_text_position_fits_a_phone_and_keeps_its_scroll(page, watch):
    page.set_viewport_size({"width": 340, "height": 600})
    watch("openspiel.hearts")
    box, size = (
        page.locator("#picture pre"),
        "it => [it.scrollWidth - it.clientWidth, it.scrollTop]",
    )
    page.keyboard.press("End")
    box.evaluate("it => it.scrollTop = 60")
    for key in ("ArrowLeft", "Home", "End"):
        text = box.text_content()
        page.keyboard.press(key)
        assert box.text_content() != text
        assert box.evaluate(size) == [0, 60]
