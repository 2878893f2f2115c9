"""Everything that one training run is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from qa.config.schema import Training
from qa.data.example import Example
from qa.data.parquet import load_examples
from qa.errors import UserError
from qa.text.parquet import stream_windows
from qa.text.window import Window


class PartFiles(NamedTuple):
    """The files of one split of a set, or of its paraphrases through one pivot."""

    set: str
    split: str
    pivot: str | None
    examples: str
    windows: str

    def load(self) -> tuple[list[Example], list[Window]]:
        """For scoring."""
        examples = load_examples(self.examples)
        if not examples[0].labelled:
            raise UserError(f"the {self.split} split of '{self.set}' has no answers, so it cannot choose a model.")
        return examples, list(stream_windows(self.windows))


@dataclass
class Assignment:
    settings: Training
    seed: int
    origin: str  # encoder, start_from, experts, ensemble or soup
    tokenizer: Path  # A folder with tokenizer.json, and the encoder's identity or BiDAF's vectors.
    parents: list[Path]
    train: list[PartFiles]
    select: list[PartFiles]  # The checkpoint is chosen on these.
    held_out: list[PartFiles]  # Cross-validation holds out these questions of `train`, a fold at a time.
    checkpoint_minutes: float
    curves: Path | None
    heads: Sequence[str] = ()  # Each `module:Class` that the config names for this run and its parents.
    workers: int = 1
    nodes: int = 1
    fold: int = 0  # The questions of this fold are left out; 0 is none.
