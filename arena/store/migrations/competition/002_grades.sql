-- What only the organiser sees: the students, adjustments to their grades, and the log.

ALTER TABLE teams ADD COLUMN reason_is_public INTEGER NOT NULL DEFAULT 0;

-- The rows of the roster, in its order.
CREATE TABLE students (
    team TEXT NOT NULL REFERENCES teams,
    details TEXT NOT NULL                -- the other columns, as a JSON object
);

CREATE TABLE adjustments (
    team TEXT NOT NULL REFERENCES teams,
    student TEXT,                        -- a cell of one student's row, or NULL for the whole team
    points REAL NOT NULL,
    reason TEXT NOT NULL
);

-- Archives that hold the same code have the same fingerprint.
CREATE TABLE fingerprints (
    files TEXT PRIMARY KEY,              -- names the archive
    fingerprint TEXT NOT NULL
);

-- What the organiser did. Rows are only ever added.
CREATE TABLE log (
    at REAL NOT NULL,
    user TEXT NOT NULL,
    action TEXT NOT NULL
);
