-- Announcements, renamed and removed teams, calendar days, and what a team sees of its grade.

CREATE TABLE announcements (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    text TEXT NOT NULL
);

-- No other team may take these names, since results may still have them.
CREATE TABLE former_names (
    name TEXT PRIMARY KEY,
    team TEXT REFERENCES teams           -- its name now, or NULL if it was removed
);

-- Calendar days, which come before the seconds.
ALTER TABLE extensions ADD COLUMN days INTEGER NOT NULL DEFAULT 0;
UPDATE extensions SET days = seconds / 86400, seconds = 0
WHERE seconds = CAST(seconds / 86400 AS INTEGER) * 86400;

-- Earlier reasons were written for the organiser alone.
ALTER TABLE adjustments ADD COLUMN team_sees_reason INTEGER NOT NULL DEFAULT 0;
