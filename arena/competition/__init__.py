"""Hosting a competition: teams, their submissions, a live ladder, remote bots and a final."""
