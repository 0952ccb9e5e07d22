-- The numbers that bots added to their matches. A seat that counted nothing has no row.
-- In a folder with the setting `competition`, only a seat's own team may see them.
CREATE TABLE counters (
    lineup INTEGER NOT NULL,
    counter INTEGER NOT NULL,  -- the number of the deal, as in `matches`
    rotation INTEGER NOT NULL,
    seat INTEGER NOT NULL,
    totals TEXT NOT NULL,      -- JSON: the total of each counter, by its name
    PRIMARY KEY (lineup, counter, rotation, seat)
) WITHOUT ROWID;
