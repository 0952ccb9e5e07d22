-- Groups that are not rated because the game's own rules failed in one of their matches.
-- A row is deleted when a later run finds that the game no longer fails there.
CREATE TABLE game_faults (
    lineup INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    deal BLOB NOT NULL,
    choices BLOB NOT NULL,     -- packed as in `matches`, up to the failure
    is_hang INTEGER NOT NULL,
    summary TEXT NOT NULL,
    traceback TEXT NOT NULL,
    PRIMARY KEY (lineup, counter)
);
