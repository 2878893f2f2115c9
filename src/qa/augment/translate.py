"""Send each distinct sentence to a pivot language and back, resumably."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qa.augment.sentences import halve, pieces
from qa.augment.translator import Translator
from qa.data.example import Example
from qa.errors import UserError
from qa.files import digest, read_json, write_json
from qa.progress import progress

CHUNK = 384  # Sentences between two saves.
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
    chunks = _chunks(sorted({part for own in parts for part in own}))
    count = 1 if translator.deterministic else settings.repeats
    repeats = []
    with progress(f"translating through {pivot}", count * sum(map(len, chunks)), "sentences") as bar:
        for repeat in range(count):
            trips: dict[str, list[str]] = {}
            for number, chunk in enumerate(chunks):
                if not (saved := work / f"{repeat}.{number}.json").exists():
                    seed = int(digest([settings.seed, pivot, repeat, number])[:7], 16)
                    write_json(_there_and_back(chunk, translator, pivot, seed), saved)
                trips |= zip(chunk, read_json(saved), strict=True)
                shared = _check(trips, pivot)
                bar.update(len(chunk))
            backs = [[trips[part][1] for part in own] for own in parts]
            repeats.append([" ".join(own) if all(own) else "" for own in backs])
    counts: dict[str, Any] = {
        "sentences": len(sentences),
        "sentences_translated_in_parts": sum(len(own) > 1 for own in parts),
        "failed_round_trips_left_as_written": sum(texts.count("") for texts in repeats),
        "shared_words": round(shared, 3) if chunks else None,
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


def _chunks(texts: list[str]) -> list[list[str]]:
    """A fair sample first, then chunks of like length, which batch well."""
    texts = sorted(texts, key=digest)
    probe, rest = texts[:PROBE], sorted(texts[PROBE:], key=len)
    return [chunk for chunk in (probe, *(rest[i : i + CHUNK] for i in range(0, len(rest), CHUNK))) if chunk]


def _there_and_back(chunk: list[str], translator: Translator, pivot: str, seed: int) -> list[list[str]]:
    language = translator.settings.language
    there = translator.translate(chunk, language, pivot, seed)
    arrived = [text for text in there if text]
    back = iter(translator.translate(arrived, pivot, language, seed + 1) if arrived else ())
    return [[text, next(back) if text else ""] for text in there]


def _check(trips: dict[str, list[str]], pivot: str) -> float:
    """Refuse a pivot that the model cannot do; return the share of words that come back."""
    shared = total = 0
    for source, (_, back) in trips.items():
        before, after = (set(re.findall(r"\w+", text.lower())) for text in (source, back))
        shared, total = shared + 2 * len(before & after), total + len(before) + len(after)
    if shared < MIN_SHARED_WORDS * total:
        raise UserError(
            f"augment.pivots: round trips through '{pivot}' share only {shared / total:.0%} of their words with "
            "their sources. The model cannot do this language: drop the pivot, or choose another model."
        )
    if sum(source == there for source, (there, _) in trips.items()) > MAX_UNTRANSLATED * len(trips):
        raise UserError(f"augment.pivots: the translator returns its input unchanged for '{pivot}'.")
    return shared / max(total, 1)
