"""The site in a real browser."""

import json
import re
from base64 import b64encode
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from playwright.sync_api import expect

from arena.report.site import replay_data
from arena.report.site.final_standings import save_standings
from arena.report.site.replay_page import page_of_match
from arena.report.site.results_site import write_site
from arena.store.reader import read
from copsarena.v1.higgins_pb2 import Higgins
from engine.catalog import find_game, game_ids, parse_board
from engine.chance import Chance, deal_from_seed
from engine.faults import Fault, FaultKind
from engine.games.higgins.messages import setup
from engine.match import Match, play_randomly
from engine.replay import Note
from engine.transcript import narrate_events
from leaderboards.rating.standings import Placing, Standings
from leaderboards.site.pages import lone_replay
from tests.support import boxes as boxes_game
from tests.support.command import arena
from tests.support.local import stored_matches
from tests.support.pages import ROOT
from tests.support.reports import fill

expect.set_options(timeout=30_000)

GAMES = [find_game(id) for id in game_ids(outside=False)]
SMALLEST = [parse_board(f"{game.id}:seats={game.seats[0]}").name for game in GAMES]
LARGEST = [parse_board(f"{game.id}:seats={game.seats[-1]}").name for game in GAMES]
OTHERS = ["corner:pick_dice=true,top_cop=true", "dice:rerolls=5", "dragnet:turns=20"]
BOARDS = sorted({*SMALLEST, *LARGEST, *OTHERS})
LONG_NAME = "<img src=x onerror=alert(1)>" + "W" * 36

# Slides from the start to the end, and gives the story and what the pictures were like.
WATCH_ALL = """() => {
    const pictures = new Set();
    for (let part = 0; part <= 20; part++) {
        slider.value = Math.round(slider.max * part / 20);
        slider.dispatchEvent(new Event("input"));
        pictures.add(document.querySelector("#picture > svg").outerHTML);
    }
    const all = [...pictures].join();
    return {
        pictures: pictures.size,
        flaw: all.match(/.{0,80}(NaN|undefined|null|Unspecified|Infinity).{0,80}/)?.[0] ?? null,
        story: [...story.querySelectorAll("p:not(.remark)")].map((line) => line.firstChild.data),
    };
}"""

# The words of a picture that are under 10 pixels tall, or that lie on another text or a disc.
POOR_LABELS = """() => {
    const parts = [...document.querySelectorAll("#picture :is(text, circle)")];
    const covers = (label, other) => {
        const [a, b] = [label, other].map((part) => part.getBoundingClientRect());
        const shared = (from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
        return other !== label && shared("left", "right") > 3 && shared("top", "bottom") > 4;
    };
    const size = (label) => parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM().a;
    return parts.filter((part) => /[a-z]/.test(part.textContent))
        .filter((label) => size(label) < 10 || parts.some((other) => covers(label, other)))
        .map((label) => label.textContent);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return published(fill(tmp_path_factory.mktemp("results"), BOARDS, ["ann", LONG_NAME], 1))


def published(folder):
    with read(folder) as store:
        write_site(store, folder / "site")
    return folder


def watch(page, folder, board, fragment=""):
    match = next(each for each in stored_matches(folder) if each.lineup.board == board)
    page.goto((folder / "site" / "matches" / f"{match.id}.html").as_uri() + fragment)
    page.wait_for_selector("#picture > *")
    with read(folder) as store:
        return store.replay(match)


def events_sent(replay, seat=None):
    lines = narrate_events(replay.play().state, seat)
    return [re.sub(r"^\[seen by .*?\] ", "", line) for line in lines]


def without_ends(story):
    return [line for line in story if line != "The match begins."]


def step_of(page):
    return int(page.input_value("#slider"))


@pytest.mark.parametrize("board", BOARDS)
def test_a_match_is_drawn_and_told_from_start_to_end(page, folder, board):
    replay = watch(page, folder, board)
    seen = page.evaluate(WATCH_ALL)
    assert seen["flaw"] is None
    assert seen["pictures"] > 5
    assert without_ends(seen["story"]) == events_sent(replay)


def test_hidden_cards_and_secret_events_vanish_in_a_seats_view(page, folder):
    replay = watch(page, folder, "departed:seats=4")
    unknown = page.locator("#picture title", has_text="Unknown")
    expect(unknown).to_have_count(0)
    page.locator("[name=viewpoint][value='2']").check()
    expect(unknown).to_have_count(9)
    seen = page.evaluate(WATCH_ALL)
    assert seen["flaw"] is None
    assert without_ends(seen["story"]) == events_sent(replay, 2) != events_sent(replay)


def test_a_seat_sees_no_other_secret_role_until_the_end(page, folder):
    def roles():
        parts = page.locator("header, #viewpoints, section:visible").all_inner_texts()
        return re.findall("police|gang", " ".join(parts).lower())

    replay = watch(page, folder, "departed:seats=4")
    everyones, headline = roles(), page.inner_text("h1")
    page.locator("[name=viewpoint][value='2']").check()
    assert roles() == [replay.play().state.role(2)]
    assert page.inner_text("h1") != headline
    page.keyboard.press("End")
    assert (roles(), page.inner_text("h1")) == (everyones, headline)
    watch(page, folder, "higgins", "#step=1&seat=1")
    expect(page.locator(".cast")).to_be_visible()


def test_the_treasure_shows_only_with_everything_open(page, folder):
    watch(page, folder, "higgins")
    treasure = page.locator("#picture title", has_text="The treasure")
    for shown in (1, 0, 0, 1):
        expect(treasure).to_have_count(shown)
        page.keyboard.press("s")


def test_the_robbers_that_were_caught_are_drawn_in_the_jail(page, folder):
    replay = watch(page, folder, "higgins")
    jailed = page.locator("#picture title", has_text="In jail")
    expect(jailed).to_have_count(0)
    page.keyboard.press("End")
    caught = replay.play().state.outcome.scores[0]
    expect(jailed).to_have_text([f"In jail: {caught}"])


def test_the_picture_of_dice_shows_what_the_scores_count(page, folder):
    replay = watch(page, folder, "dice")
    page.keyboard.press("End")
    deducted = re.findall(r"(\d+) of \d+ deducted", page.text_content("#picture"))
    assert list(map(int, deducted)) == list(replay.play().state.outcome.scores[:2])


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_no_seat_has_the_colour_of_a_side_or_of_another_seat(page, folder, scheme):
    watch(page, folder, "dice")
    page.emulate_media(color_scheme=scheme)
    names = ["--blue", "--red", *(f"--seat-{seat}" for seat in range(8))]
    look_up = "names => names.map((name) => getComputedStyle(document.body).getPropertyValue(name))"
    assert len(set(page.evaluate(look_up, names))) == len(names)


def test_a_phone_shows_the_side_on_which_each_seat_ended(page, folder):
    page.set_viewport_size({"width": 390, "height": 740})
    watch(page, folder, "departed:seats=4")
    expect(page.get_by_role("columnheader", name="Side")).to_be_visible()


def test_six_bots_head_to_head_and_the_standings_need_no_scrolling(page, tmp_path):
    names = [f"Night Hawks {number}" for number in range(6)]
    placings = [Placing(name, "", None, 0, {}, "disqualified: copied code") for name in names]
    overall = Standings("Cup", ["higgins", "corner:seats=3"], placings, [], False)
    save_standings(fill(tmp_path, ["abcs"], names, 1), overall, "")
    site = published(tmp_path) / "site"
    for path in ("index.html", "boards/abcs.html"):
        page.goto((site / path).as_uri())
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 740})
            assert page.locator(".scroll").first.evaluate("it => it.scrollWidth <= it.clientWidth")


def test_the_keys_buttons_slider_and_story_all_move_the_step(page, folder):
    watch(page, folder, "dice")
    for act, step in [
        (partial(page.keyboard.press, "ArrowLeft"), 0),
        (partial(page.keyboard.press, "ArrowRight"), 1),
        (partial(page.click, "#forward"), 2),
        (partial(page.click, "#back"), 1),
        (partial(page.fill, "#slider", "7"), 7),
        (partial(page.keyboard.press, "ArrowRight"), 8),
        (partial(page.click, "#story li[value='5']"), 5),
        (partial(page.keyboard.press, "End"), int(page.get_attribute("#slider", "max"))),
        (partial(page.keyboard.press, "Home"), 0),
    ]:
        act()
        assert step_of(page) == step
        assert page.get_attribute("#story [aria-current]", "value") == str(step)


def test_it_plays_until_paused_and_stops_at_the_end(page, folder):
    watch(page, folder, "dice")
    page.select_option("#speed", "10")
    page.keyboard.press("Space")
    expect(page.locator("#link")).to_have_text(re.compile(r"^([3-9]|\d\d+) /"))
    page.keyboard.press("Space")
    paused, last = step_of(page), page.get_attribute("#slider", "max")
    page.wait_for_timeout(300)
    assert step_of(page) == paused
    page.fill("#slider", str(int(last) - 3))
    page.click("#play")
    expect(page.locator("#slider")).to_have_value(last)
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


def test_the_keys_do_the_same_after_a_button_or_a_speed_was_used(page, folder):
    watch(page, folder, "dice")
    page.click("#forward")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "true")
    page.focus("#speed")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    assert (step_of(page), page.input_value("#speed")) == (1, "3")
    page.focus("#back")
    page.keyboard.press("Space")
    assert step_of(page) == 0


def test_a_fault_and_a_note_are_told_at_the_step_of_their_decision(page, folder, tmp_path):
    match = next(each for each in stored_matches(folder) if each.lineup.board == "higgins")
    match = replace(match, seats=[match.seats[0]._replace(fault=FaultKind.TIMEOUT), match.seats[1]])
    with read(folder) as store:
        replay = replace(store.replay(match), notes=[Note(1, 0, "<b>north</b>")])
        fault = Fault(0, FaultKind.TIMEOUT, "private words", 0, None, "")
        made = page_of_match(match, replay, [fault], store.boards()["higgins"], {})
    (file := tmp_path / "match.html").write_bytes(lone_replay(made))
    page.goto(file.as_uri())
    told, warning = page.locator("#story [aria-current]"), page.locator(".takeover")
    expect(page.locator("#story li:has(.note)")).to_contain_text(
        re.compile(r"^Seat 1 throws .*Note of seat 1: <b>north</b>$")
    )
    expect(warning).to_be_hidden()
    page.locator("[name=viewpoint][value='1']").check()
    page.click(".problem a")
    expect(page).to_have_url(re.compile(r"#step=[1-9]\d*&seat=1$"))
    expect(page.locator("[name=viewpoint][value='1']")).to_be_checked()
    expect(told).to_contain_text(re.compile("ran out of time .* takes over.The inspector throws"))
    expect(warning).to_be_visible()
    page.keyboard.press("End")
    expect(told).to_contain_text(re.compile(r"(wins?|draw)\.A bot that forfeits .* Result: "))
    page.locator("[name=viewpoint][value='0']").check()
    expect(page.locator("#story .note")).to_have_count(0)
    assert "private words" not in file.read_text()


def test_the_treasure_stays_in_the_picture_when_the_finder_is_caught(page, folder):
    watch(page, folder, "higgins")
    board = parse_board("higgins")
    deals = (deal_from_seed(str(number)) for number in range(1000))
    ends = (play_randomly(Match(board, deal), Chance(deal)).state.view(None) for deal in deals)
    view = next(view for view in ends if view.last.result == Higgins.RESULT_CAUGHT_FINDER)
    messages = [b64encode(each.SerializeToString()).decode() for each in (setup(board), view)]
    drawn = """([schema, setup, view]) => draw(
        protobuf.decode(schema, schema.setup, setup),
        protobuf.decode(schema, schema.view, view),
        pen,
    ).textContent"""
    schema = json.loads(json.dumps(replay_data._schema(board.game)))
    assert "The treasure" in page.evaluate(drawn, [schema, *messages])


@pytest.mark.parametrize("board", ["dice:rerolls=5", "corner:pick_dice=true,top_cop=true"])
def test_labels_are_apart_and_can_be_read_on_a_phone(page, folder, board):
    page.set_viewport_size({"width": 390, "height": 740})
    watch(page, folder, board)
    page.keyboard.press("End")
    assert page.evaluate(POOR_LABELS) == []


def test_a_phone_shows_whole_names_and_the_chance_of_being_above_the_next(page, folder):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((folder / "site" / "boards" / "abcs.html").as_uri())
    expect(page.locator("#ranking td.next").first).to_be_visible()
    clipped = """names => names.filter((name) => {
        const [own, cell] = [name, name.closest("th, li")].map((it) => it.getBoundingClientRect());
        return own.right > cell.right + 1 || own.bottom > cell.bottom + 1;
    }).length"""
    assert page.locator(":is(th, li) bdi:visible").evaluate_all(clipped) == 0


def test_the_address_keeps_the_step_and_the_seat(page, folder):
    watch(page, folder, "departed:seats=4", "#step=6&seat=1")
    assert step_of(page) == 6
    expect(page.locator("[name=viewpoint][value='1']")).to_be_checked()
    page.fill("#slider", "9")
    expect(page).to_have_url(re.compile("#step=9&seat=1$"))
    page.goto(page.url.partition("#")[0] + "#step=-3x&seat=99")
    expect(page.locator("[name=viewpoint][value='']")).to_be_checked()
    assert step_of(page) == 0


def test_links_lead_through_a_site_hosted_under_a_path_and_fit_a_phone(page, folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    page.set_viewport_size({"width": 360, "height": 740})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/site/")
        for link, arrival in [
            (".card h2 a", "#ranking"),
            ("#ranking a:has-text('WWW')", ".figures"),
            ("a.watch", "#picture > svg"),
            (".trail a", ".cards"),
        ]:
            page.locator(link).first.click()
            page.wait_for_selector(arrival)
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        server.shutdown()


def test_one_file_plays_a_match_with_no_other(page, folder, tmp_path):
    file, match = tmp_path / "match.html", stored_matches(folder)[0]
    arena("replay", folder, "--match", match.id, "--html", file)
    page.goto(file.as_uri())
    expect(page.locator("#picture > svg")).to_be_visible()
    expect(page.locator("#viewer")).to_have_css("display", "grid")
    expect(page.locator("h1")).to_contain_text(LONG_NAME)
    assert page.evaluate(WATCH_ALL)["pictures"] > 5


@pytest.mark.usefixtures("boxes")
def test_a_game_from_outside_gets_a_text_replay(page, tmp_path):
    replay = watch(page, published(fill(tmp_path / "results", ["boxes"], "ab", 1)), "boxes")
    page.keyboard.press("End")
    view = replay.play().state.view(None)
    lines = page.text_content("#picture pre").splitlines()
    assert lines[:3] == [f"turn: {view.turn}", f"phase: {view.phase}", f"cards: {view.cards}"]


def test_a_game_from_outside_can_bring_the_picture_in_the_docs(
    page, tmp_path, install, monkeypatch
):
    script = tmp_path / "picture.js"
    script.write_text(re.search("```js\n(.*?)```", (ROOT / "docs/reports.md").read_text(), re.S)[1])
    monkeypatch.setattr(boxes_game, "GAME", boxes_game.variant(picture=script))
    install(boxes="tests.support.boxes:GAME")
    replay = watch(page, published(fill(tmp_path / "results", ["boxes"], "ab", 1)), "boxes")
    page.keyboard.press("End")
    points = replay.play().state.points
    expect(page.locator("#picture > svg > text")).to_have_text([f"{n} points" for n in points])


def test_a_picture_gets_every_kind_of_field_as_it_was_sent(page, folder):
    values = {
        "double": -1.25, "float": 0.5, "int32": -7, "int64": -(2**40), "uint32": 2**32 - 1,
        "uint64": 2**40, "sint32": -3, "sint64": 2**40, "fixed32": 2**32 - 1, "fixed64": 2**40,
        "sfixed32": -9, "sfixed64": -(2**40), "bool": True, "string": "naïve",
    }  # fmt: skip
    file = FileDescriptorProto(name="all.proto", syntax="proto3")
    message, sent, expected = file.message_type.add(name="All"), {}, {"inner": None}
    message.field.add(name="inner", number=99, type="TYPE_MESSAGE", type_name=".All")
    for kind, value in values.items():
        for name, label in [("one", "OPTIONAL"), ("many", "REPEATED"), ("unset", "OPTIONAL")]:
            shape = {"type": f"TYPE_{kind.upper()}", "label": f"LABEL_{label}"}
            message.field.add(name=f"{name}_{kind}", number=len(message.field), **shape)
        sent |= {f"one_{kind}": value, f"many_{kind}": [value, value]}
        expected |= sent | {f"unset_{kind}": type(value)()}
    added = descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())
    every = message_factory.GetMessageClass(added.message_types_by_name["All"])
    schema = replay_data._schema(boxes_game.variant(types=SimpleNamespace(Setup=every, View=every)))
    encoded = b64encode(every(inner=every(**sent), **sent).SerializeToString()).decode()

    watch(page, folder, "abcs")
    decode = "([schema, view]) => protobuf.decode(JSON.parse(schema), 'All', view)"
    assert page.evaluate(decode, [json.dumps(schema), encoded]) == expected | {"inner": expected}
