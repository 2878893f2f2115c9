"""Reading, checking and splitting questions."""
