"""What a search prints."""

import shlex
from types import SimpleNamespace

from arena.packages.manifest import Manifest
from arena.packages.programs import PROGRAM_HASH
from arena.packages.resolve import parse_params
from arena.packages.version import BotVersion
from arena.tuning.model import Effect
from arena.tuning.ranges import parse_ranges
from arena.tuning.text import as_flags, as_report


def test_the_flags_for_an_installed_engine_can_be_given_back_to_arena():
    manifest = Manifest(name="sf", protocol="uci", run=["stockfish"])
    engine = BotVersion("sf", manifest, "files", {PROGRAM_HASH: "abc", "nodes": "500"})
    settings = shlex.split(as_flags(engine, {"option.Skill Level": 7}))[1::2]
    assert parse_params(settings, ["sf"]) == {"sf": {"nodes": "500", "option.skill level": "7"}}


def test_a_parameter_with_no_effect_found_is_drawn_flat():
    sure, noisy = parse_ranges(["sure=a,b", "noisy=c,d"])
    outcome = SimpleNamespace(
        untuned=SimpleNamespace(name="mine"),
        params={"sure": "a", "noisy": "c"},
        effects=[Effect(sure, [0, 90], matters=True), Effect(noisy, [0, 80], matters=False)],
        duel=SimpleNamespace(format=str, unit="Elo"),
        is_unchanged=True,
    )
    sure_row, noisy_row = as_report(outcome).splitlines()[2:4]
    assert "a █  b ▁" in sure_row
    assert "c █  d █" in noisy_row
