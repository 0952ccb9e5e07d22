"""What an author does with a bot on their own machine. None of it needs Ray."""
