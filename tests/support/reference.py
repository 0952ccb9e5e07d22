"""Other people's data and figures, which are not ours to ship and may lie beside the project."""

from pathlib import Path

REFERENCE = Path(__file__).parents[3] / "shared"
