"""The real service in real browsers, behind a reverse proxy that serves it under a path."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import browser  # noqa: F401
from tests.support.command import wait_until
from tests.support.competition import RANDOM, Service, bot
from tests.support.firefox import firefox_tab
from tests.support.web import reverse_proxy

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browsers")]
expect.set_options(timeout=60_000)

FILE = """\
title = "The Cup"
description = "Write a bot for **Connect Four**."
contact = "cup@example.org"
games = ["connect-four"]
workers = 1
ladder = { cap = 80, precision = 0.1 }
hosting.sandbox = false
sign_up = {}
[[rounds]]
name = "Week 1"
deadline = 2999-06-01T18:00:00+02:00
"""
BREAKS_AFTER_ITS_CHECK = """\
import os
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        print("my secret", flush=True)
        return turn.random_answer() if os.listdir({uploads!r}) else 99

Mine.run()
"""
HURRY = "{ const wait = setTimeout; setTimeout = (then, ms) => wait(then, ms / 10); }"
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with (
        Service(tmp_path_factory.mktemp("cup"), FILE) as service,
        reverse_proxy(service.web, "/courses/cup/") as service.public,
    ):
        yield service


@pytest.fixture
def page(browser):  # noqa: F811
    """A new reader in Tokyo. The test fails on any error in the browser."""
    with browser.new_context(timezone_id="Asia/Tokyo") as context:
        page, problems = context.new_page(), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        yield page
    assert problems == []


def press(page, name):
    """Reaches a link or a button with the Tab key alone, and presses Enter on it."""
    page.wait_for_load_state()
    for _ in range(60):
        page.keyboard.press("Tab")
        if name in page.evaluate("document.querySelector(':focus-visible')?.innerText ?? ''"):
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    pytest.fail(f'The keyboard does not reach "{name}" on {page.url}')


def sign_in(page, service, team):
    page.goto(service.public + "team")
    page.get_by_label("Token").fill(team.token)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(team.name)


def send(page, file):
    page.get_by_label("Your bot").set_input_files(file)
    page.get_by_role("button", name="Send").click()
    expect(page.locator("h1")).to_have_text(re.compile("passed"))


def audit(page):
    """Checks the page at the width of a phone, in both colour schemes, against WCAG 2.1 AA."""
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
    page.evaluate(Axe().axe_script)
    for scheme, rules in {"dark": ["color-contrast"], "light": WCAG_AA}.items():
        page.emulate_media(color_scheme=scheme)
        options = {"runOnly": rules, "preload": False, "resultTypes": ["violations"]}
        find = "async (options) => (await axe.run(options)).violations"
        assert page.evaluate(find, options) == [], page.url


def test_a_newcomer_enters_and_watches_a_match_with_the_keyboard(service, page, tmp_path):
    page.goto(service.public)
    expect(page.locator(".lede time")).to_have_text(re.compile(r"2 Jun 2999, 01:00 GMT\+9"))
    press(page, "The rules of Connect Four")
    audit(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Python starter").click()
    download.value.save_as(tmp_path / "starter.zip")

    press(page, "Your team")
    press(page, "sign up")
    page.get_by_label("Team name").fill("W" * 48)
    press(page, "Sign up")
    (cookie,) = page.context.cookies()
    assert (cookie["path"], page.evaluate("document.cookie")) == ("/courses/cup", "")
    press(page, "I have saved it")
    send(page, tmp_path / "starter.zip")

    press(page, "Your team")
    press(page, "Play")
    expect(page.locator("h1")).to_have_text("The match has ended")
    press(page, "Watch the match")
    expect(page.locator("#story li").first).to_be_visible()

    press(page, "Your team")
    audit(page)
    press(page, "Withdraw your bot")
    press(page, "Withdraw the bot")
    press(page, "Go back to this")
    press(page, "Your team")
    press(page, "Sign out")
    assert page.context.cookies() == []


def test_the_ladder_refreshes_and_a_suspended_team_learns_why(service, page, tmp_path):
    team = service.team("faulty")
    reader = page.context.new_page()
    reader.add_init_script(HURRY)
    reader.goto(service.public + "rounds/1/ladder/boards/connect-four.html")
    expect(reader.locator("nav.top")).to_contain_text("The ladder of Week 1")
    reader.locator("main a").first.focus()
    focused = reader.evaluate("window.stayed = true; document.activeElement.href")

    code = BREAKS_AFTER_ITS_CHECK.format(uploads=str(service.out / "uploads"))
    (tmp_path / "bot.py").write_text(code)
    sign_in(page, service, team)
    send(page, tmp_path / "bot.py")

    expect(reader.locator("main")).to_contain_text("faulty")
    assert reader.evaluate("window.stayed && document.activeElement.href") == focused
    reader.close()

    wait_until(lambda: team.versions()[0].suspensions)
    press(page, "Your team")
    expect(page.locator("#suspended")).to_contain_text("faulty was suspended from connect-four")
    audit(page)
    press(page, "Read its faults and logs")
    expect(page.locator("section pre").first).to_contain_text("my secret")
    press(page, "Watch")
    expect(page.locator("#story li").first).to_be_visible()
    assert "my secret" not in page.content()
    press(page, "Front page")
    audit(page)


def test_the_teams_page_follows_a_check_and_keeps_the_chosen_file(service, page, tmp_path):
    team = service.team("patient")
    page.add_init_script(HURRY)
    sign_in(page, service, team)
    (tmp_path / "next.py").write_text(RANDOM)
    page.get_by_label("Your bot").set_input_files(tmp_path / "next.py")
    team.submit(bot())
    expect(page.locator("#versions")).to_contain_text("Submission 1 mine")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("header")).to_contain_text("next.py")
    page.goto(service.public + "bots/patient.html")
    expect(page.locator("main time").first).to_contain_text("GMT+9")


def test_firefox_can_sign_in_send_a_bot_and_watch_a_match(service, tmp_path):
    (tmp_path / "bot.py").write_text(RANDOM)
    with firefox_tab(tmp_path / "profile") as tab:
        tab.open(service.public + "team")
        token = service.team().token
        tab.wait_for("[name=token]", f"found.value = '{token}'; found.form.requestSubmit()")
        tab.choose_file("[name=bot]", tmp_path / "bot.py")
        tab.wait_for("#upload button", "found.click()")
        tab.wait_for(".lede a[href$='/team']", "found.click()")  # The check has passed.
        assert "GMT" in tab.wait_for("#submissions time", "found.textContent")["value"]
        tab.wait_for("#play button", "found.click()")
        tab.wait_for("a.primary[href*=unrated]", "found.click()")
        tab.wait_for("#story li")
    assert tab.errors == []
