"""The wire contract of cops-arena, as generated Python."""
