-- The openings or maps of each board that has any. A group's start follows from the secret.
CREATE TABLE pools (
    board TEXT PRIMARY KEY,
    random_moves INTEGER NOT NULL,
    variations INTEGER NOT NULL,   -- how many runs of random moves follow each start
    book TEXT NOT NULL,            -- the name of the book's file, or empty
    digest TEXT NOT NULL           -- of the files that the starts were read from
);

CREATE TABLE starts (
    board TEXT NOT NULL,
    place INTEGER NOT NULL,
    name TEXT NOT NULL,
    map BLOB,
    position TEXT NOT NULL,
    moves BLOB NOT NULL,           -- packed as `choices` in `matches`
    PRIMARY KEY (board, place)
);

-- Only for a match that had a clock, or in which a bot gave evaluations.
CREATE TABLE scoresheets (
    lineup INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    sheet TEXT NOT NULL,           -- JSON: `clocks` and `evaluations`, by seat and then by decision
    PRIMARY KEY (lineup, counter, rotation)
);
