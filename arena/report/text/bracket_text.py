"""A bracket as text for a terminal, and as JSON."""

import json
from collections.abc import Iterable
from textwrap import fill, indent

from tabulate import tabulate

from leaderboards.output.escape import strip_control
from leaderboards.rating.bracket import BYE, Bracket, Contestant, Seed, Stage, Tie

_WIDTH = 100


def bracket_text(bracket: Bracket) -> str:
    parts = [f"{bracket.board}: {bracket.title}\n{fill(bracket.rules, _WIDTH)}"]
    parts += map(_stage_text, bracket.stages)
    if bracket.table and bracket.finished_stages:
        rows = [
            (row.rank, _label(row.seed), row.points, row.buchholz, row.group_lead)
            for row in bracket.table
        ]
        parts.append(tabulate(rows, ["#", "bot (seed)", "points", "Buchholz", "groups +/-"]))
    return "\n\n".join([*parts, strip_control(bracket.status)])


def _stage_text(stage: Stage) -> str:
    rows = [_tie_cells(tie) for tie in stage.ties if tie.contestants != (BYE, BYE)]
    return f"{stage.name}\n{indent(tabulate(rows, tablefmt='plain', disable_numparse=True), '  ')}"


def _tie_cells(tie: Tie) -> list[str]:
    number = f"tie {tie.number}" if tie.number else ""
    if BYE in tie.contestants:
        return [number, _label(tie.winner or BYE), "", "has a bye", ""]
    score = "-".join(str(tie.groups_won(bot)) for bot in tie.contestants) if tie.groups else "v"
    result = [f"{strip_control(tie.winner.name)} wins"] if tie.winner else []
    remark = ": ".join(filter(None, [*result, tie.remark]))
    return [number, _label(tie.first), score, _label(tie.second), remark]


def _label(bot: Contestant) -> str:
    return strip_control(f"{bot.name} ({bot.number})") if isinstance(bot, Seed) else bot.name


def brackets_json(brackets: Iterable[Bracket]) -> str:
    return json.dumps(list(map(_bracket_data, brackets)), indent=2)


def _bracket_data(bracket: Bracket) -> dict[str, object]:
    return {
        "board": bracket.board,
        "schedule": bracket.schedule,
        "hidden": bracket.is_hidden,
        "champion": _number(bracket.champion),
        "disqualified": list(map(_number, bracket.disqualified)),
        "out_of_date": bracket.is_out_of_date,
        "seeds": [
            {"seed": seed.number, "bot": seed.name, "version": seed.version}
            for seed in bracket.seeds
        ],
        "stages": [
            {"name": stage.name, "ties": list(map(_tie_data, stage.ties))}
            for stage in bracket.stages
        ],
        "table": [{**vars(row), "seed": row.seed.number} for row in bracket.table],
    }


def _tie_data(tie: Tie) -> dict[str, object]:
    return {
        "number": tie.number,
        "seeds": list(map(_number, tie.contestants)),
        "winner": _number(tie.winner),
        "ending": tie.ending,
        "distinct": tie.repeats.distinct,
        "groups": [
            {"winner": _number(group.winner), "matches": [match.id for match in group.matches]}
            for group in tie.groups
        ],
    }


def _number(bot: Contestant | None) -> int | None:
    return bot.number if isinstance(bot, Seed) else None
