"""Fills the templates."""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leaderboards.output import tables
from leaderboards.output.escape import strip_control
from leaderboards.output.formats import OutputFormat
from leaderboards.output.words import amount, counted
from leaderboards.rating import notes
from leaderboards.rating.history import RatingPoint
from leaderboards.rating.standings import Standings
from leaderboards.site import figures, paths
from leaderboards.site.cards import cards
from leaderboards.site.chart import Chart
from leaderboards.site.content import BoardReport, MatchList, Navigation, ReplayPage, SiteData
from leaderboards.site.cost_chart import CostChart

_STYLES = ("site.css", "viewer.css")
_SCRIPTS = ("protobuf_decode.js", "draw.js", "viewer.js")
ASSETS = (*_STYLES, *_SCRIPTS)

Histories = Mapping[str, Mapping[str, Sequence[RatingPoint]]]
"""For each board that gets a chart on a bot's page, the line of each of its versions."""

# Whether 'self' covers the files beside a page that is opened from disk depends on the browser.
_BESIDE = "'self' file:"


@cache
def asset(name: str) -> bytes:
    return files(__package__).joinpath("assets", name).read_bytes()


def contents(
    report: SiteData, navigation: Navigation, histories: Callable[[str], Histories]
) -> dict[str, Callable[[], bytes]]:
    """A function that makes each page and download, by its path. It omits replays and assets."""

    def bot(name: str) -> bytes:
        return _nested("bot.html", report, navigation, name=name, histories=histories(name))

    index = partial(_nested, "index.html", report, navigation, root="")
    makers: dict[str, Callable[[], bytes]] = {paths.INDEX: index}
    for board in report.boards:
        makers[paths.board(board.name)] = partial(
            _nested, "board.html", report, navigation, board=board
        )
        for suffix, form, detail in (
            ("csv", OutputFormat.CSV, False),
            ("head-to-head.csv", OutputFormat.CSV, True),
            ("json", OutputFormat.JSON, True),
        ):
            makers[paths.board(board.name, suffix)] = partial(_download, board, form, detail)
    for name in report.bots:
        makers[paths.bot(name)] = partial(bot, name)
    if final := report.overall:
        for each in final.placings:
            own = report.title, navigation, each.team, final, {"": final}
            page = partial(team_points, *own, has_bot_page=each.team in report.bots)
            makers[paths.points(each.team)] = page
    return makers


def team_points(
    title: str,
    navigation: Navigation,
    team: str,
    overall: Standings,
    finals: Mapping[str, Standings],
    *,
    has_bot_page: bool = False,
) -> bytes:
    """How a team got its points. `finals` has the standings of each final, by its address."""
    values = {"team": team, "overall": overall, "finals": finals, "has_bot_page": has_bot_page}
    return _render("points.html", **values, title=title, navigation=navigation, root="../")


def match_list(report: SiteData, navigation: Navigation, listing: MatchList) -> bytes:
    return _nested("match_list.html", report, navigation, listing=listing)


def _nested(template: str, report: SiteData, navigation: Navigation, **values: object) -> bytes:
    shared = {"report": report, "title": report.title, "navigation": navigation, "root": "../"}
    return _render(template, **shared | values)


def replay(
    page: ReplayPage, title: str, navigation: Navigation, *, has_bot_pages: bool = True
) -> bytes:
    """A match's page within a site."""
    values = {**_replay_values(page), "title": title, "navigation": navigation}
    return _render("match.html", **values, root="../", has_bot_pages=has_bot_pages)


def lone_replay(page: ReplayPage) -> bytes:
    """A match's page as one file that needs no other."""
    scripts = [page.picture.script] if page.picture else []
    script = b"\n".join([*scripts, *map(asset, _SCRIPTS)])
    style = b"\n".join(map(asset, _STYLES))
    return _render(
        "match.html",
        **_replay_values(page),
        title=None,
        root=None,
        has_bot_pages=False,
        style=_data_url("text/css", style),
        script=_data_url("text/javascript", script),
        sources="data:",
    )


def lone_standings(overall: Standings, finals: Sequence[Standings]) -> bytes:
    """The standings over all of a competition's rounds, as one file that needs no other."""
    style = _data_url("text/css", asset("site.css"))
    anchors = {each.round: f"#final-{number}" for number, each in enumerate(finals, 1)}
    values = {"overall": overall, "finals": finals, "anchors": anchors, "style": style}
    return _render("lone_standings.html", **values, root=None, sources="data:")


def _data_url(media_type: str, content: bytes) -> str:
    """In a data URL, no text in the content can close the element that holds it."""
    return f"data:{media_type};charset=utf-8;base64,{b64encode(content).decode()}"


def _replay_values(page: ReplayPage) -> dict[str, object]:
    data = json.dumps(page.data, separators=(",", ":")).encode()
    return {"page": page, "packed": b64encode(zlib.compress(data)).decode()}


def _download(board: BoardReport, form: OutputFormat, detail: bool) -> bytes:
    return (tables.render([board.leaderboard], form, detail=detail) + "\n").encode()


def _render(template: str, **values: object) -> bytes:
    return environment().get_template(template).render(values).encode()


def _local_time(moment: datetime | float) -> Markup:
    """The moment in UTC. On a competition's site, a script rewrites it in the reader's zone."""
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    exact = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    html = Markup('<local-time><time datetime="{}">{}</time></local-time>')
    return html.format(exact, figures.moment(seconds))


def _as_text(value: object) -> object:
    return (
        strip_control(value) if isinstance(value, str) and not isinstance(value, Markup) else value
    )


@cache
def environment() -> Environment:
    """The templates and their helpers. Other pages can extend them through an overlay."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        paths=paths,
        navigation=Navigation(),
        Axis=figures.Axis,
        Chart=Chart,
        CostChart=CostChart,
        cards=cards,
        tiers=figures.tiers,
        other_measure=tables.other_measure,
        rating_cells=tables.rating_cells,
        notes=notes,
        styles=_STYLES,
        scripts=_SCRIPTS,
        sources=_BESIDE,
    )
    templates.filters.update(
        amount=amount,
        chance=figures.chance,
        counted=counted,
        duration=figures.duration,
        expected_rank="{:.3f}".format,
        isolating=figures.isolating,
        lead_shade=figures.lead_shade,
        local_time=_local_time,
        number="{:,}".format,
        percent=figures.percent,
        points=figures.points,
        shade=figures.shade,
        weight="{:g}".format,
    )
    return templates
