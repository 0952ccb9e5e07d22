"""The text protocols that a bot may speak on its standard input and output, in place of gRPC."""

from engine.dialects.dialect import Dialect
from engine.dialects.gtp import Gtp
from engine.dialects.lines import Lines
from engine.dialects.text import Text
from engine.dialects.uci import Uci

DIALECTS: dict[str, type[Dialect]] = {"lines": Lines, "uci": Uci, "gtp": Gtp, "text": Text}
"""By the value of `protocol` in bot.toml."""
