-- What the board's leaderboard is ordered by: 'wins' or 'score'.
ALTER TABLE boards ADD COLUMN measure TEXT NOT NULL DEFAULT 'wins';
-- A little-endian double for each seat, if a score of the match does not fit the 32-bit integer in
-- `seats`. Otherwise it is NULL.
ALTER TABLE matches ADD COLUMN scores BLOB;
