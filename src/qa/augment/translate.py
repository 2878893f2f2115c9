"""Send each distinct sentence to a pivot language and back, resumably."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from qa.augment.translator import Translator
from qa.data.example import Example
from qa.errors import UserError
from qa.files import digest, read_json, write_json
from qa.progress import progress
from qa.text.sentences import MARKUP, answer_piece, halve, pieces

PROBE = 32  # Sentences in the first chunk, so that a hopeless pivot fails in seconds.
SPARES = 4  # More round trips of a sentence that holds an answer, in case the answer is lost in the first.
MIN_SHARED_WORDS = 0.2
MAX_UNTRANSLATED = 0.9
log = logging.getLogger(__name__)


def distinct_sentences(examples: Sequence[Example], language: str) -> dict[str, bool]:
    """What needs translating, and whether each holds an answer. A piece with markup or no letters stays as it is."""
    found: dict[str, bool] = defaultdict(bool)
    for example in examples:
        home = answer_piece(example, ranges := pieces(example, language))
        for own in ranges:
            found[example.context[slice(*own)]] |= own == home
    return {text: found[text] for text in sorted(found) if any(map(str.isalpha, text)) and not MARKUP.search(text)}


def round_trips(sentences: Mapping[str, bool], translator: Translator, pivot: str, work: Path) -> dict[str, Any]:
    """Backtranslate every sentence once per repeat, keeping finished chunks in `work`.

    Returns:
        `sentences`; `repeats`, each a list as long as it, with "" where a round trip failed; `spares`, by
        sentence; and counts.
    """
    settings = translator.settings
    for language in (settings.language, pivot):
        if not translator.knows(language):
            raise UserError(f"augment: the translator does not know the language '{language}'.")
    parts = {sentence: _fitting(sentence, translator) for sentence in sentences}
    count, spares = (1, 0) if translator.deterministic else (settings.repeats, SPARES)
    texts, homes = set(chain(*parts.values())), [sentence for sentence in sentences if sentences[sentence]]
    chunks = _chunks(texts, count, translator.chunk)
    chunks += _like_lengths(
        {part for own in homes for part in parts[own]}, range(count, count + spares), translator.chunk
    )
    backs: list[dict[str, str]] = [{} for _ in range(count + spares)]
    tally: Counter[str] = Counter()
    total = sum(len(chunk) * len(wanted) for chunk, wanted in chunks)
    with progress(f"translating through {pivot}", total, "sentences") as bar:
        for number, (chunk, wanted) in enumerate(chunks):
            if not (saved := work / f"{translator.chunk}-{number}.json").exists():
                seed = int(digest([settings.seed, pivot, wanted.start, number])[:7], 16)
                write_json(_there_and_back(chunk, translator, pivot, seed, wanted), saved)
            for repeat, found in zip(wanted, read_json(saved), strict=True):
                backs[repeat] |= zip(chunk, (back for _, back in found), strict=True)
                tally += _tally(chunk, found)
            _check(tally, pivot)
            bar.update(len(chunk) * len(wanted))
    repeats = [[_whole([back[part] for part in own]) for own in parts.values()] for back in backs[:count]]
    spare = {own: [_whole([back[part] for part in parts[own]]) for back in backs[count:]] for own in homes}
    counts: dict[str, Any] = {
        "sentences": len(sentences),
        "sentences_translated_in_parts": sum(len(own) > 1 for own in parts.values()),
        "failed_round_trips_left_as_written": sum(repeat.count("") for repeat in repeats),
        "shared_words": round(tally["shared words"] / max(tally["words"], 1), 3) if texts else None,
        "repeats": count,
    }
    if count < settings.repeats:
        counts["note"] = "This translator gives one answer per sentence, so repeats add nothing."
    log.info("Through %s: %s", pivot, counts)
    return {"sentences": list(sentences), "repeats": repeats, "spares": spare, "counts": counts}


def _fitting(sentence: str, translator: Translator) -> list[str]:
    if len(sentence) < 2 or translator.fits(sentence):
        return [sentence]
    return [part for half in halve(sentence) if half for part in _fitting(half, translator)]


def _whole(parts: list[str]) -> str:
    return " ".join(parts) if all(parts) else ""


def _chunks(texts: set[str], count: int, trips: int) -> list[tuple[list[str], range]]:
    """Sentences, and the repeats to make of them at once. A fair sample comes first."""
    probe = sorted(texts, key=digest)[:PROBE]
    steps = [(set(probe), range(1)), (set(probe), range(1, count)), (texts - set(probe), range(count))]
    return [chunk for own, repeats in steps for chunk in _like_lengths(own, repeats, trips)]


def _like_lengths(texts: set[str], repeats: range, trips: int) -> list[tuple[list[str], range]]:
    """They batch well."""
    ordered, size = sorted(sorted(texts), key=len), -(-trips // max(len(repeats), 1))
    return [(ordered[i : i + size], repeats) for i in range(0, len(ordered), size) if repeats]


def _there_and_back(chunk: list[str], translator: Translator, pivot: str, seed: int, repeats: range) -> list[Any]:
    """For each repeat, each sentence in the pivot language and back. Only the way out varies, after the first."""
    language = translator.settings.language
    there = [translator.translate(chunk, language, pivot, seed)] if 0 in repeats else []
    if count := len(repeats) - len(there):
        there += translator.samples(chunk, language, pivot, seed + 1, count)
    arrived = [text for repeat in there for text in repeat if text]
    back = iter(translator.translate(arrived, pivot, language, seed + count + 1) if arrived else ())
    return [[[text, next(back) if text else ""] for text in repeat] for repeat in there]


def _tally(chunk: list[str], trips: list[list[str]]) -> Counter[str]:
    tally = Counter(trips=len(chunk))
    for source, (there, back) in zip(chunk, trips, strict=True):
        before, after = (set(re.findall(r"\w+", text.lower())) for text in (source, back))
        tally["words"] += len(before) + len(after)
        tally["shared words"] += 2 * len(before & after)
        tally["untranslated"] += source == there
    return tally


def _check(tally: Counter[str], pivot: str) -> None:
    """Refuse a pivot that the model cannot do."""
    if (shared := tally["shared words"]) < MIN_SHARED_WORDS * (total := tally["words"]):
        raise UserError(
            f"augment.pivots: round trips through '{pivot}' share only {shared / total:.0%} of their words with "
            "their sources. The model cannot do this language: drop the pivot, or choose another model."
        )
    if tally["untranslated"] > MAX_UNTRANSLATED * tally["trips"]:
        raise UserError(f"augment.pivots: the translator returns its input unchanged for '{pivot}'.")
