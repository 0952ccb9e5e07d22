"""A bot as files: its manifest, its version, and the archive that carries it."""
