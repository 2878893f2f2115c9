"""Send each distinct sentence to a pivot language and back, resumably."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qa.augment.translator import Translator
from qa.data.example import Example
from qa.errors import UserError
from qa.files import digest, read_json, write_json
from qa.progress import progress
from qa.text.sentences import halve, pieces

PROBE = 32  # Sentences in the first chunk, so that a hopeless pivot fails in seconds.
MIN_SHARED_WORDS = 0.2
MAX_UNTRANSLATED = 0.9
log = logging.getLogger(__name__)


def distinct_sentences(examples: Sequence[Example], language: str) -> list[str]:
    """What needs translating; a piece with no letters stays as it is."""
    texts = {e.context[start:end] for e in examples for start, end in pieces(e, language)}
    return sorted(text for text in texts if any(character.isalpha() for character in text))


def round_trips(sentences: Sequence[str], translator: Translator, pivot: str, work: Path) -> dict[str, Any]:
    """Backtranslate every sentence once per repeat, keeping finished chunks in `work`.

    Returns:
        `sentences`; `repeats`, each a list as long as it, with "" where a round trip failed; and counts.
    """
    settings = translator.settings
    for language in (settings.language, pivot):
        if not translator.knows(language):
            raise UserError(f"augment: the translator does not know the language '{language}'.")
    parts = [_fitting(sentence, translator) for sentence in sentences]
    count = 1 if translator.deterministic else settings.repeats
    texts = {part for own in parts for part in own}
    backs: list[dict[str, str]] = [{} for _ in range(count)]
    tally: Counter[str] = Counter()
    with progress(f"translating through {pivot}", count * len(texts), "sentences") as bar:
        for number, (chunk, wanted) in enumerate(_chunks(texts, count, translator.chunk)):
            if not (saved := work / f"{translator.chunk}-{number}.json").exists():
                seed = int(digest([settings.seed, pivot, wanted.start, number])[:7], 16)
                write_json(_there_and_back(chunk, translator, pivot, seed, len(wanted)), saved)
            for repeat, found in zip(wanted, read_json(saved), strict=True):
                backs[repeat] |= zip(chunk, (back for _, back in found), strict=True)
                tally += _tally(chunk, found)
            _check(tally, pivot)
            bar.update(len(chunk) * len(wanted))
    repeats = [[_whole([back[part] for part in own]) for own in parts] for back in backs]
    counts: dict[str, Any] = {
        "sentences": len(sentences),
        "sentences_translated_in_parts": sum(len(own) > 1 for own in parts),
        "failed_round_trips_left_as_written": sum(repeat.count("") for repeat in repeats),
        "shared_words": round(tally["shared words"] / max(tally["words"], 1), 3) if texts else None,
        "repeats": count,
    }
    if count < settings.repeats:
        counts["note"] = "This translator gives one answer per sentence, so repeats add nothing."
    log.info("Through %s: %s", pivot, counts)
    return {"sentences": list(sentences), "repeats": repeats, "counts": counts}


def _fitting(sentence: str, translator: Translator) -> list[str]:
    if len(sentence) < 2 or translator.fits(sentence):
        return [sentence]
    return [part for half in halve(sentence) if half for part in _fitting(half, translator)]


def _whole(parts: list[str]) -> str:
    return " ".join(parts) if all(parts) else ""


def _chunks(texts: set[str], count: int, trips: int) -> list[tuple[list[str], range]]:
    """Sentences, and the repeats to make of them at once: a fair sample first, then like lengths, which batch well."""
    shuffled, size = sorted(texts, key=digest), -(-trips // count)
    probe, rest = shuffled[:PROBE], sorted(shuffled[PROBE:], key=len)
    chunks = [(probe, range(1)), (probe, range(1, count))]
    chunks += [(rest[i : i + size], range(count)) for i in range(0, len(rest), size)]
    return [(chunk, repeats) for chunk, repeats in chunks if chunk and repeats]


def _there_and_back(chunk: list[str], translator: Translator, pivot: str, seed: int, count: int) -> list[Any]:
    """For each of `count` repeats, each sentence in the pivot language and back."""
    language = translator.settings.language
    there = translator.samples(chunk, language, pivot, seed, count)
    arrived = [text for repeat in there for text in repeat if text]
    back = iter(translator.translate(arrived, pivot, language, seed + count) if arrived else ())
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
