"""Plays on the page of a table as a person does: by mouse, keyboard or touch."""

import json
import re
import signal
from contextlib import contextmanager
from itertools import cycle
from random import Random

from tests.support.command import start_arena

_MAY_ACT = """() => {
  const choosing = document.getElementById("choosing");
  if (!document.querySelector("th.rank").hidden) return "over";
  return !choosing.hidden && !choosing.inert && "asked";
}"""
_USABLE = [
    "#send[aria-disabled=false]",
    "#spots .next",
    "#options [data-key^=pick][aria-disabled=false]",
]
_COUNT = "selectors => selectors.map(each => document.querySelectorAll(each).length)"
_FOCUS = "selectors => selectors.some(each => document.activeElement.matches(each))"


@contextmanager
def web_match(*arguments, cwd=None, browser="true"):
    """Runs `arena match --web`. Gives the process, with the page's address as `address`."""
    with start_arena("match", *arguments, "--web", cwd=cwd, env={"BROWSER": browser}) as match:
        try:
            lines = (re.match(r"http://\S+", line) for line in match.stderr)
            match.address = next(filter(None, lines))[0]
            yield match
        finally:
            match.send_signal(signal.SIGINT)


def record_traffic(page):
    """Returns a function that lists each state that the page has read, and each move."""
    page.add_init_script("""{
      const [fetchIt, traffic] = [fetch, (window.traffic = [])];
      window.fetch = async (address, options) => {
        if (options) traffic.push(JSON.stringify({ sent: Object.fromEntries(options.body) }));
        const response = await fetchIt(address, options);
        if (!options) traffic.push(await response.clone().text());
        return response;
      };
    }""")
    return lambda: list(map(json.loads, page.evaluate("traffic")))


def is_asked(page):
    """Waits until there is something to decide, or the match has its result."""
    return page.wait_for_function(_MAY_ACT).json_value() == "asked"


def play_to_the_end(page, ways):
    """Each press is made in the next of the `ways`. Returns how many were on the board."""
    random, way, on_board = Random(1), cycle(ways), 0
    while is_asked(page):
        counts = dict(zip(_USABLE, page.evaluate(_COUNT, _USABLE), strict=True))
        usable = [selector for selector, count in counts.items() if count]
        selector = usable[0] if random.random() < 0.8 or counts[_USABLE[0]] else usable[-1]
        target = page.locator(selector).nth(random.randrange(counts[selector]))
        match next(way):
            case "mouse":
                target.click()
            case "touch":
                target.tap()
            case "keyboard":
                _reach(page, selector, random)
                page.keyboard.press("Enter")
        on_board += selector == _USABLE[1]
    return on_board


def _reach(page, selector, random):
    back = selector == _USABLE[1] and page.evaluate(_FOCUS, ["#beside *"])
    for _ in range(500):
        if page.evaluate(_FOCUS, [selector]):
            if selector == _USABLE[0] or random.random() < 0.5:
                return
            page.keyboard.press("ArrowRight")
        else:
            page.keyboard.press("Shift+Tab" if back else "Tab")
    raise AssertionError(f"The keyboard does not reach {selector}")
