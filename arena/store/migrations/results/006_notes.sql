-- The notes that bots attached to their answers, in runs that asked for them.
-- They are private: no site, page or export of results may show them.
CREATE TABLE notes (
    lineup INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    seat INTEGER NOT NULL,
    notes TEXT NOT NULL,       -- JSON: the text for each of the seat's decisions, counted from 0
    PRIMARY KEY (lineup, counter, rotation, seat)
);
