"""doccano's sequence labelling, with or without relations."""

from qa.data.formats.annotations import annotated, marks_in, task
from qa.data.formats.records import Object, Records
from qa.data.values import unpack

_SPANS = ("label", "labels", "entities", "annotations")


def fits(row: Object) -> bool:
    if "context" in row or ("comments" not in row and ("answer" in row or "answers" in row)):
        return False
    return any((value := unpack(row.get(name))) == [] or marks_in(value) for name in _SPANS)


def records(row: Object, place: str) -> Records:
    meta: Object = next((row[name] for name in ("meta", "metadata") if isinstance(row.get(name), dict)), {})
    spans = {name: row[name] for name in _SPANS if name in row}
    # In a zip, each annotator's file lists every text, also those that only others worked on.
    yield from annotated(task({**meta, **row}, row.get("id"), place), spans, finished=False)
