"""What runs a saved model on windows, a module for each."""
