"""Ways to choose among a question's spans, a module for each. Pure functions on NumPy arrays."""
