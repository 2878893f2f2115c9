import io
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import FAMILIES, sample
from transformers import AutoModel

from qa import Reader, UserError
from qa.inference.answers import Decoder
from qa.paths import SAMPLE
from qa.text.window import Scored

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


def test_top_k_is_every_distinct_answer_and_no_more(encoders):
    answers = Reader.load(encoders(), max_answer_tokens=1).answer("Who?", "a water, a", top_k=99)
    assert sorted(a.text for a in answers) == ["a", "water"]


def test_no_answer_cuts_a_word_or_is_punctuation(any_reader):
    context = "Commit 3c7be91d04fa6a25 ... (cost: 1,500.25) wasn't zoë_42's; «Привет» — нет!"
    words = ["Commit", "3c7be91d04fa6a25", "cost", "1,500.25", "wasn't", "zoë_42", "s", "Привет", "нет"]
    inside = {context.index(word) + i for word in words if len(word) > 1 for i in range(1, len(word))}
    for question in ("Who?", "What is the rent?", "Where is the water?"):
        for answer in any_reader.answer(question, context, top_k=9):
            assert not {answer.start, answer.end} & inside
            assert any(map(str.isalnum, answer.text))
    assert [answer.text for answer in any_reader.answer("Who?", "... !", top_k=3)] == [""]


def test_spacing_inside_a_question_changes_nothing(any_reader):
    spaced = f" Where{' ' * 200}is\tthe\r\n\u00a0water ? "
    assert any_reader.answer(spaced, PAIRS[0][1], 3) == any_reader.answer("Where is the water?", PAIRS[0][1], 3)


def test_the_course_decoder_invents_no_text(encoders):
    reader = Reader.load(encoders(), decode="course")
    assert [(a.text, a.start, a.end) for a in reader.answer("Who?", "water")] == [("", 0, 0)]
    assert reader.decoder.max_answer_tokens == 30


@pytest.mark.parametrize(
    ("declines", "abstains"), [((0, 1, 0, 1, 0, 1), True), ((0, 0, 0, 1, 0, 0), False), ((1,) * 6, False)]
)
def test_a_model_from_elsewhere_abstains_if_it_can(encoders, monkeypatch, declines, abstains):
    def predict(model, windows):
        for window, declined in zip(windows, declines, strict=True):
            scores = np.zeros((len(window.input_ids), 2), np.float32)
            scores[0] = 1 if declined else -1
            yield Scored(window, scores)

    monkeypatch.setattr("qa.inference.backend.predict", predict)
    assert Reader.load(encoders()).decoder.allow_null == abstains
    assert Reader.load(encoders(), allow_null=not abstains).decoder.allow_null != abstains


def test_a_model_saved_by_the_first_release_keeps_its_rule_except_for_documents(encoders, tmp_path):
    shutil.copytree(encoders(), tmp_path, dirs_exist_ok=True)
    decoder = {"method": "consensus", "max_answer_tokens": 30, "threshold": 0.5, "temperature": 1.0, "allow_null": True}
    card = {
        "format": 1,
        "shape": {"architecture": "transformer", "head": "linear"},
        "windows": {"length": 384, "overlap": 128, "question_length": 64},
        "knows_null": False,
        "decoder": decoder,
    }
    (tmp_path / "qa.json").write_text(json.dumps(card))
    reader = Reader.load(tmp_path)
    assert reader.decoder == Decoder("consensus", 30, 0.5, 1.0, True, "published")
    assert reader.search_decoder == Decoder("consensus", 100, 0.5, 1.0, True, "practical")
    assert Reader.load(tmp_path, rule="practical").decoder == reader.search_decoder
    assert Reader.load(tmp_path, max_answer_tokens=7).search_decoder.max_answer_tokens == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("decode", "bset"),
        ("decode", 3),
        ("rule", "mine"),
        ("allow_null", "no"),
        ("threshold", "tune"),
        ("threshold", float("nan")),
        ("max_answer_tokens", 0),
        ("max_answer_tokens", True),
        ("window", 513),
        ("window", "long"),
        ("overlap", -1),
        ("overlap", 380),
        ("precision", 0.9),
        ("min_accuracy", 90),
        ("min_accuracy", 0.9),
        ("device", "gpu"),
        ("device", "cuda:7"),
        ("revision", 1),
        ("model", None),
    ],
)
def test_a_wrong_argument_is_named_at_load(encoders, name, value):
    with pytest.raises(UserError, match=rf"^(window and )?{name}: "):
        Reader.load(**{"model": encoders(), name: value})


@pytest.mark.parametrize("top_k", [0, 1.5, None])
def test_a_wrong_top_k_is_named(reader, top_k):
    with pytest.raises(UserError, match=r"^top_k: "):
        reader.answer("Who?", "water", top_k)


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
    assert all(len(answer.text) <= 100 for answer in reader.answer("谁?", "东京是日本的首都" * 40, top_k=5))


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
        Reader.load(encoders(), window=900)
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
