"""Unanswerable questions, made by asking one passage's question of another. Without any, a model forgets null."""

import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from qa.text.window import Window

TRIES = 20


def mismatch(
    windows: Sequence[tuple[Window, int]], share: float, length: int | None, seed: int
) -> list[tuple[Window, int]]:
    """`windows` come with their passages. Each new one comes with the row that its text is from."""
    dice = random.Random(seed)
    answered = [row for row, (window, _) in enumerate(windows) if window.start]
    asked_of: dict[bytes, set[int]] = defaultdict(set)
    for window, passage in windows:
        asked_of[_question(window).tobytes()].add(passage)
    made = []
    for asker in (windows[row][0] for row in dice.sample(answered, round(share * len(answered)))):
        question, answer = _question(asker), asker.input_ids[asker.start : asker.end + 1].tobytes()
        for home in dice.choices(answered, k=TRIES):
            host, passage = windows[home]
            if passage not in asked_of[question.tobytes()] and answer not in host.input_ids.tobytes():
                ending = host.input_ids[host.context_end :]
                text = host.input_ids[host.context_start : host.context_end]
                ids = np.concatenate([np.concatenate([question, text])[: length and length - len(ending)], ending])
                made.append((asker._replace(input_ids=ids, context_end=len(ids) - len(ending), start=0, end=0), home))
                break
    return made


def _question(window: Window) -> np.ndarray:
    return window.input_ids[: window.context_start]
