import datetime
import gzip
import json
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import labelled

from qa.config.schema import Split
from qa.data.example import Example, Span
from qa.data.formats import records
from qa.data.parquet import load_examples, write_examples
from qa.data.read import Use, read_examples, read_file
from qa.data.split import sample, split_by_passage
from qa.errors import UserError

ROWS = [("1", "Code?", "  Agent 007, café; null.", "007", 8), ("2", "Value?", 'It is "NA"\nhere.', "NA", 7)]
HEADER = ("id", "question", "context", "answer", "answer_start")
EXPECTED = [Example(i, q, c, (Span(a, s),), (a,), True) for i, q, c, a, s in ROWS]
CSV = 'id,question,context,answer,answer_start\n1,Code?,"  Agent 007, café; null.",007,8\n2,Value?,"It is ""NA""\nhere.",NA,7\n'
HUB = [{"id": i, "question": q, "context": c, "answers": {"text": [a], "answer_start": [s]}} for i, q, c, a, s in ROWS]
SQUAD = {
    "data": [
        {"paragraphs": [{"context": c, "qas": [{"id": i, "question": q, "answers": [{"text": a, "answer_start": s}]}]}]}
        for i, q, c, a, s in ROWS
    ]
}
MRQA = [{"header": {"dataset": "x"}}] + [
    {
        "context": c,
        "qas": [{"qid": i, "question": q, "answers": [a], "detected_answers": [{"char_spans": [[s, s + len(a) - 1]]}]}],
    }
    for i, q, c, a, s in ROWS
]


def lines(values):
    return "\n".join(map(json.dumps, values)) + "\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="file"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


SPELLINGS = {
    "csv": CSV,
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "title and empty rows": "My questions,,\n\n" + CSV.replace("8\n", "8\n,,,,\n\n"),
    "header case": CSV.replace(",".join(HEADER), "ID, Question ,CONTEXT,Answer,Answer Start"),
    "semicolons": 'id;question;context;answer;answer_start\n1;Code?;"  Agent 007, café; null.";007;8.0\n2;Value?;"It is ""NA""\nhere.";NA;7\n',
    "tabs, no offsets": 'id\tquestion\tcontext\tanswer\n1\tCode?\t  Agent 007, café; null.\t007\n2\tValue?\t"It is ""NA""\nhere."\tNA\n',
    "spaces after commas": CSV.replace('?,"', '?, "'),
    "no-break spaces and exponents": CSV.replace("Agent ", "Agent\u00a0")
    .replace(",8", ",8.0E+00")
    .replace(",7", ",NaN"),
    "hub csv": CSV.replace("answer,answer_start", "answers")
    .replace("007,8", "\"{'text': array(['007'], dtype=object), 'answer_start': array([8], dtype=int32)}\"")
    .replace("NA,7", '"{""text"": [""NA""], ""answer_start"": [7]}"'),
    "squad": json.dumps(SQUAD),
    "squad, indented": json.dumps(SQUAD, indent=2),
    "mrqa": lines(MRQA),
    "mrqa, gzipped": gzip.compress(lines(MRQA).encode()),
    "jsonl": lines(HUB) + "\n",
    "json list": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS]),
    "json under data": json.dumps({"version": 1, "data": HUB}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_the_same(write, spelling):
    assert read_examples(write(SPELLINGS[spelling]), Use.TRAIN) == EXPECTED


def test_parquet_in_and_out(tmp_path):
    pq.write_table(pa.Table.from_pylist(HUB), tmp_path / "hub.parquet")
    write_examples(EXPECTED, tmp_path / "own.parquet")
    assert read_examples(tmp_path / "hub.parquet", Use.TRAIN) == EXPECTED
    assert read_examples(tmp_path / "own.parquet", Use.TRAIN) == load_examples(tmp_path / "own.parquet") == EXPECTED


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Questions")
    for row in (["Title"], [], HEADER, *ROWS, [3, "Where?", None, "here"]):
        sheet.append(row)
    sheet["D4"], sheet["D4"].number_format = 7, "000"
    sheet.merge_cells("C5:C6")
    book.save(path := tmp_path / "q.xlsx")
    assert read_examples(path, Use.TRAIN) == [*EXPECTED, labelled("Where?", ROWS[1][2], "here", "3")]

    sheet["D5"] = datetime.date(2020, 1, 2)
    book.save(path)
    with pytest.raises(UserError, match="row 5: the answer is stored as a date"):
        read_examples(path, Use.TRAIN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("007,8", "007,9"), "row 2: answer_start 9 points to '07,', not to the answer '007'. It is at 8"),
        (CSV.replace("007,8", "007,eight"), "row 2: answer_start is 'eight'"),
        (CSV.replace("007,8", "009,"), "row 2: the answer '009' is not in the passage"),
        (CSV.replace("007,8", ","), "row 2: the answer is blank"),
        (CSV.replace("2,Value", "1,Value"), "row 3: the id '1' is also that of row 2"),
        (CSV.replace("Code?", " "), "row 2: the question is missing or blank"),
        (CSV.replace("Code?", "Code, please?"), "row 2: 6 cells under 5 headings"),
        (CSV.replace('here."', "here."), "row 3: a quotation mark"),
        (CSV.replace("context", "text"), "header with the columns 'question' and 'context'"),
        (CSV.replace("id,", "Question,"), "two columns are both 'question'"),
        (b"\x81\x8d", "not UTF-8"),
        (lines(HUB) + "{oops", "line 3, column 2: not valid JSON"),
        (json.dumps(SQUAD)[:-3], "not valid JSON"),
        ('{"data": [{"paragraphs": 3}]}', "article 1: 'paragraphs' should be a list"),
        ('{"question": "a", "context": "\\ud83d"}', "half of a surrogate pair"),
        ("[" * 100_000, "nested too deeply"),
        (gzip.compress(CSV.encode())[:-12], "damaged or cut short"),
        (b"PK\x03\x04junk", "damaged"),
        (b"PAR1junk", "not a readable Parquet"),
        ("\n", "holds no questions"),
        (json.dumps({"question": "a", "context": "b" * 5_000_001}), "the limit is 5,000,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_name_file_place_and_cause(write, content, message):
    path = write(content)
    with pytest.raises(UserError, match=re.escape(message)) as caught:
        read_examples(path, Use.TRAIN)
    assert str(caught.value).startswith(str(path))


def test_a_small_file_that_unpacks_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(records, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(UserError, match="unpacked"):
        read_file(write(gzip.compress(b"x" * 20_000)))


def test_a_bad_offset_stops_only_training(write):
    assert read_examples(write(CSV.replace("007,8", "007,9")), Use.SCORE)[0].references == ("007",)


def test_a_missing_offset_prefers_whole_words_and_repeats_are_counted(write):
    reading = read_file(write("question,context,answer\nq,start art or art,art\nq,A Big  Cat,big cat\n"))
    assert [example.answers for example in reading.examples] == [(Span("art", 6),), (Span("Big  Cat", 2),)]
    assert reading.notes["answers with no offset that occur several times (the first is used)"] == 1


def test_an_offset_counted_with_crlf_still_fits(write):
    (example,) = read_examples(write('question,context,answer,answer_start\r\nq,"a\r\nb\r\nc",c,6\r\n'), Use.TRAIN)
    assert (example.context, example.answers) == ("a\nb\nc", (Span("c", 4),))


def test_offsets_in_padded_cells_and_json_to_the_letter(write):
    (padded,) = read_examples(write("question,context,answer,answer_start\nq, a b , b ,2\n"), Use.TRAIN)
    assert padded.answers == (Span("b", 3),)
    (exact,) = read_examples(write(json.dumps({"question": "q", "context": "a\r\n\u00a0b"})), Use.ASK)
    assert exact.context == "a\r\n\u00a0b"


def test_unlabelled_and_unanswerable(write):
    empty = [row | {"answers": {"text": [], "answer_start": []}} for row in HUB]
    assert [e.labelled for e in read_examples(write(lines(empty)), Use.TRAIN)] == [False, False]
    assert [e.unanswerable for e in read_examples(write(lines([HUB[0], empty[1]])), Use.TRAIN)] == [False, True]
    table = write("question,context,answer,is_impossible\nq,x,x,\nr,x,,TRUE\n")
    assert [e.unanswerable for e in read_examples(table, Use.TRAIN)] == [False, True]


def test_mrqa_trains_on_the_span_and_scores_on_the_list(write):
    entry = {
        "qid": "1",
        "question": "q",
        "answers": ["Fox"],
        "detected_answers": [{"text": "Fox", "char_spans": [[2, 6]]}],
    }
    (example,) = read_examples(write(lines([{"context": "A foxes' den", "qas": [entry]}])), Use.TRAIN)
    assert (example.answers, example.references) == ((Span("foxes", 2),), ("Fox",))


def test_an_mrqa_span_of_nothing_does_not_make_a_question_unanswerable(write):
    entry = {"qid": "1", "question": "q", "answers": ["den"], "detected_answers": [{"char_spans": [[1, 1]]}]}
    assert read_examples(write(lines([{"context": "A den", "qas": [entry]}])), Use.TRAIN)[0].answers == (
        Span("den", 2),
    )


def test_equal_questions_are_not_merged(write):
    examples = read_examples(write("question,context\nq,x\nq,x\nq,y\n"), Use.ASK)
    assert len({example.id for example in examples}) == 3


@given(st.lists(st.integers(0, 11), min_size=20, max_size=60).filter(lambda p: len(set(p)) > 8), st.integers(0, 9))
def test_a_split_loses_nothing_and_keeps_passages_whole(passages, seed):
    examples = [labelled("q", f"passage {passage}", id=str(i)) for i, passage in enumerate(passages)]
    parts = split_by_passage(examples, Split(train=0.4, val=2), seed)
    assert sorted(e for part in parts.values() for e in part) == sorted(examples)
    assert sum(len({e.context for e in part}) for part in parts.values()) == len(set(passages))


def test_splits_by_count_and_by_title():
    examples = [labelled("q", f"passage {i}", id=str(i))._replace(title="ab"[i % 2]) for i in range(20)]
    assert [len(part) for part in split_by_passage(examples, Split(train=7, val=0.25), 0).values()] == [7, 5, 8]
    assert split_by_passage(examples, Split(val=["b"]), 0) == {"val": examples[1::2], "test": examples[::2]}
    assert sample(examples, 5, 1) == sample(examples, 5, 1) != sample(examples, 5, 2)
    with pytest.raises(UserError, match="leave nothing for 'test'"):
        split_by_passage(examples[:1], Split(train=0.5), 0)


def test_check_command(qa, write):
    good, bad = write(CSV, "good.csv"), write(CSV.replace("007,8", "007,9"), "bad.csv")
    assert qa("check", good)[0] == 0
    status, out, err = qa("check", good, bad, "--json")
    findings = json.loads(out)
    assert (status, findings["ok"], findings["files"][1]["problems"][0]["place"]) == (1, False, "row 2")
    assert findings["shared"] == [
        {"files": [str(good), str(bad)], "ids": 2, "passages": 2, "questions": 2, "answers": 2}
    ]
    assert "bad.csv, row 2" in err
