"""A study's settings: their types, how files are layered, and the names that they may use."""
