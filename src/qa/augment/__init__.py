"""Paraphrases by backtranslation."""
