-- The browsers that are signed in.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,                 -- the SHA-256 of its cookie
    token TEXT NOT NULL,                 -- as in teams. The session is valid while a team has it
    expires REAL NOT NULL
);
