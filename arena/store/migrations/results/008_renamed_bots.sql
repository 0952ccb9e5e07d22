-- The hash from which the line-up's id and deals come. It is NULL unless a member has been renamed.
ALTER TABLE lineups ADD COLUMN digest BLOB;
