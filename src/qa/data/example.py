"""A question with its passage and answers."""

import hashlib
from typing import NamedTuple

UNPLACED = -1


class Span(NamedTuple):
    """An answer in a passage: `context[start:end] == text`, unless start is UNPLACED."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Example(NamedTuple):
    id: str
    question: str
    context: str
    answers: tuple[Span, ...] = ()  # The first is the training label; none means unanswerable.
    references: tuple[str, ...] = ()  # What a prediction is scored against.
    labelled: bool = False
    title: str = ""
    fold: int = 0  # From 1, in a set that is cross-validated.
    corrected: bool = False  # A person put a model's answer right.

    @property
    def unanswerable(self) -> bool:
        return self.labelled and not self.references


def fingerprint(*texts: str) -> int:
    """A 64-bit name for texts, blind to letter case and spacing, to find repeats across files."""
    plain = "\0".join(" ".join(text.lower().split()) for text in texts)
    return int.from_bytes(hashlib.blake2b(plain.encode(errors="replace"), digest_size=8).digest(), signed=True)
