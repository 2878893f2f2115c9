"""From a saved model and a question to answers."""
