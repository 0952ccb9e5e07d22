"""Network addresses as people write them, and whether one stays on this machine."""

import re
from ipaddress import ip_address
from typing import NamedTuple


class Address(NamedTuple):
    host: str
    port: int

    @staticmethod
    def parse(text: str) -> "Address":
        found = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):(\d{1,5})", text, re.ASCII)
        if not found or int(found[3]) > 65535:
            raise ValueError(
                f'"{text}" is not a valid address. Write HOST:PORT, like "127.0.0.1:50051"'
            )
        return Address(found[1] or found[2], int(found[3]))

    @property
    def is_loopback(self) -> bool:
        """Names are not looked up, so every name but "localhost" counts as another machine."""
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
