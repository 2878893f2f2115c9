"""Where each stage's files go. The rules declare these patterns, and the plan fills them in."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from qa.config.schema import Download

PROVENANCE = ".snakemake/qa-provenance"
DOWNLOAD = "results/downloads/{download}"
ENCODER = "results/encoders/{encoder}"
TRANSLATOR = "results/translator"
GOOGLE = "results/envs/google"
EXAMPLES = "results/examples/{set}/{split}.parquet"
EXAMPLE_COUNTS = "results/examples/{set}/{split}.json"
TRANSLATIONS = "results/translations/{set}/{trip}.json"
PARAPHRASES = "results/augmented/{set}/{trip}.parquet"
PARAPHRASE_COUNTS = "results/augmented/{set}/{trip}.json"
VOCABULARY = "results/vocabularies/{vocabulary}"
WINDOWS = "results/windows/{tokenizer}/{set}/{part}.parquet"
TRAINED = "results/trained/{run}"
CURVES = "results/tensorboard/{run}"
SCORES = "results/logits/{split}/{run}"
DECODER = "results/decoders/{run}.json"
MODEL = "results/models/{run}"
ANSWERS = "results/answers/{split}/{run}.parquet"
PREDICTIONS_JSON = "results/predictions/{split}/{run}.json"
PREDICTIONS_CSV = "results/predictions/{split}/{run}.csv"
RESULT = "results/{split}/{experiment}.json"
REPORT = "results/report.html"


class Part(NamedTuple):
    """One split of a set, or its paraphrases through one pivot."""

    set: str
    split: str
    pivot: str | None = None

    @classmethod
    def of_trip(cls, name: str, trip: str) -> Part:
        split, _, pivot = trip.rpartition("/")
        return cls(name, split or "train", pivot)

    @property
    def trip(self) -> str:
        return f"{self.split}/{self.pivot}".removeprefix("train/")

    @property
    def original(self) -> Part:
        return Part(self.set, self.split)

    @property
    def examples(self) -> str:
        return (PARAPHRASES if self.pivot else EXAMPLES).format(set=self.set, split=self.split, trip=self.trip)

    @property
    def counts(self) -> str:
        return str(PurePosixPath(self.examples).with_suffix(".json"))

    def windows(self, tokenizer: str) -> str:
        part = f"{self.split}.{self.pivot}" if self.pivot else self.split
        return WINDOWS.format(tokenizer=tokenizer, set=self.set, part=part)


def download_name(source: Download) -> str:
    """MRQA's training and dev files share their names, so each lies in a folder named by its checksum."""
    name = "".join(c for c in PurePosixPath(urlsplit(source.url).path).name if c.isalnum() or c in "._-")
    return f"{source.sha256[:12]}/{name.strip('.') or 'file'}"


def ensure_provenance() -> None:
    """Without its records, Snakemake cannot see that a recipe changed.

    This file lies among them and is an input of the first stages. Where they are gone, it is new, and
    every stage is redone.
    """
    if not (path := Path(PROVENANCE)).exists():
        path.parent.mkdir(exist_ok=True)
        path.touch()
