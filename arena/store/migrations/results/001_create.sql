-- Version 1 of a results database. docs/results.md describes the packed columns.

-- What every match of the folder has in common, as JSON values: the secret and the limits.
-- `hosting` is the whole [hosting] table of the last run. A folder of duels may have `rejected`:
-- the keys of the versions that met an older one of their name, and were not found better.
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Each time that matches were played into the folder, and how bots were held to their limits.
CREATE TABLE runs (
    started REAL NOT NULL,
    release TEXT NOT NULL,
    schedule TEXT NOT NULL,
    enforcement TEXT NOT NULL
);

CREATE TABLE versions (
    key TEXT PRIMARY KEY,      -- NAME@VERSION
    name TEXT NOT NULL,
    files TEXT NOT NULL,       -- names its archive in bots/
    manifest TEXT NOT NULL,    -- JSON
    params TEXT NOT NULL,      -- JSON
    remote INTEGER NOT NULL,
    added REAL NOT NULL,       -- when it last became the bot's newest version
    entered REAL NOT NULL      -- when it was last entered, or 0 if withdrawn; a name's latest are shown
);

-- The names that a match's seats refer to by number, so that results open without their game.
CREATE TABLE boards (
    name TEXT PRIMARY KEY,
    rules_version INTEGER NOT NULL,
    seats INTEGER NOT NULL,
    roles TEXT NOT NULL,       -- JSON
    sides TEXT NOT NULL        -- JSON
);

CREATE TABLE lineups (
    id INTEGER PRIMARY KEY,
    board TEXT NOT NULL,
    members TEXT NOT NULL,     -- JSON: keys of versions
    rotations INTEGER NOT NULL
);

-- A batch is one rotation of many deals, so in this order it is appended in one piece.
CREATE TABLE matches (
    lineup INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    seats BLOB NOT NULL,
    choices BLOB NOT NULL,
    PRIMARY KEY (lineup, rotation, counter)
) WITHOUT ROWID;

CREATE TABLE faults (
    lineup INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    seat INTEGER NOT NULL,
    bot TEXT NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    decision INTEGER NOT NULL,
    answer TEXT NOT NULL,      -- JSON: the choices, or null
    log TEXT NOT NULL,
    PRIMARY KEY (lineup, counter, rotation, seat)
);

-- Versions that were left out of a board at the start, or suspended from it later.
CREATE TABLE exclusions (
    board TEXT NOT NULL,
    bot TEXT NOT NULL,
    suspended INTEGER NOT NULL,
    reason TEXT NOT NULL,
    log TEXT NOT NULL,
    PRIMARY KEY (board, bot)
);
