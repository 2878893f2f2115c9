"""Argilla, nested or flattened. Its `suggestions` are a model's, and are never read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from qa.data.formats.annotations import SKIPPED, UNANSWERED, annotated, task
from qa.data.formats.records import Object, Records, objects
from qa.data.values import filled, unpack
from qa.errors import UserError

type Response = tuple[Any, Any, str, Any]  # Who gave it, its status, the name of Argilla's question, and the value.


def fits(row: Object) -> bool:
    if isinstance(row.get("fields"), dict):
        return "question" not in row
    return "_server_id" in row or any(name.endswith((".responses", ".suggestion")) for name in row)


def records(row: Object, place: str) -> Records:
    nested = isinstance(row.get("fields"), dict)
    metadata = row["metadata"] if isinstance(row.get("metadata"), dict) else {}
    asked = task(metadata | row["fields"] if nested else row, row.get("id"), place)
    people: dict[str, dict[str, Any]] = defaultdict(dict)
    discarded = row.get("status") == "discarded"
    for user, status, name, value in _nested(row, place) if nested else _flattened(row, place):
        # The nested export has no status for a response, and drafts are among those of a pending record.
        if (status or row.get("status") or "submitted") in ("submitted", "completed") and value is not None:
            people[str(user)][name] = value
        discarded |= status == "discarded"
    if not people:
        yield asked._replace(left_out=SKIPPED if discarded else UNANSWERED)
    for given in people.values():
        yield from annotated(asked, given)


def _nested(row: Object, place: str) -> Iterator[Response]:
    if isinstance(responses := row.get("responses") or {}, dict):
        for name in responses:
            for response in objects(responses, name, place):
                yield response.get("user_id"), response.get("status"), name, response.get("value")
        return
    # As the server sends them, and Argilla 1 saved them.
    for user, response in enumerate(objects(row, "responses", place)):
        values = response["values"] if isinstance(response.get("values"), dict) else {}
        for name, value in (values or {"": None}).items():
            yield user, response.get("status"), name, value.get("value") if isinstance(value, dict) else value


def _flattened(row: Object, place: str) -> Iterator[Response]:
    for column in row:
        if column.endswith(".responses") and filled(values := unpack(row[column])):
            if not isinstance(values, list):
                raise UserError(f"{place}: '{column}' is not a list. Export the records as JSON.")
            users = unpack(row.get(f"{column}.users")) or list(range(len(values)))
            statuses = unpack(row.get(f"{column}.status")) or [None] * len(values)
            if not all(isinstance(own, list) and len(own) == len(values) for own in (users, statuses)):
                raise UserError(f"{place}: '{column}' needs a user and a status for each response. Export it as JSON.")
            for user, status, value in zip(users, statuses, values, strict=True):
                yield user, status, column.removesuffix(".responses"), value
