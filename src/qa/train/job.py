"""Everything that one training run is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from qa.config.schema import Training
from qa.data.example import Example
from qa.data.parquet import load_examples
from qa.errors import UserError
from qa.files import PathLike, digest_path, read_json
from qa.windows.parquet import stream_windows
from qa.windows.window import Window


class Part(NamedTuple):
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
class Job:
    settings: Training
    seed: int
    origin: str  # encoder, start_from, experts, ensemble or soup
    tokenizer: Path  # A folder with tokenizer.json, and the encoder's identity or BiDAF's vectors.
    parents: list[Path]
    train: list[Part]
    select: list[Part]  # The checkpoint is chosen on these.
    held_out: list[Part]  # Cross-validation holds out these questions of `train`, a fold at a time.
    checkpoint_minutes: float
    curves: Path | None

    def digests(self) -> list[str]:
        """Of every file that the run reads. Where a file lies is no part of them."""
        paths: list[PathLike] = [*self.parents, *sorted(self.tokenizer.glob("[!.]*"))]
        paths += [path for part in (*self.train, *self.select) for path in (part.examples, part.windows)]
        return [read_json(p)["version"] if Path(p).name == "source.json" else digest_path(p) for p in paths]
