"""Where an answer is placed, and what a cell means."""

import csv
import datetime
import json
import time
import unicodedata

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa.data import place
from qa.data.example import Span
from qa.data.read import Use, read_examples, read_file
from qa.errors import UserError

HEADER = ("question", "context", "answer")
DAY = datetime.datetime(2024, 3, 1)


def save(path, *rows, encoding="utf-8"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".txt" else ",").writerows(rows)
    return path


def marked(text):
    """A context, and the span that is «marked» in it."""
    before, rest = text.split("«")
    answer, after = rest.split("»")
    return before + answer + after, Span(answer, len(before))


def with_offset(tmp_path, context, answer, start):
    (path := tmp_path / "q.json").write_text(
        json.dumps({"question": "q", "context": context, "answer": answer, "answer_start": start})
    )
    return read_file(path)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("ten", "«Ten» tenants"),
        ("US", "Trust us, say «US» firms"),
        ("500", "Pay 1,500 or «500»."),
        ("5", "Up 2.5 or 5.1 at 5:30 in «5» days"),
        ("the tenant's duty", "It is «the tenant’s duty»."),
        ('"Blue Sky"', "Called «“Blue Sky”»."),
        ('"Blue Sky"', "Called «Blue Sky»."),
        ("9 - 5", "Open «9–5» daily"),
        ("5%", "Up «5 %»"),
        ("950 euros.", "Rent is «950 euros», due"),
        ("café", unicodedata.normalize("NFD", "A café2, a «café».")),
        ("cafe", unicodedata.normalize("NFD", "A café, a «cafe».")),
        ("STRASSE", "ﬁne «Straße»"),
        ("first floor", "The «ﬁrst\nﬂoor»"),
        ("北京", "他住在«北京»市"),
        ("308", "丢了«308»分"),
        ("서울", "«서울»에서"),
        ("[1, 2]", "See 1 and 2 in «[1, 2]»"),
        ("ssist the care providers", "To a«ssist the care providers»"),
    ],
)
def test_an_answer_takes_the_spelling_of_its_passage(tmp_path, answer, text):
    context, span = marked(text)
    (example,) = read_examples(save(tmp_path / "q.csv", HEADER, ("q", context, answer)), Use.TRAIN)
    assert example.answers == (span,)
    assert example.references[0].lower().split() == span.text.lower().split()


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        ("5", "950"),
        ("art", "start"),
        ("5 days", "15 days"),
        ("1", "½"),
        ("5 days of paid leave", "2.5 days of paid leave"),
    ],
)
def test_part_of_a_word_or_number_is_no_answer(tmp_path, answer, context):
    with pytest.raises(UserError, match=r"row 2: the answer .* is not in the passage"):
        read_examples(save(tmp_path / "q.csv", HEADER, ("q", context, answer)), Use.TRAIN)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("bay or «bay» or bay", 5),
        ("a\r\n" * 40 + "«bay»", 80),
        ("a\n" * 40 + "«bay»", 120),
        ("🥾" * 20 + " «bay» and then a second bay", 41),
        ("é" * 30 + " «bay»", 61),
    ],
    ids=["near", "crlf as one", "lf as two", "utf-16", "bytes"],
)
def test_an_offset_that_was_counted_otherwise_is_moved(tmp_path, text, start):
    context, span = marked(text)
    reading = with_offset(tmp_path, context, "bay", start)
    assert (reading.require(Use.TRAIN)[0].answers, reading.notes[place.MOVED]) == ((span,), 1)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text("ab é😀’\n,1ß\u0301ﬁ", min_size=1, max_size=20), st.data())
def test_a_span_is_always_the_text_at_its_offset(tmp_path_factory, context, data):
    start = data.draw(st.integers(0, len(context) - 1))
    answer = context[start : data.draw(st.integers(start + 1, len(context)))].upper()
    offset = data.draw(st.none() | st.integers(0, 30))
    for example in with_offset(tmp_path_factory.getbasetemp(), context, answer, offset).examples:
        assert all(s.start < 0 or (s.text and context[s.start : s.end] == s.text) for s in example.answers)


CELLS = [
    (1, "0%", "Within 1 month, «100%»"),
    (0.125, "0.0%", "Es sind «12,5 %»"),
    (50, '"$"#,##0_);[Red]\\("$"#,##0\\)', "Room 50 costs «$50»."),
    (1900.5, "#,##0.00\\ [$€-407]", "Miete «1.900,50 €»"),
    (1900, "#,##0", "In 1900 it was «1,900»"),
    (1900, "#,##0", "In «1900»"),
    (2.5, "0.00", "2.5 or «2.50»"),
    (0.1 + 0.2, "General", "«0.3»"),
    (123456789012, "General", "«123456789012»"),
    (1.5, "# ?/?", "«1 1/2» cups"),
    (DAY, "d mmmm yyyy", "On «1 March 2024»."),
    (DAY, "dd.mm.yyyy", "Am «01.03.2024»."),
    (DAY, "d-mmm-yy", "On Friday, «March 1, 2024»."),
    (DAY, "mm-dd-yy", "On «3/1/2024»."),
    (datetime.time(21, 30), "h:mm AM/PM", "At «9:30 pm»"),
    (datetime.timedelta(hours=36), "[h]:mm", "«36:00» in all"),
]


def formatted(path, cells):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    for value, code, context in cells:
        book.active.append(["q", context, value])
        book.active.cell(book.active.max_row, 3).number_format = code
    book.save(path)
    return read_file(path)


def test_a_cell_means_the_text_that_it_shows(tmp_path):
    reading = formatted(tmp_path / "q.xlsx", [(value, code, marked(text)[0]) for value, code, text in CELLS])
    assert [example.answers[0] for example in reading.examples] == [marked(text)[1] for *_, text in CELLS]


def test_a_cell_is_not_the_number_behind_it(tmp_path):
    cells = [(1, "0%", "1 month"), (50, '"$"0', "Room 50"), (DAY, "mm-dd-yy", "3/1/2024 or 1/3/2024")]
    causes = [problem.cause for problem in formatted(tmp_path / "q.xlsx", cells).problems]
    assert [cause.split(".")[0] for cause in causes] == [
        "the answer '100%' is not in the passage",
        "the answer '$50' is not in the passage",
        "the answer '03-01-24' could be '1/3/2024' or '3/1/2024'",
    ]


def test_an_empty_template_and_a_far_cell_change_nothing(tmp_path):
    book = openpyxl.load_workbook(path := save(tmp_path / "q.xlsx", HEADER, ("q", "a b", "b")))
    book.create_sheet("Template", 0).append(HEADER)
    book["Sheet"]["Z1048576"].number_format = "@"
    book.save(path)
    assert [example.answers for example in read_examples(path, Use.TRAIN)] == [(Span("b", 2),)]


@pytest.mark.parametrize("name", ["q.csv", "q.xlsx"])
def test_a_context_is_written_once_above_its_questions(tmp_path, name):
    reading = read_file(save(tmp_path / name, HEADER, ("q", "a b", "a"), ("r", "", "b"), ("s", "c", "c")))
    assert [example.context for example in reading.require(Use.TRAIN)] == ["a b", "a b", "c"]
    assert reading.notes["rows with a blank context, which took the one above"] == 1


@pytest.mark.parametrize(("name", "encoding"), [("q.csv", "cp1252"), ("q.txt", "UTF-16"), ("q.csv", "UTF-8")])
def test_check_names_the_encoding(qa, tmp_path, name, encoding):
    path = save(tmp_path / name, HEADER, ("q", "Zoë’s €5", "€5"), encoding=encoding)
    assert read_examples(path, Use.TRAIN)[0].context == "Zoë’s €5"
    assert f"encoding: {encoding}\n" in qa("check", path)[1]


@pytest.mark.parametrize(
    "columns",
    [
        {"Correct answer": "dryer"},
        {"Ground truth": "dryer"},
        {"Answer 1": "dryer", "Answer 2": ""},
        {"text": "dryer", "answer_start": 4},
        {"answer_start": 4, "answer_end": 9},
        {"answers.text": "['dryer']", "answers.answer_start": "[4]"},
        {"answer": '[{"start": 4, "end": 9, "text": "dryer", "labels": ["Answer"]}]'},
    ],
    ids=str,
)
def test_other_columns_of_answers(tmp_path, columns):
    path = save(tmp_path / "q.csv", (*HEADER[:2], *columns), ("q", "The dryer.", *columns.values()))
    assert read_examples(path, Use.TRAIN)[0][3:5] == ((Span("dryer", 4),), ("dryer",))


@pytest.mark.parametrize(("name", "cell"), [("Antwort", "dryer"), ("Model answer", "elsewhere")])
def test_answers_under_an_unknown_name_do_not_pass_as_unlabelled(tmp_path, name, cell):
    path = save(tmp_path / "q.csv", (*HEADER[:2], "topic", "notes", name), ("q", "The dryer.", "dryer", "easy", cell))
    assert [problem.place for problem in read_file(path).problems] == [f"column '{name.lower().replace(' ', '_')}'"]
    assert len(read_examples(path, Use.ASK)) == 1


def test_check_reports_contradictory_answers(qa, tmp_path):
    answers = [("When?", "at six"), ("When?", "six"), ("Who?", "Ann"), ("who", "Bo"), ("Why?", "at"), ("Why?", "")]
    rows = [(question, "Ann and Bo at six", answer, not answer) for question, answer in answers]
    path = save(tmp_path / "q.csv", (*HEADER, "is_impossible"), *rows)
    status, out, _ = qa("check", path)
    assert (status, "2 questions with contradictory answers" in out) == (0, True)
    assert "'Who?' has 'Ann' in row 4, but 'Bo' in row 5" in out
    assert "'Why?' has 'at' in row 6, but no answer in row 7" in out


def test_identical_rows_take_linear_time(tmp_path):
    path, began = save(tmp_path / "q.csv", HEADER, *[("q", "a b", "b")] * 20_000), time.process_time()
    assert read_examples(path, Use.TRAIN)[-1].id.endswith("-20000")
    assert time.process_time() - began < 10
