"""Takes in the teams' code: uploads, checks, kept files and copied code."""
