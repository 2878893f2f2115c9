"""MRQA's lines, each a passage with its questions."""

from qa.data.formats.records import Object, Record, Records, listed_answers, objects
from qa.errors import UserError


def fits(value: Object) -> bool:
    return "qas" in value or set(value) == {"header"}


def records(paragraph: Object, line: str) -> Records:
    for q, entry in enumerate(objects(paragraph, "qas", line) if "qas" in paragraph else (), 1):
        place = f"{line}, question {q}"
        try:
            # MRQA spans include their end, and their text sometimes differs from the listed one.
            spans = [span for found in entry.get("detected_answers", []) for span in found["char_spans"]]
            answers = [(paragraph["context"][start : end + 1], start) for start, end in spans]
            answers = [(text, start) for text, start in answers if text.strip()]
        except AttributeError, KeyError, TypeError, ValueError:
            raise UserError(f"{place}: 'detected_answers' needs 'char_spans' of [start, end].") from None
        listed = listed_answers(entry.get("answers"), place)
        asked = place, entry.get("qid", entry.get("id")), entry.get("question"), paragraph.get("context")
        yield Record(*asked, answers or listed, references=[text for text, _ in listed] or None)
