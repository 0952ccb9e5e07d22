-- A competition has rounds, which are numbered from 1. What was stored before belongs to round 1.

CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    terms TEXT NOT NULL,                 -- JSON: its boards with their rules versions, and its limits
    has_begun INTEGER NOT NULL DEFAULT 0
);

-- It takes the place of teams.extra_time, which is no longer read.
CREATE TABLE extensions (
    team TEXT NOT NULL REFERENCES teams,
    round INTEGER NOT NULL,
    seconds REAL NOT NULL,               -- past the round's deadline
    PRIMARY KEY (team, round)
);
INSERT INTO extensions SELECT name, 1, extra_time FROM teams WHERE extra_time > 0;

-- The round that was open for its team when it arrived.
ALTER TABLE submissions ADD COLUMN round INTEGER NOT NULL DEFAULT 1;
-- The hash of the terms of its check. It is NULL until a service that knows of rounds has started.
ALTER TABLE submissions ADD COLUMN terms TEXT;
-- When its team withdrew it, or NULL.
ALTER TABLE submissions ADD COLUMN withdrawn REAL;

-- The checks of qualified submissions under other terms than those of their first check.
CREATE TABLE rechecks (
    team TEXT NOT NULL,
    number INTEGER NOT NULL,
    terms TEXT NOT NULL,
    state TEXT NOT NULL,                 -- qualified or failed
    report TEXT NOT NULL,
    build_log TEXT NOT NULL,
    PRIMARY KEY (team, number, terms)
);
