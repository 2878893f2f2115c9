"""Tokenizers, sentences, and the windows that a model reads."""
