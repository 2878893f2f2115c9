"""The report's plots. Each is None where the study has nothing to show in it."""
