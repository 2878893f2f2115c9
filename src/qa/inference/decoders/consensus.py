"""Prefer the answer whose words the likely spans share, wherever in the passage they lie."""

import re
from itertools import islice

import numpy as np

from qa.inference.decoders.highest import Highest, Order

VOTERS = 40  # The best spans. Together they hold nearly all of the probability.


class Consensus(Highest):
    def __iter__(self) -> Order:
        voters = list(islice(rest := super().__iter__(), VOTERS))
        texts = [self.spans.wording(place) for place, _ in voters]
        words = [set(re.findall(r"\w+", text)) or {text} for text in texts]
        overlap = np.array([[2 * len(one & other) / (len(one) + len(other)) for other in words] for one in words])
        votes = (overlap * [self.weights[place] for place, _ in voters]).sum(axis=1)
        # Merits go with the places, so the vote decides which answer is given, and never whether one is.
        for winner, (_, merit) in zip(np.argsort(-votes, kind="stable"), voters, strict=True):
            yield voters[winner][0], merit
        yield from rest
