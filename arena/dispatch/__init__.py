"""The dispatcher turns groups into batches, and an executor runs them on workers."""
