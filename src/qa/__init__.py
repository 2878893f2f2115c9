"""Extractive question answering that holds up on unfamiliar text."""

__version__ = "0.1.0"
__all__ = ["Answer", "Documents", "Found", "Reader", "UserError"]

# Lazy, so that planning a workflow never loads torch.
from qa.errors import UserError
lazy from qa.inference.answers import Answer
lazy from qa.inference.excerpts import Found
lazy from qa.inference.reader import Reader
lazy from qa.search.documents import Documents
