import io
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import FAMILIES, sample
from transformers import AutoModel

from qa import Reader, UserError
from qa.paths import SAMPLE

PAIRS = [(example.question, example.context) for example in sample("news")]
TRICKY = [
    "😀",
    "👩‍👩‍👧",
    "e\u0301",
    "\u1112\u1161\u11ab",
    "東京",
    "\u200b",
    "\ufeff",
    "\x00",
    " ",
    "\n",
    "ﬁ",
    "İ",
    "\ud83d",
    "<s>",
    "the",
]
TEXTS = st.lists(st.one_of(st.text(), st.sampled_from(TRICKY)), min_size=1).map("".join).filter(str.strip)


@pytest.fixture(scope="module", params=FAMILIES)
def any_reader(request, encoders):
    return Reader.load(encoders(request.param), precision="fp32", window=80, overlap=8)


@pytest.fixture(scope="module")
def reader(encoders):
    return Reader.load(encoders(), precision="fp32")


@given(TEXTS, TEXTS)
def test_offsets_hold_over_any_unicode(any_reader, question, context):
    answers = any_reader.answer(question, context, top_k=5)
    assert len({answer.text for answer in answers}) == len(answers) >= 1
    assert all(context[a.start : a.end] == a.text == a.text.strip() for a in answers)
    assert [a.score for a in answers] == sorted((a.score for a in answers), reverse=True)


def test_top_k_is_every_distinct_answer_and_no_more(any_reader):
    answers = any_reader.answer("Who?", "a water a", top_k=99)
    assert sorted(a.text for a in answers) == ["a", "a water", "a water a", "water", "water a"]


def test_probabilities_add_up_over_all_windows(encoders):
    reader = Reader.load(encoders(), window=80, overlap=8, max_answer_tokens=1, allow_null=True)
    words = [word for word in reader.cutter.tokenizer.get_vocab() if word.isalpha()][:300]
    answers = reader.answer("Who?", " ".join(words), top_k=999)
    assert len(answers) == 301
    assert sum(answer.score for answer in answers) == pytest.approx(1)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_company_changes_nothing(encoders, precision):
    reader = Reader.load(encoders(), precision=precision)
    for together, pair in zip(reader.answer_many(PAIRS, 3), PAIRS, strict=True):
        alone = reader.answer(*pair, top_k=3)
        assert [a.text for a in alone] == [a.text for a in together]
        assert [a.score for a in alone] == pytest.approx([a.score for a in together], rel=1e-4)


def test_an_answer_at_character_zero_is_not_null(encoders):
    reader = Reader.load(encoders("roberta"), allow_null=True, threshold=1e9)
    assert [(a.text, a.start, a.end) for a in reader.answer("Who?", "A", top_k=2)] == [("A", 0, 1), ("", 0, 0)]


def test_chinese_answers_stay_short(reader):
    assert all(len(answer.text) <= 30 for answer in reader.answer("谁?", "东京是日本的首都" * 40, top_k=5))


def test_a_question_longer_than_the_window(reader):
    assert reader.answer("the " * 2000, "water")[0].text == "water"


@pytest.mark.parametrize(("question", "context"), [("", "x"), (" ", "x"), ("x", ""), ("x", "\n"), (None, "x")])
def test_blank_input_is_refused(reader, question, context):
    with pytest.raises(UserError, match="question 1: "):
        reader.answer(question, context)


def test_bad_models_and_options_are_refused(encoders, tmp_path):
    with pytest.raises(UserError, match="would never advance"):
        Reader.load(encoders(), window=100, overlap=90)
    with pytest.raises(UserError, match="at most 512 tokens"):
        Reader.load(encoders(), window=900).answer("Who?", "the " * 900)
    with pytest.raises(UserError, match="no such folder"):
        Reader.load("results/models/nothing")

    shutil.copytree(encoders(), tmp_path, dirs_exist_ok=True)
    AutoModel.from_pretrained(encoders()).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="no trained answer head"):
        Reader.load(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(UserError, match="has no weights"):
        Reader.load(tmp_path)
    (tmp_path / "qa.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="newer robust-qa"):
        Reader.load(tmp_path)


def test_predict_command(qa, encoders, reader):
    status, out, _ = qa("predict", "--model", encoders(), "--precision", "fp32", SAMPLE / "data/news.json")
    wanted = {e.id: answers[0].text for e, answers in zip(sample("news"), reader.answer_many(PAIRS), strict=True)}
    assert (status, json.loads(out)) == (0, wanted)


def test_ask_command_shows_the_answer_in_its_sentence(qa, encoders, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"The water\x1b rose.\n\nThe rent fell.")))
    status, out, _ = qa("ask", "--model", encoders(), "--max-answer-tokens", 1, "--top-k", 99, "What?", "-")
    assert status == 0
    assert "  The [rent] fell.\n" in out
    assert "\x1b" not in out
