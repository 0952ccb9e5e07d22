"""The pictures and plain words of OpenSpiel's best-known games. None of it is sent to a bot."""

from typing import Any

from engine.openspiel.commentary.base import Commentary
from engine.openspiel.commentary.chess import Chess
from engine.openspiel.commentary.connect_four import ConnectFour
from engine.openspiel.commentary.go import Go
from engine.openspiel.commentary.poker import Kuhn, Leduc, RepeatedLeduc, Universal

_COMMENTARIES: dict[str, type[Commentary]] = {
    "chess": Chess,
    "connect_four": ConnectFour,
    "go": Go,
    "kuhn_poker": Kuhn,
    "leduc_poker": Leduc,
    "repeated_leduc_poker": RepeatedLeduc,
    "universal_poker": Universal,
}


def commentary_on(spiel_game: Any) -> Commentary | None:
    kind = _COMMENTARIES.get(spiel_game.get_type().short_name)
    if kind is None or any(map(spiel_game.get_parameters().get, kind.unless)):
        return None
    return kind(spiel_game)
