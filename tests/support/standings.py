"""Reads a competition's standings in every place that shows them."""

import csv
import io
import re
from urllib.request import ProxyHandler, build_opener

from tests.support.command import wait_until
from tests.support.reports import Parsed


def on_page(page):
    """Returns the words of a page's table of standings, with its heading."""
    found = re.search(r'<section id="standings".*?</table>', page, re.DOTALL)
    return Parsed(found[0]).text if found else ""


def agreed_standings(service, teams, round=None, folder="final"):
    """Checks that every front gives the same standings, and returns their CSV rows by team."""
    sheet = service.organise("standings", "--format", "csv", *["--round", round] * bool(round))
    rows = {row["team"]: row for row in csv.DictReader(io.StringIO(sheet.stdout))}
    published = service.out / folder
    assert (published / "standings.csv").read_text() == sheet.stdout
    site = on_page((published / "site/index.html").read_text())
    for name, row in rows.items():
        assert re.search(rf"{name} (\S+ )?{float(row['points']):.1f}", site), site
        assert row["note"] in site
        assert site.startswith("Provisional") == (row["provisional"] == "true")
    for team in teams:
        status, row = team.call("GetStatus"), rows[team.name]
        own = next((own for own in status.round_standings if own.round == round), status.standing)
        assert (str(own.rank or ""), own.note) == (row["rank"], row["note"])
        assert abs(own.points - float(row["points"])) < 0.01
        assert own.provisional == (row["provisional"] == "true")
    if round is None:
        wait_until(lambda: on_page(front_page(service)) == site, 60)
    return rows


def front_page(service):
    with build_opener(ProxyHandler({})).open(service.web, timeout=60) as response:
        return response.read().decode()
