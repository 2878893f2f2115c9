"""From a model's scores to answers. Pure functions on NumPy arrays."""
