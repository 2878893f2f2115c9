"""BiDAF's word vocabulary and its GloVe-format vectors."""

import logging
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

from qa.data.example import Example
from qa.errors import UserError
from qa.text.window import Floats

UNKNOWN = "[UNK]"
# Like GloVe's own words: numbers stay whole, 's and n't are split off, a Chinese character stands alone.
WORD = r"\p{Han}|\d+(?:[.,]\d+)+|\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|[\w&&\P{Han}]+|\S"
MIN_COUNT_WITHOUT_VECTORS = 2
log = logging.getLogger(__name__)


def build_vocabulary(examples: Iterable[Example], vectors: Path | None, target: Path) -> None:
    """Write tokenizer.json for the training words, and vectors.safetensors for those that have one."""
    splitter = pre_tokenizers.Split(Regex(WORD), behavior="removed", invert=True)
    texts = {text for example in examples for text in (example.question, example.context)}
    counts = Counter(word for text in texts for word, _ in splitter.pre_tokenize_str(text))
    target.mkdir(parents=True, exist_ok=True)
    if vectors:
        found = read_vectors(vectors, counts)
        words = sorted(found)
        rows = [found[word] for word in words]
        save_file({"vectors": np.stack([np.zeros_like(rows[0]), *rows])}, target / "vectors.safetensors")
    else:
        # Rare words are left unknown, so that the unknown word's vector is trained too.
        words = sorted(word for word, count in counts.items() if count >= MIN_COUNT_WITHOUT_VECTORS)
    log.info("%d of %d distinct training words are in the vocabulary.", len(words), len(counts))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate([UNKNOWN, *words])}, UNKNOWN))
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{UNKNOWN} $A", pair=f"{UNKNOWN} $A {UNKNOWN} $B", special_tokens=[(UNKNOWN, 0)]
    )
    tokenizer.save(str(target / "tokenizer.json"))


def read_vectors(path: Path, wanted: Collection[str]) -> dict[str, Floats]:
    """Stream a text file, or a zip of one, keeping only the wanted words."""
    keys = {word.encode(): word for word in wanted}
    found: dict[str, Floats] = {}
    width = 0
    for number, line in enumerate(_lines(path), 1):
        if not width:
            fields = line.split()
            # word2vec's text format starts with a line of two counts.
            width = int(fields[1]) if len(fields) == 2 and all(map(bytes.isdigit, fields)) else len(fields) - 1
        if line.partition(b" ")[0] not in keys:
            continue
        # Split from the right: some of the 840B file's tokens contain spaces.
        token, *values = line.rstrip().rsplit(b" ", width)
        if token in keys and keys[token] not in found and (number > 1 or len(values) == width):
            try:
                found[keys[token]] = np.array(values, np.float32).reshape(width)
            except ValueError:
                raise UserError(f"{path}, line {number}: expected a word and {width} numbers.") from None
    if not found:
        raise UserError(f"{path} has a vector for none of the training words. Is it in GloVe's text format?")
    return found


def _lines(path: Path) -> Iterator[bytes]:
    with ExitStack() as stack:
        if zipfile.is_zipfile(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            if len(names := archive.namelist()) != 1:
                raise UserError(f"{path} holds {len(names)} files. Unpack it, and name the one to use.")
            yield from stack.enter_context(archive.open(names[0]))
        else:
            yield from stack.enter_context(path.open("rb"))
