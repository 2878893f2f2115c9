"""Translators for tests, named in configs as translators:Shuffler."""

import os
import random
from pathlib import Path

from qa.augment.translator import Translator


class Shuffler(Translator):
    """Writes backwards on the way out; on the way back, sometimes repeats or loses a word."""

    def knows(self, language):
        return language != "xx"

    def fits(self, sentence):
        return len(sentence) <= 200

    def translate(self, sentences, source, target, seed):
        if tally := os.environ.get("TRANSLATOR_TALLY"):
            with Path(tally).open("a") as file:
                file.write(f"{source}>{target}\n")
        if target != "en":
            return [sentence[::-1] for sentence in sentences]
        dice = random.Random(seed)
        return [
            " ".join(w for word in sentence[::-1].split() for w in [word] * dice.choices([0, 1, 2], [1, 18, 1])[0])
            for sentence in sentences
        ]
