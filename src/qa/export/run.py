"""Export a model in the fastest scheme that keeps its answers."""

import io
import logging
import random
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from qa.data.example import Example
from qa.data.read import Use, read_examples
from qa.errors import UserError
from qa.evaluate.metrics import grade
from qa.export import MOST_QUESTIONS
from qa.export.convert import SCHEMES, convert
from qa.files import atomic_files, share, writing
from qa.hub import locate
from qa.inference.backends.exported import GRAPH, Runner
from qa.inference.backends.library import openvino
from qa.inference.card import CARD, EXPORTED_FORMAT, read_card, write_card
from qa.inference.reader import STOCK, Reader
from qa.paths import SAMPLE
from qa.progress import counting

# How much is checked. With fewer labels than this, the sample's questions are added.
FEWEST_LABELS, MOST_CHARACTERS = 200, 2_000_000
CALIBRATION_WINDOWS = 96
log = logging.getLogger(__name__)


def export(
    model: str, target: Path, examples: Sequence[Example], max_loss: float, revision: str | None = None
) -> dict[str, Any]:
    """Write the copy to `target`, and return what the check found. `max_loss` is in points of F1."""
    if target.exists() and (not target.is_dir() or (any(target.iterdir()) and not (target / GRAPH).exists())):
        raise UserError(f"{target} exists, and is neither empty nor an earlier export. Choose another folder.")
    source = locate(model, revision)
    card = read_card(source) if (source / CARD).exists() else STOCK
    if card["shape"] != STOCK["shape"]:
        kind = card.get("backend") or card["shape"].get("head") or card["shape"]["architecture"]
        raise UserError(f"{model}: only one transformer with the linear head can be exported, and this is '{kind}'.")
    reader, examples = Reader.load(source, precision="fp32"), _to_check(examples)
    graph, before = convert(source, reader.longest), _answers(reader, examples, "the model as it is")
    windows = list(reader.cutter.cut(examples[:CALIBRATION_WINDOWS]))
    windows = random.Random(0).sample(windows, min(len(windows), CALIBRATION_WINDOWS))
    for scheme, shrink in SCHEMES.items():
        log.info("Trying %s.", scheme)
        with redirect_stdout(io.StringIO()):  # NNCF draws its progress there.
            shrunk = shrink(graph.clone(), windows)
        reader.predict = Runner(shrunk)
        check: dict[str, Any] = {"scheme": scheme} | _compare(examples, before, _answers(reader, examples, scheme))
        log.info("%(scheme)s changes %(changed)d of %(questions)d answers, and F1 by %(f1_change)+.2f.", check)
        if -check["f1_change"] <= max_loss:
            break
        log.info("That is over the limit of %g. To keep this scheme, raise --max-loss.", max_loss)
    else:
        raise UserError(f"{model}: every scheme loses more than {max_loss:g} F1, so nothing was written.")

    card = {"knows_null": reader.decoder.allow_null} | card
    card |= {"format": EXPORTED_FORMAT, "backend": "openvino", "shape": {"longest": reader.longest}, "export": check}
    with writing(target):
        target.mkdir(parents=True, exist_ok=True)
        with atomic_files(target) as scratch:
            openvino.save_model(shrunk, scratch / GRAPH, compress_to_fp16=False)
            reader.cutter.tokenizer.save(str(scratch / "tokenizer.json"))
            write_card(card | {"windows": reader.cutter.settings.model_dump()}, scratch)
        share(target)
    return check


def _to_check(examples: Sequence[Example]) -> list[Example]:
    """In a seeded order."""
    drawn = random.Random(0).sample(examples, min(len(examples), MOST_QUESTIONS))
    sizes = accumulate((len(example.context) for example in drawn), initial=0)
    drawn = [example for example, size in zip(drawn, sizes, strict=False) if size < MOST_CHARACTERS]
    if sum(example.labelled for example in drawn) >= FEWEST_LABELS:
        return drawn
    sample = [example for path in sorted(SAMPLE.glob("data/*")) for example in read_examples(path, Use.SCORE)]
    return drawn + random.Random(0).sample(sample, len(sample))


def _answers(reader: Reader, examples: Sequence[Example], task: str) -> list[str]:
    answers = reader.stream((example.question, example.context) for example in examples)
    return [own[0].text for own in counting(answers, task, len(examples), "questions")]


def _compare(examples: Sequence[Example], before: Sequence[str], after: Sequence[str]) -> dict[str, Any]:
    rows = [row for row, example in enumerate(examples) if example.labelled]
    old, new = (100 * fmean(grade(own[i], examples[i].references, True).f1 for i in rows) for own in (before, after))
    counts = {"questions": len(examples), "changed": sum(map(str.__ne__, before, after, strict=True))}
    return counts | {"labelled": len(rows), "f1": round(new, 2), "f1_change": round(new - old, 2)}
