"""A worker plays batches on one machine. Nothing here depends on Ray."""
