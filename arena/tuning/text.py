"""Shows what a search found, as text with a chart or as JSON."""

import json
import shlex
from collections.abc import Iterator, Mapping

import numpy as np
from tabulate import tabulate

from arena.packages.programs import PROGRAM_HASH
from arena.packages.version import BotVersion
from arena.tuning.model import Effect
from arena.tuning.ranges import Kind, Value, as_text
from arena.tuning.tune import TuneOutcome
from leaderboards.output.words import counted

_BARS = "█▇▆▅▄▃▂▁"
_WIDTH = 21


def as_report(outcome: TuneOutcome) -> str:
    return "\n".join([_chart(outcome), "", *_verdict(outcome)])


def as_json(outcome: TuneOutcome) -> str:
    gain = outcome.duel.estimate()
    found = {
        "params": outcome.params,
        "better": outcome.is_better,
        "gain": gain and {"value": gain.value, "low": gain.low, "high": gain.high},
        "unit": outcome.duel.unit,
        "duel_matches": 2 * outcome.duel.groups,
        "candidates": outcome.candidates,
        "effects": {
            effect.range.key: {
                "matters": effect.matters,
                "values": [effect.range.values[index] for index in _shown(effect)],
                "losses": [effect.losses[index] for index in _shown(effect)],
            }
            for effect in outcome.effects
        },
    }
    return json.dumps(found, indent=2)


def as_flags(untuned: BotVersion, values: Mapping[str, Value]) -> str:
    """The flags that make the tuned bot. Arena itself adds the hash of an installed engine."""
    params = {**untuned.params, **{key.lower(): as_text(value) for key, value in values.items()}}
    settings = (f"{untuned.name}.{key}={params[key]}" for key in params if key != PROGRAM_HASH)
    return " ".join(f"--param {shlex.quote(setting)}" for setting in settings)


def _shown(effect: Effect) -> list[int]:
    """The indexes of some evenly spaced values."""
    count = len(effect.losses)
    return [round(place) for place in np.linspace(0, count - 1, min(count, _WIDTH))]


def _chart(outcome: TuneOutcome) -> str:
    """All rows have the same scale, so that a parameter that matters little looks flat."""
    deepest = max((max(each.losses) for each in outcome.effects if each.matters), default=0)
    rows = []
    for effect in outcome.effects:
        each, test = effect.range, outcome.duel
        # A curve that may be only noise is drawn flat.
        depths = (effect.losses[at] / deepest if effect.matters else 0 for at in _shown(effect))
        bars = [_BARS[round(depth * (len(_BARS) - 1))] for depth in depths]
        if each.kind is Kind.CHOICE:
            curve = "  ".join(map("{} {}".format, each.values, bars))
        else:
            curve = "".join(bar * (_WIDTH // len(bars)) for bar in bars)
        cost = f"{test.format(-max(effect.losses))} {test.unit}"
        best = as_text(outcome.params[each.key])
        span = "" if each.kind is Kind.CHOICE else str(each)
        rows.append([each.key, best, span, curve, cost if effect.matters else "no effect found"])
    headers = ["parameter", "best", "range", "strength", "at its worst"]
    return tabulate(rows, headers, disable_numparse=True)


def _verdict(outcome: TuneOutcome) -> Iterator[str]:
    name, test = outcome.untuned.name, outcome.duel
    if outcome.is_unchanged:
        yield f"{name} has the best values that were found already."
        return
    if (gain := test.estimate()) is None:
        yield "No gain is confirmed, because the duel played no match. Run the command again."
        return
    value, low, high = map(test.format, (gain.value, gain.low, gain.high))
    size = f"{value} {test.unit} (95% interval {low} to {high})"
    if gain.bound:
        size = f"at least {low} {test.unit}" if gain.value > 0 else f"at most {high} {test.unit}"
    played = counted(2 * test.groups, "match", "matches")
    yield f"Against the untuned {name}, in {played} on fresh deals: {size}."
    if outcome.is_better:
        yield f"The tuned bot is better. Use: {as_flags(outcome.untuned, outcome.params)}"
    elif test.repeats.is_spent:
        yield "No gain is confirmed: the bots only repeat their games. Add --openings or --maps."
    else:
        yield f"No gain is confirmed. Keep {name} as it is, or raise --matches to search on."
