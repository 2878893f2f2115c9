import csv
import json
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from test_read_documents import pdf, typeset
from test_reader import TEXTS
from tiny import sample, tokenizer

from qa import Documents, Found, Reader, UserError
from qa.config.load import default_experiment
from qa.data.documents import Document
from qa.inference.answers import Decoder
from qa.inference.backend import Backend
from qa.search import index
from qa.search.sheet import write_answers
from qa.text.cut import Cutter
from qa.text.window import Scored

FILLER = " ".join(dict.fromkeys(example.context for example in sample("recipes")))
COLUMNS = ["document", "question", "answer", "confidence", "page", "sentence", "start", "reviewed", "correction"]


def collection(*texts):
    return Documents(Document(Path(f"{number}.txt"), text) for number, text in enumerate(texts))


@pytest.fixture
def reader():
    """Its answers run from "queen" to "water", whatever is asked. It keeps the windows that it reads."""
    cutter = Cutter(tokenizer(), default_experiment().windows)
    ends = [cutter.tokenizer.token_to_id(word) for word in ("queen", "water")]

    def predict(windows):
        for window in windows:
            made.read.append(window)
            scores = np.where(window.input_ids[:, None] == ends, 9, -30).astype(np.float32)
            scores[0] = 0
            yield Scored(window, scores)

    decoder = Decoder("best", 100, 0.0, 1.0, True, "practical")
    made = Reader(Backend(predict, None), cutter, decoder, decoder)
    made.read = []
    return made


@pytest.fixture
def folder(tmp_path, monkeypatch, reader):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Reader, "load", lambda **_: reader)
    Path("files/old").mkdir(parents=True)
    Path("files/hive.md").write_text("# Hive\n\nAt noon the queen drinks water. Then she rests.")
    Path("files/old/rent.txt").write_text("The rent fell.")
    Path("files/torn.pdf").write_bytes(b"%PDF-1.4 and no more")
    Path("files/photo.png").write_bytes(b"\x89PNG")
    Path("files/.hidden.txt").write_text("queen water")
    Path("files/questions.txt").write_text("Who drinks, and what?\n\nWho rests?\nWho rests?\n")
    return tmp_path


def test_an_answer_has_its_document_page_and_sentence(reader):
    text = f"{FILLER}\n\n\n  In   winter the queen\r\n    sips water daily.  {FILLER}"
    paper = Document(Path("bees.pdf"), text, (0, 100, len(FILLER) + 2, len(FILLER) + 500))
    best, null = reader.search("Who sips in winter?", Documents([*collection(FILLER, FILLER), paper]), top_k=2)
    assert (best.text, best.document, best.page) == ("queen\r\n    sips water", "bees.pdf", 3)
    assert (best.start, best.sentence) == (text.index("queen"), "In   winter the queen\r\n    sips water daily.")
    assert (null.text, null.document, null.page) == ("", None, None)


def test_an_answer_never_runs_from_one_document_into_another(reader):
    assert reader.search("Who?", collection("The queen", "water rose."))[0].text == ""


def test_the_work_does_not_grow_with_the_collection(reader, monkeypatch):
    documents = collection(*[FILLER] * 50)
    indexed = []
    monkeypatch.setattr(index, "terms", lambda text, terms=index.terms: indexed.append(text) or terms(text))
    monkeypatch.setattr(index.Index, "_ranker", None)
    reader.search("How long is the bread baked?", documents, passages=3)
    assert indexed == ["How long is the bread baked?"]
    assert 0 < sum(window.offsets[-1, 1] for window in reader.read) <= 7 * index.BLOCK


@pytest.mark.parametrize(
    ("filler", "fact", "question"),
    [
        ("今天天气很好，我们去公园散步。", "合同的通知期限是三个月。", "通知期限多长？"),
        ("今日は公園を散歩しました。", "ケーブルは倉庫にあります。", "ケーブルはどこ"),
        ("วันนี้อากาศดีมาก", "ค่าเช่าเดือนละห้าพันบาท", "ค่าเช่าเท่าไร"),
        ("오늘은 날씨가 좋습니다. ", "임대료는 매달 냅니다. ", "임대료를 언제?"),
        ("Il fait beau ce matin. ", "La RÉSILIATION prend un mois. ", "Et la resiliation?"),
        ("The sun was warm today. ", "Termination takes a month. ", "How do I terminate?"),
    ],
)
def test_a_passage_is_found_in_any_script(filler, fact, question):
    ((source, start, end),) = collection(filler * 200, filler * 150 + fact + filler * 50).excerpts(question, 1)
    assert fact.strip() in source.text[start:end] and end - start <= 2 * index.BLOCK + 2


@given(st.lists(TEXTS, min_size=1, max_size=3), st.integers(1, 60))
def test_with_room_enough_all_text_is_read_once(texts, repeats):
    documents = collection(*(text * repeats for text in texts))
    assert [source.text[start:end] for source, start, end in documents.excerpts("?", 9999)] == [
        document.text.strip() for document in documents
    ]
    for document in documents:
        assert all(len(document.text[a:b].strip()) in range(1, 401) for a, b in pairwise(index.blocks(document.text)))


@pytest.fixture(scope="module")
def tiny_reader(encoders):
    return Reader.load(encoders("roberta"), window=80, overlap=8)


@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=3))
def test_offsets_in_documents_hold_over_any_unicode(tiny_reader, question, texts):
    for answer in tiny_reader.search(question, collection(*texts), top_k=4):
        if answer.text:
            text = texts[int(Path(answer.document).stem)]
            assert text[answer.start : answer.end] == answer.text == answer.text.strip()
            assert text.startswith(answer.sentence, answer.sentence_start) and answer.text in answer.sentence


def test_a_short_document_is_answered_like_a_passage(tiny_reader):
    examples = sample("news")[:4]
    found = tiny_reader.search_each(((e.question, collection(e.context)) for e in examples), top_k=3)
    for example, answers in zip(examples, found, strict=True):
        wanted = tiny_reader.answer(example.question, example.context, top_k=3)
        assert [(a.start, a.end) for a in answers] == [(a.start, a.end) for a in wanted]


def test_what_cannot_be_read_is_named_and_stops_nothing(folder, caplog):
    os.mkfifo("files/pipe.txt")
    Path("files/old/loop").symlink_to("..")
    Path("notes.log").write_text("Named outright.")
    documents = Documents.read(["files", Path("files/hive.md"), "notes.log"])
    assert [document.path.name for document in documents] == ["hive.md", "rent.txt", "questions.txt", "notes.log"]
    assert list(documents.skipped) == ["files/photo.png", "files/pipe.txt", "files/torn.pdf"]
    assert all(name in caplog.text for name in documents.skipped) and "skipped 3" in caplog.text


@pytest.mark.parametrize(
    ("paths", "message"),
    [("flies", "flies: there is no such"), ("files/torn.pdf", "damaged"), ([], "no document"), (None, "paths: ")],
)
def test_nothing_to_read_is_an_error(folder, paths, message):
    with pytest.raises(UserError, match=message):
        Documents.read(paths)


def test_a_wrong_argument_to_search_is_named(reader):
    for arguments, message in [(("Who?", "text"), "documents: "), ((" ", collection("a")), "question is missing")]:
        with pytest.raises(UserError, match=message):
            reader.search(*arguments)


def test_ask(folder, qa):
    status, out, err = qa("ask", "Who drinks?", "files")
    assert (status, out.splitlines()) == (
        0,
        ["queen drinks water  (probability 1.00)", "  At noon the [queen drinks water].", "  files/hive.md"],
    )
    assert "torn.pdf" in err
    found = json.loads(qa("ask", "Who drinks?", "files", "--json", "--top-k", 2)[1])
    assert [answer["document"] for answer in found["answers"]] == ["files/hive.md", None]
    assert len(found["skipped"]) == 2
    assert qa("ask", "Who drinks?", "files/old")[:2] == (0, "No answer.  (probability 1.00)\n")


def test_ask_a_pdf_whose_lines_break_the_answer(folder, qa):
    broken = typeset("On the warmest days of the year the queen drinks cold wa-", "ter from the pond.")
    Path("bees.pdf").write_bytes(pdf(typeset("Bees"), broken))
    lines = qa("ask", "Who drinks?", "bees.pdf")[1].splitlines()
    assert lines[1:] == [
        "  On the warmest days of the year the [queen drinks cold water] from the pond.",
        "  bees.pdf, page 2",
    ]


def rows_of(path):
    if path.endswith(".xlsx"):
        return [[cell or "" for cell in row] for row in load_workbook(path).active.values]
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("sheet", ["out/answers.xlsx", "out/answers.csv"])
def test_extract_writes_a_sheet_and_spares_its_reviews(folder, qa, sheet):
    for _ in range(2):
        assert qa("extract", "files/questions.txt", "files", "--output", sheet)[:2] == (0, "")
    header, *rows = rows_of(sheet)
    start = str(next(iter(Documents.read("files/hive.md"))).text.index("queen"))
    found = ["queen drinks water", "1.000", "", "At noon the queen drinks water.", start, "", ""]
    assert (header, sorted(rows)) == (
        COLUMNS,
        [
            ["../files/hive.md", "Who drinks, and what?", *found],
            ["../files/hive.md", "Who rests?", *found],
            ["../files/old/rent.txt", "Who drinks, and what?", "", "1.000", *[""] * 5],
            ["../files/old/rent.txt", "Who rests?", "", "1.000", *[""] * 5],
        ],
    )
    if sheet.endswith(".xlsx"):
        book = load_workbook(sheet)
        book.active["I3"] = "noon"
        book.save(sheet)
    else:
        Path(sheet).write_bytes(Path(sheet).read_bytes().replace(b",,\r\n", b",yes,\r\n", 1))
    reviewed = Path(sheet).read_bytes()
    status, _, err = qa("extract", "files/questions.txt", "files", "--output", sheet)
    assert (status, Path(sheet).read_bytes()) == (1, reviewed) and "reviews in 1 of" in err


def test_extract_takes_a_table_of_questions_and_never_writes_over_it(folder, qa):
    Path("asked.csv").write_text('id,Question\n1,"Who, then?"\n')
    assert qa("extract", "asked.csv", "files/old", "-o", "a.csv")[0] == 0
    assert [row[1] for row in rows_of("a.csv")] == ["question", "Who, then?"]
    assert "is not a sheet" in qa("extract", "asked.csv", "files", "-o", "asked.csv")[2]
    assert "must end in" in qa("extract", "asked.csv", "files", "-o", "a.json")[2]


def test_cells_stay_text_and_the_least_certain_come_first(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-5", "007", "a\x00\x1bb\ufffe", "#N/A", "2024-03-01"]
    answers = [(tmp_path / "a.txt", "Q", Found(t, 0, len(t), (i + 1) / 10)) for i, t in enumerate(texts)][::-1]
    for name in ("a.xlsx", "a.csv"):
        write_answers(answers, tmp_path / name)
    column = load_workbook(tmp_path / "a.xlsx").active["C"][1:]
    assert [cell.value for cell in column] == [*texts[:4], "a  b ", *texts[5:]]
    assert {cell.data_type for cell in column} == {"s"}
    assert [row[2] for row in rows_of(str(tmp_path / "a.csv"))[1:5]] == ["'=1+1", "'@SUM(A1)", "-5", "007"]


def test_help_and_the_readers_own_imports_are_light():
    code = """
import sys, qa.cli
qa.cli.parser()
assert not {"numpy", "pydantic", "bm25s", "openpyxl"} & set(sys.modules)
qa.Reader, qa.Documents
assert not {"torch", "transformers", "snakemake"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
