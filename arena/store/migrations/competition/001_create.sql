-- Version 1 of a competition's registry. Results are in the database beside it.

-- What `arena serve` leaves for the other commands, as JSON values.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE teams (
    name TEXT PRIMARY KEY,
    token TEXT UNIQUE,                   -- its SHA-256, or NULL once it is revoked
    extra_time REAL NOT NULL DEFAULT 0,  -- seconds past the deadline
    disqualified TEXT                    -- why, or NULL
);

CREATE TABLE submissions (
    team TEXT NOT NULL REFERENCES teams,
    number INTEGER NOT NULL,
    received REAL NOT NULL,
    upload TEXT NOT NULL,                -- its folder in uploads/, while it is pending
    files TEXT NOT NULL,                 -- names its archive
    manifest TEXT NOT NULL,              -- JSON
    state TEXT NOT NULL,                 -- pending, qualified or failed
    report TEXT NOT NULL DEFAULT '',
    build_log TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (team, number)
);

-- The last hour's calls that count against a rate limit, so that a restart doesn't reset it.
CREATE TABLE attempts (
    team TEXT NOT NULL,
    kind TEXT NOT NULL,
    at REAL NOT NULL
);

-- The counter of the next deal. It rises before a deal is played, so none is ever dealt twice.
CREATE TABLE deals (next INTEGER NOT NULL);
INSERT INTO deals VALUES (0);
