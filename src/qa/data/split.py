"""Seeded samples, and splits that keep each passage in one part."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from qa.config.schema import Split
from qa.data.example import Example, fingerprint
from qa.errors import UserError, suggest


def sample(examples: Sequence[Example], limit: int | None, seed: int) -> list[Example]:
    """At most `limit` examples, in the file's order."""
    if limit is None or limit >= len(examples):
        return list(examples)
    return [examples[i] for i in sorted(random.Random(seed).sample(range(len(examples)), limit))]


def split_by_passage(examples: Sequence[Example], split: Split, seed: int) -> dict[str, list[Example]]:
    """Cut into `split.parts`, each as near to its size as whole passages allow."""
    key = cache(fingerprint)
    passages: dict[int, list[Example]] = defaultdict(list)
    for example in examples:
        passages[key(example.context)].append(example)
    # Ordered by a hash, so that sorting the file or adding a few rows moves few passages.
    free = sorted(passages, key=lambda passage: fingerprint(str(seed), str(passage)))
    *cut, rest = parts = split.parts
    owners: dict[int, str] = {}
    for part in sorted(cut, key=lambda part: not isinstance(getattr(split, part), list)):
        size = getattr(split, part)
        if isinstance(size, list):
            _require_titles(size, examples)
            taken = [passage for passage in free if passages[passage][0].title in size]
        else:
            wanted = max(1, round(size * len(examples)) if size < 1 else int(size))
            taken = _fill(free, {passage: len(passages[passage]) for passage in free}, wanted)
        owners |= dict.fromkeys(taken, part)
        free = [passage for passage in free if passage not in owners]
    result = {part: [e for e in examples if owners.get(key(e.context), rest) == part] for part in parts}
    if empty := [part for part in parts if not result[part]]:
        raise UserError(
            f"{len(examples)} questions on {len(passages)} passages leave nothing for '{empty[0]}', since no "
            "passage may be in two parts. Add passages, or change 'split'."
        )
    return result


def _fill(order: list[int], sizes: dict[int, int], wanted: int) -> list[int]:
    taken = []
    for passage in order:
        if sizes[passage] <= wanted:
            taken.append(passage)
            wanted -= sizes[passage]
    return taken or sorted(order, key=sizes.__getitem__)[:1]


def _require_titles(titles: list[str], examples: Sequence[Example]) -> None:
    known = sorted({example.title for example in examples})
    for title in titles:
        if title not in known:
            raise UserError(f"no article is titled '{title}'. {suggest(title, known)}")
