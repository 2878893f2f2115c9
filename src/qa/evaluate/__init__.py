"""How good answers are, and how far to trust that."""
