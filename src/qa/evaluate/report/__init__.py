"""The report: which method won, and how sure one can be."""
