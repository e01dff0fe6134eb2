"""Finding runs in the store, and training those that are missing."""
