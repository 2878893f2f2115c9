"""What annotation tools export."""

import csv
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from qa.data.example import Span
from qa.data.read import Use, read_examples, read_file

TEXT = "The bus leaves at six.\nIt is red."
# For each question: what each annotator marked.
MARKED = {"When?": [[(18, 21)], [(15, 21)]], "Dogs?": [[]]}
EXPECTED = [("When?", (Span("six", 18), Span("at six", 15)), True), ("Dogs?", (), True)]
GUESS = [{"start": 0, "end": 3, "label": "answer"}]


def spans(marks, text=False):
    own = [{"start": start, "end": end, "label": "answer"} for start, end in marks]
    return [mark | {"text": TEXT[mark["start"] : mark["end"]]} for mark in own] if text else own


def studio(identifier, question, people, **more):
    done = [{"result": [{"from_name": "label", "value": own} for own in spans(m, True)]} | more for m in people]
    guess = [{"result": [{"value": GUESS[0]}]}]
    return {"id": identifier, "data": {"text": TEXT, "question": question}, "annotations": done, "predictions": guess}


def studio_row(identifier, question, marks):
    row = {"id": identifier, "text": TEXT, "question": question, "annotator": 1, "lead_time": 1.5}
    return row | {"annotation_id": None if marks is None else 9} | ({"label": spans(marks, True)} if marks else {})


def argilla(question, people, status="completed"):
    responses = {"answer": [{"value": spans(marks), "user_id": user} for user, marks in enumerate(people)]}
    fields = {"question": question, "context": TEXT}
    return {"fields": fields, "responses": responses, "suggestions": {"answer": {"value": GUESS}}, "status": status}


def argilla_row(question, people, status="submitted"):
    return {
        "question": question,
        "context": TEXT,
        "answer.suggestion": GUESS,
        "answer.responses": [spans(marks) for marks in people],
        "answer.responses.status": [status] * len(people),
    }


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def table(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, list) else v for k, v in row.items()} for row in rows)
    return text.getvalue().encode()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), content := io.BytesIO())
    return content.getvalue()


def doccano_zip():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for user, name in enumerate(("ann.jsonl", "bo.jsonl")):
            rows = [
                {"id": q, "text": TEXT, "question": q, "label": [[*m, "ANSWER"] for m in [*people, []][user]]}
                for q, people in MARKED.items()
            ]
            archive.writestr(name, lines(rows))
    return content.getvalue()


STUDIO = [studio(q, q, people) for q, people in MARKED.items()]
STUDIO_ROWS = [studio_row(q, q, marks) for q, people in MARKED.items() for marks in people] + [studio_row(3, "x", None)]
ARGILLA_ROWS = [argilla_row(*own) for own in MARKED.items()]
ARGILLA_ROWS += [argilla_row("x", [[]], "discarded"), argilla_row("y", [[(0, 3)]], "draft"), argilla_row("z", [])]
EXPORTS = {
    "label studio": (lines([[*STUDIO, studio(3, "x", [[]], was_cancelled=True), studio(4, "y", [])]]), 2),
    "label studio, min": (lines([STUDIO_ROWS]), 1),
    "label studio, csv": (table(STUDIO_ROWS), 1),
    "argilla": (lines([[*(argilla(*own) for own in MARKED.items()), argilla("x", [[]], "pending")]]), 1),
    "argilla, flat": (lines(ARGILLA_ROWS), 3),
    "argilla, csv": (table(ARGILLA_ROWS), 3),
    "argilla, parquet": (parquet(ARGILLA_ROWS), 3),
    "doccano, zip": (doccano_zip(), 0),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "export").write_bytes(content)
        return read_file(tmp_path / "export")

    return read


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_labels_and_counts_the_rest(read, name):
    content, left_out = EXPORTS[name]
    reading = read(content)
    assert [(e.question, e.answers, e.labelled) for e in reading.require(Use.TRAIN)] == EXPECTED
    assert sum(count for note, count in reading.notes.items() if "left out" in note) == left_out


@pytest.mark.parametrize(
    "row",
    [
        {"text": TEXT, "label": [[18, 21, "When?"]]},
        {"data": TEXT, "question": "When?", "label": [[18, 21, "ANSWER"], [0, 7, "EVIDENCE"]]},
        {"text": TEXT, "question": "When?", "entities": [{"label": "A", "start_offset": 18, "end_offset": 21}]},
        {
            "text": TEXT,
            "meta": {"question": "When?"},
            "annotations": [{"label": 7, "start_offset": 18, "end_offset": 21}],
        },
        {
            "data": {"text": TEXT, "question": "When?"},
            "completions": [{"result": [{"from_name": "answer", "value": {"text": ["six"]}}]}],
        },
        {
            "fields": {"text": TEXT, "question": "When?"},
            "responses": [{"values": {"answer": {"value": "six"}}, "status": "submitted"}],
        },
    ],
)
def test_other_layouts(read, row):
    assert [(e.question, e.answers) for e in read(lines([row])).require(Use.TRAIN)] == [("When?", (Span("six", 18),))]


def test_offsets_alone_may_count_an_emoji_twice(read):
    rows = [{"text": "😀 At six now", "question": q, "label": [[s, s + 3, "A"]]} for q, s in (("q", 5), ("r", 6))]
    assert [example.answers for example in read(lines(rows)).examples] == [(Span("six", 5),)] * 2


def test_a_span_outside_its_text_is_a_problem(read):
    (problem,) = read(lines([{"text": TEXT, "question": "q", "label": [[30, 90, "A"]]}])).problems
    assert (problem.place, "from 30 to 90" in problem.cause) == ("line 1", True)


def test_annotators_who_disagree_are_counted(read):
    reading = read(lines([studio(1, "When?", [[], [(18, 21)]])]))
    assert reading.require(Use.TRAIN)[0].references == ("six",)
    assert [count for note, count in reading.notes.items() if "one annotator" in note] == [1]


def test_suggestions_alone_are_unlabelled_questions(read):
    (example,) = read(lines([argilla("When?", [], "pending")])).require(Use.SCORE)
    assert (example.answers, example.labelled) == ((), False)


def test_what_is_left_out_is_said(read, caplog):
    read_examples(read(EXPORTS["label studio"][0]).path, Use.SCORE)
    assert "1 questions that were skipped or discarded (left out)" in caplog.text
