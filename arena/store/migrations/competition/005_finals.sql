-- Facts that are stored when they are decided, so that no later change works them out anew.

-- Whether the team named the round itself. Then extra time never moves the submission.
ALTER TABLE submissions ADD COLUMN round_is_chosen INTEGER NOT NULL DEFAULT 0;
-- JSON: the earlier rounds for which it counts too, because of extra time that was given later.
ALTER TABLE submissions ADD COLUMN moved_to TEXT;
-- The first round from which its team withdrew it, or NULL. `withdrawn` is no longer written.
ALTER TABLE submissions ADD COLUMN withdrawn_from INTEGER;

-- Each attempt at a final. It has a results folder of its own, and so a secret of its own.
CREATE TABLE finals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    round INTEGER NOT NULL,
    state TEXT NOT NULL,                 -- playing, over or abandoned
    facts TEXT NOT NULL,                 -- JSON: its kind, terms and entries, which never change
    left_out TEXT NOT NULL DEFAULT '[]'  -- JSON: teams whose matches a disqualification stopped
);

-- The points that a final gives while the teams in `excluded` are disqualified.
CREATE TABLE points (
    final INTEGER NOT NULL REFERENCES finals,
    excluded TEXT NOT NULL,              -- JSON
    standings TEXT NOT NULL,             -- JSON
    luck BLOB NOT NULL,                  -- little-endian floats: a row for each draw, a column for each team
    flaw TEXT,                           -- why it must be played again, or NULL
    PRIMARY KEY (final, excluded)
);

-- A student keeps an id from one roster to the next, and a row after leaving the roster.
ALTER TABLE students ADD COLUMN id INTEGER;
ALTER TABLE students ADD COLUMN has_left INTEGER NOT NULL DEFAULT 0;
UPDATE students SET id = rowid;

-- The teams of a closed round. They are copied from the roster just before it is first replaced.
CREATE TABLE members (
    round INTEGER NOT NULL,
    student INTEGER NOT NULL,
    team TEXT NOT NULL REFERENCES teams,
    PRIMARY KEY (round, student)
);

-- JSON: the ids of the students whom it is for. They are filled in at the same moment.
ALTER TABLE adjustments ADD COLUMN students TEXT;

-- The rest of the upgrade needs the competition's file and folders. See finals/upgrade.py.
INSERT INTO notes SELECT 'needs upgrade', 'true' FROM notes WHERE name = 'file';
