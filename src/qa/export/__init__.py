"""Small, fast copies of a model, which answer on a CPU without torch."""

MAX_LOSS = 0.5  # Points of F1, unless the user allows more.
MOST_QUESTIONS = 1000  # That a copy is checked on.
