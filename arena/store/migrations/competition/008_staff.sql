-- The staff, and what a team calls each of its submissions.

-- Their sessions are in the table of sessions too, under their own tokens.
CREATE TABLE staff (
    name TEXT PRIMARY KEY,
    token TEXT NOT NULL UNIQUE           -- its SHA-256
);

ALTER TABLE submissions ADD COLUMN label TEXT NOT NULL DEFAULT '';
