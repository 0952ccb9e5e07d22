"""All the SQL of a competition: teams, submissions, finals, the log, sessions and backups."""
