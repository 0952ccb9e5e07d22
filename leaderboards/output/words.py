"""Puts numbers into sentences."""

from decimal import Decimal


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def amount(value: float) -> str:
    """A number of any size with three digits or more that matter, such as 12,345 or 0.00412."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{Decimal(f'{value:z.3g}'):f}"
