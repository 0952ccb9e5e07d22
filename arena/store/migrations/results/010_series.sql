-- Line-ups of the same series play the same deals. It is NULL if the line-up has deals of its own.
ALTER TABLE lineups ADD COLUMN series TEXT;
