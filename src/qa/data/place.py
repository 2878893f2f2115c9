"""Find an answer in its passage."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from qa.data.example import Span
from qa.data.matching import Place, alike, alone, exact, in_number, is_whole
from qa.errors import UserError, quote

NEAR = 10  # Characters by which an offset may be out.
BESIDE = 300  # Characters within which a correction is taken to be in the sentence that was under review.
LONG_ANSWER = 4  # Words that leave no doubt of the place, even if the first or last lost a letter in copying.
FOUND = "answers whose missing offset was found"
SEVERAL = "answers with no offset that occur several times (the first is used)"
MOVED = "answers whose offset was a little out, and was moved to the nearest match"
RECASED = "answers that differ from their passage in letter case or spacing"
RESPELLED = "answers that differ from their passage in punctuation, Unicode form or the format of a cell"
CUT = "long answers that start or end inside a word"


def find(answer: str, context: str, notes: Counter[str], others: Sequence[str] = (), near: int | None = None) -> Span:
    """Take the first occurrence in whole words, or the one that is nearest to `near`."""
    if near is not None and context.startswith(answer, near) and is_whole(context, near, near + len(answer)):
        return Span(answer, near)
    places = _occurrences(answer, context, others)
    if not places and len(answer.split()) >= LONG_ANSWER:
        places = [(s, e) for s, e in exact(answer, context) if not any(in_number(context, at) for at in (s, e))]
        notes[CUT] += bool(places)
    if not places:
        inside = " It occurs only inside a longer word or number." if answer in context else ""
        raise UserError(f"the answer {quote(answer)} is not in the passage.{inside} Copy it from there exactly.")
    if near is not None:
        beside = _within(BESIDE, places, near) or _within(BESIDE, _whole(alike(answer, context), context), near)
        return _span(answer, context, beside or _nearest(places, near), notes)
    places = [place for place in places if alone(context, *place)] or places
    notes[FOUND] += 1
    notes[SEVERAL] += len(places) > 1
    return _span(answer, context, places[0], notes)


def confirm(text: str, given: int, context: str, notes: Counter[str], written: str, others: Sequence[str] = ()) -> Span:
    """Check an offset against its answer. `written` is the context before its line ends were unified."""
    answer = text.strip()
    stated = given + len(text) - len(text.lstrip())
    if context.startswith(answer, stated):
        return Span(answer, stated)
    # It may count from before or after the spaces that pad either cell.
    unified = stated - (written.count("\r\n", 0, given) if len(written) != len(context) else 0)
    starts = [stated, given, unified, given + len(context) - len(context.lstrip())]
    place = next(((s, s + len(answer)) for s in starts if _same(context[s : s + len(answer)], answer)), None)
    if not place or (place[0] not in (stated, unified) and not is_whole(context, *place)):
        spelled = [place for own in (answer, *others) for place in _whole(alike(own, context), context)]
        place = _recounted(sorted(spelled), stated, context) or _within(NEAR, spelled, unified) or place
    if not place:
        places = _occurrences(answer, context, others) or list(exact(answer, context))
        if not (place := _within(NEAR, places, unified)):
            where = (
                f"at {_nearest(places, given)[0]}, counting characters from 0" if places else "nowhere in the passage"
            )
            pointed = quote(context[given : given + len(answer)])
            raise UserError(
                f"answer_start {given} points to {pointed}, not to the answer {quote(answer)}. It is {where}."
            )
    notes[MOVED] += place[0] not in (stated, unified)
    return _span(answer, context, place, notes)


def between(context: str, start: int, end: int) -> tuple[str, int]:
    """The text at offsets that come without it. A browser counts an emoji twice, which shows in the words it cuts."""
    places = [(start, end)] if end <= len(context) else []
    if end <= len(context.encode("utf-16-le")) // 2:
        places.append((_in_units(context, start, "utf-16-le", 2), _in_units(context, end, "utf-16-le", 2)))
    places = [(s, e) for s, e in places if context[s:e].strip()]
    if not places:
        raise UserError(f"the span from {start} to {end} marks no text in a passage of {len(context):,} characters.")
    start, end = next(((s, e) for s, e in places if is_whole(context, s, e) and not context[s].isspace()), places[0])
    return context[start:end], start


def differs_only_in_case(one: str, other: str) -> bool:
    """Or in spacing. Scoring is blind to both."""
    return one.lower().split() == other.lower().split()


def _span(answer: str, context: str, place: Place, notes: Counter[str]) -> Span:
    if (text := context[place[0] : place[1]]) != answer:
        notes[RECASED if differs_only_in_case(text, answer) else RESPELLED] += 1
    return Span(text, place[0])


def _occurrences(answer: str, context: str, others: Sequence[str]) -> list[Place]:
    """Those in whole words, of the closest spelling that has any."""
    if places := _whole(exact(answer, context), context) or _whole(alike(answer, context), context):
        return places
    places = sorted({place for other in others for place in _whole(alike(other, context), context)})
    # "1 March 2024" is also a part of "Friday, 1 March 2024".
    found = {context[s:e] for s, e in places}
    texts = {text for text in found if not any(part != text and part in text for part in found)}
    places = [(s, e) for s, e in places if context[s:e] in texts]
    if len(texts) > 1:
        choices = " or ".join(map(quote, sorted(texts)))
        raise UserError(f"the answer {quote(answer)} could be {choices}. Format the cell as text, and type it again.")
    bare = answer.rstrip(".,;:!?。").strip("\"'“”‘’«» ").rstrip(".,;:!?。")
    return places or (_whole(alike(bare, context), context) if bare != answer else [])


def _whole(places: Iterator[Place], context: str) -> list[Place]:
    return [place for place in places if is_whole(context, *place)]


def _same(one: str, other: str) -> bool:
    return one.lower().replace("\u00a0", " ") == other.lower().replace("\u00a0", " ")


def _recounted(places: Sequence[Place], offset: int, context: str) -> Place | None:
    """The place that an offset means if it counts UTF-16 units or bytes, or CRLF as one character, or LF as two."""
    recounts = [_in_units(context, offset, "utf-16-le", 2), _in_units(context, offset, "utf-8", 1)]
    starts = [start for start, _ in places]
    for count in (lambda at: at - context.count("\r\n", 0, at), lambda at: at + context.count("\n", 0, at)):
        recounts += [at for at in starts[bisect_left(starts, offset, key=count) :][:1] if count(at) == offset]
    return next((place for place in places if place[0] in recounts), None)


def _in_units(context: str, offset: int, encoding: str, width: int) -> int:
    return len(context[:offset].encode(encoding)[: offset * width].decode(encoding, "ignore"))


def _within(reach: int, places: Sequence[Place], offset: int) -> Place | None:
    return place if places and abs((place := _nearest(places, offset))[0] - offset) <= reach else None


def _nearest(places: Sequence[Place], offset: int) -> Place:
    return min(places, key=lambda place: abs(place[0] - offset))
