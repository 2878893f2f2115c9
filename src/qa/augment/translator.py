"""What backtranslation asks of a translator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from qa.config.schema import Translation


class Translator(ABC):
    """Subclass this, and name the class in the config as `translator: module:Class`."""

    # One that always gives the same answer is asked once, whatever `repeats` says.
    deterministic = False
    chunk = 384  # Round trips that are asked for at once, and then saved.

    def __init__(self, settings: Translation, folder: Path | None, threads: int) -> None:
        """`folder` holds what a rule prepared for a built-in translator."""
        self.settings = settings

    def knows(self, language: str) -> bool:
        return True

    def fits(self, sentence: str) -> bool:
        """A sentence that does not fit is translated in parts."""
        return True

    @abstractmethod
    def translate(self, sentences: Sequence[str], source: str, target: str, seed: int) -> list[str]:
        """The best translation of each sentence, the same for the same seed; "" where there is no whole one."""

    def samples(self, sentences: Sequence[str], source: str, target: str, seed: int, count: int) -> list[list[str]]:
        """`count` varied translations of each. Override this unless `translate` varies with its seed."""
        return [self.translate(sentences, source, target, seed + number) for number in range(count)]
