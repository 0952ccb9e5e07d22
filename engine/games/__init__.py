"""The built-in games. Each is a package that has the name of its id and holds a `GAME`."""
