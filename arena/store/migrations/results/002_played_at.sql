-- When the match was stored, in seconds since 1970 (UTC). It is NULL for matches from format 1.
ALTER TABLE matches ADD COLUMN played_at REAL;
