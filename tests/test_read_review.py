"""Sheets that name documents, and those that a person has reviewed."""

import json

import pytest
from test_read_answers import save

from qa.data.example import Span
from qa.data.read import Use, read_examples, read_file, referenced_documents
from qa.errors import UserError

LEASE = "Rent is 950.\r\nThe fee is 50.\r\nHeat costs 50 or 95. Keep it above -5 degrees."
COLUMNS = ("document", "question", "answer", "confidence", "page", "sentence", "start", "reviewed", "correction")


@pytest.fixture
def lease(tmp_path):
    (tmp_path / "docs").mkdir()
    (path := tmp_path / "docs/lease.txt").write_bytes(LEASE.encode())
    return path


def row(question, answer, start, reviewed="", correction="", document="docs/lease.txt"):
    return document, question, answer, 0.5, "", "A sentence.", start, reviewed, correction


@pytest.mark.parametrize("name", ["q.csv", "q.xlsx"])
def test_a_reviewed_sheet_is_training_data(tmp_path, lease, name):
    (tmp_path / "other.txt").write_text("Never opened.")
    minus = "'-5 degrees" if name == "q.csv" else "-5 degrees"
    rows = [
        (row("confirmed", "50", 41, "Yes"), Span("50", 41)),
        (row("corrected", "95", 47, "no", "50"), Span("50", 41)),
        (row("overwritten", "95", 8, True), Span("95", 47)),
        (row("filled in", "", "", "", "rent"), Span("Rent", 0)),
        (row("formula", minus, 65, "x"), Span("-5 degrees", 65)),
        (row("two lines", "950.\r\nThe fee", 8, "ok"), Span("950.\r\nThe fee", 8)),
        (row("blank", "", "", "ok"), None),
        *((row(f"null {word}", "950", 8, "", word), None) for word in ("None", "no answer", "-", "'-")),
    ]
    others = [row("wrong", "950", 8, "wrong"), row("new", "950", 8), row("new", "", "", document="other.txt")]
    reading = read_file(path := save(tmp_path / name, COLUMNS, *(cells for cells, _ in rows), *others))
    examples = reading.require(Use.TRAIN)
    assert [(e.question, e.answers) for e in examples] == [(cells[1], (s,) if s else ()) for cells, s in rows]
    assert {(e.context, e.labelled, e.title) for e in examples} == {(LEASE, True, "docs/lease.txt")}
    assert {note: count for note, count in reading.notes.items() if "left out" in note} == {
        "rows marked wrong, with no correction (left out)": 1,
        "rows not reviewed (left out)": 2,
    }
    assert reading.documents == referenced_documents(path) == [lease]


def test_a_correction_stays_beside_the_answer_that_it_corrects(tmp_path, lease):
    lease.write_text("Ten days, or 9. " + "And so on. " * 50 + "Room ten.")
    (example,) = read_examples(save(tmp_path / "q.csv", COLUMNS, row("q", "9", 13, "", "ten")), Use.TRAIN)
    assert example.answers == (Span("Ten", 0),)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (row("q", "950", 8), "none is a label yet"),
        (row("q", "950", 8, "maybe"), "row 2: reviewed is 'maybe'"),
        (row("q", "950", 8, "", "a thousand"), "row 2: the answer 'a thousand' is not in the passage"),
        (row("q", "950", 8, "x", document="gone.pdf"), "row 2: the document 'gone.pdf' is not a file"),
    ],
)
def test_faults_of_a_review(tmp_path, lease, cells, message):
    with pytest.raises(UserError, match=message):
        read_examples(save(tmp_path / "q.csv", COLUMNS, cells), Use.TRAIN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_document_stands_for_a_context(tmp_path, lease, encoding):
    (scan := tmp_path / "scan.pdf").write_text("junk")
    rows = [
        ("docs\\lease.txt", "", "q", "950"),
        ("", "", "r", "fee"),
        ("x.pdf", "A b.", "s", "b"),
        (scan, "", "t", "b"),
    ]
    path = save(tmp_path / "q.csv", ("Document", "context", "question", "answer"), *rows, encoding=encoding)
    reading = read_file(path)
    assert [example.context for example in reading.examples] == [LEASE, LEASE, "A b."]
    assert [(p.place, "scan.pdf: the PDF is damaged" in p.cause) for p in reading.problems] == [("row 5", True)]
    assert (reading.documents, referenced_documents(path)) == ([lease], [lease, scan])


def test_a_sheet_cannot_name_just_any_file(tmp_path, lease):
    (tmp_path / "key").write_text("secret")
    path = save(lease.with_name("q.csv"), ("question", "document"), ("q", "../key"))
    assert "outside the sheet's folder" in read_file(path).problems[0].cause
    assert referenced_documents(path) == []


def test_only_sheets_name_documents(tmp_path, lease):
    (path := tmp_path / "q.json").write_text(json.dumps({"question": "q", "document": "docs/lease.txt"}))
    assert "Only a CSV, TSV or xlsx" in read_file(path).problems[0].cause
    assert referenced_documents(path) == referenced_documents(tmp_path / "missing.csv") == []


def test_a_context_that_is_only_a_file_name_is_a_problem(tmp_path):
    rows = [("q", "lease.pdf", "950"), ("q", "Lease of May.DOCX", "950"), ("q", "Open notes.txt", "notes.txt")]
    problems = read_file(save(tmp_path / "q.csv", ("question", "context", "answer"), *rows)).problems
    assert [(p.place, "name the column 'document'" in p.cause) for p in problems] == [("row 2", True), ("row 3", True)]
