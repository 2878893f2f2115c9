"""Tokenization: from examples to labelled windows that a model can read."""
