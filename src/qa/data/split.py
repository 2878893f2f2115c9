"""Seeded samples, and splits that keep each passage in one part."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from qa.config.schema import Split
from qa.data.example import Example, fingerprint
from qa.errors import UserError, suggest


def sample(examples: Sequence[Example], limit: int | None, seed: int) -> list[Example]:
    """At most `limit` examples, in the file's order; and besides, every correction."""
    if limit is None or limit >= len(examples):
        return list(examples)
    drawn = set(random.Random(seed).sample(range(len(examples)), limit))
    return [example for row, example in enumerate(examples) if row in drawn or example.corrected]


def split_by_passage(examples: Sequence[Example], split: Split, seed: int) -> dict[str, list[Example]]:
    """Cut into `split.parts`, each as near to its size as whole passages allow. Corrections are trained on."""
    key = cache(fingerprint)
    passages: dict[int, list[Example]] = defaultdict(list)
    for example in examples:
        passages[key(example.context)].append(example)
    # Ordered by a hash, so that sorting the file or adding a few rows moves few passages.
    free = sorted(passages, key=lambda passage: fingerprint(str(seed), str(passage)))
    *cut, rest = parts = split.parts
    owners = {key(example.context): "train" for example in examples if example.corrected and "train" in parts}
    free = [passage for passage in free if passage not in owners]
    for part in sorted(cut, key=lambda part: not isinstance(getattr(split, part), list)):
        size = getattr(split, part)
        if isinstance(size, list):
            _require_titles(size, examples)
            taken = [passage for passage in free if passages[passage][0].title in size]
        else:
            wanted = max(1, round(size * len(examples)) if isinstance(size, float) else size)
            wanted -= sum(len(passages[passage]) for passage, owner in owners.items() if owner == part)
            taken = _fill(free, {passage: len(passages[passage]) for passage in free}, wanted) if wanted > 0 else []
        owners |= dict.fromkeys(taken, part)
        free = [passage for passage in free if passage not in owners]
    result = {part: [e for e in examples if owners.get(key(e.context), rest) == part] for part in parts}
    if empty := [part for part in parts if not result[part]]:
        raise UserError(
            f"{len(examples)} questions on {len(passages)} passages leave nothing for '{empty[0]}', since no "
            "passage may be in two parts. Add passages, change 'split', or give the file as `train:` with `folds: 5`."
        )
    return result


def deal_folds(examples: Sequence[Example], folds: int, seed: int) -> list[Example]:
    """Whole passages go to a fold. Where there are fewer of those than folds, single questions do."""
    key = cache(fingerprint)
    units = [key(example.context) for example in examples]
    if len(set(units)) < folds:
        units = [key(example.question) for example in examples]
    if len(sizes := Counter(units)) < folds:
        raise UserError(f"{folds} folds need as many different questions, and there are {len(sizes)}.")
    filled, homes = dict.fromkeys(range(1, folds + 1), 0), {}
    for unit in sorted(sizes, key=lambda unit: (-sizes[unit], fingerprint(str(seed), str(unit)))):
        homes[unit] = min(filled, key=filled.__getitem__)
        filled[homes[unit]] += sizes[unit]
    return [example._replace(fold=homes[unit]) for example, unit in zip(examples, units, strict=True)]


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
