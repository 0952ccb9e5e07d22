"""Stored matches of chess and Go, in the formats that those games' own tools read."""
