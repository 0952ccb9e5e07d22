"""The commands that an author runs on their own machine. None of them needs Ray."""
