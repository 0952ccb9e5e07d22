"""The settings of a competition's web site."""

from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from arena.config.settings import Count
from arena.config.toml import ConfigModel


def _network(text: str) -> str:
    try:
        return str(ip_network(text))
    except ValueError:
        raise ValueError('Write an IP address or a network: "10.0.0.5" or "10.0.0.0/8"') from None


Proxies = tuple[Annotated[str, AfterValidator(_network)], ...]
"""The reverse proxies that may tell us a visitor's address, and whether the visitor uses TLS."""
LOOPBACK: Proxies = ("127.0.0.1/32", "::1/128")
_Code = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class SignUpSettings(ConfigModel):
    """With these, visitors may make teams of their own."""

    code: _Code | None = None
    """The invitation code that a visitor must give."""
    max_teams: Annotated[Count, Field(le=1000)] = 200
    """Sign-up closes at this number of teams. Those that the organiser added count too."""
    teams_an_hour: Count = 200
    teams_an_hour_per_address: Count = 20
