-- Whether the files of a submission that qualified were deleted, to keep its team within its quota.
ALTER TABLE submissions ADD COLUMN is_deleted INTEGER NOT NULL DEFAULT 0;

-- Anyone may ask for /metrics, which counts by state. With this, that reads no reports or logs.
CREATE INDEX submissions_by_state ON submissions (state, files);
