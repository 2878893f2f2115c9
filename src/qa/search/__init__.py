"""A user's documents, and the passages in them that are worth reading."""
