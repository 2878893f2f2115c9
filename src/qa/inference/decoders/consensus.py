"""Prefer the answer whose words the likely spans share, wherever in the passage they lie."""

import re
from collections.abc import Sequence

import numpy as np

VOTERS = 40  # The best spans. Together they hold nearly all of the probability.


def by_agreement(texts: Sequence[str], weights: Sequence[float]) -> list[int]:
    """Indices of `texts`, by their weighted word overlap with all of them; ties keep their order."""
    words = [set(re.findall(r"\w+", text.casefold())) or {text} for text in texts]
    columns = {word: column for column, word in enumerate(set().union(*words))}
    sizes, has = np.array(list(map(len, words))), np.zeros((len(texts), len(columns)))
    has[np.arange(len(texts)).repeat(sizes), [columns[word] for own in words for word in own]] = 1
    overlap = 2 * (has @ has.T) / (sizes[:, None] + sizes)
    return sorted(range(len(texts)), key=(-overlap * weights).sum(axis=1).__getitem__)
