"""The built-in games. Each is a package that is named after the game's id and defines `GAME`."""
