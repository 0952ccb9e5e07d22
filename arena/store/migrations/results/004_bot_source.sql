-- The path by which the user last named the bot. It is empty for a built-in or an uploaded bot.
ALTER TABLE versions ADD COLUMN source TEXT NOT NULL DEFAULT '';
