"""Runs a program where it sees only its own files and the toolchains."""
