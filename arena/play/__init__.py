"""Playing batches on one machine: what a Ray worker does, with no Ray in it."""
