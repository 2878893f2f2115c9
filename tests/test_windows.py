import unicodedata
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from tiny import FAMILIES, SMALL, labelled, sample, tokenizer, windows_of
from tokenizers import Tokenizer

from qa.config.schema import WindowSettings
from qa.data.example import Span
from qa.text.boundaries import whole_words
from qa.text.cut import Cutter
from qa.text.parquet import stream_windows, write_windows
from qa.text.sentences import sentence_around
from qa.text.words import build_vocabulary


def label_text(window, context):
    first, last = window.start - window.context_start, window.end - window.context_start
    return context[window.offsets[first, 0] : window.offsets[last, 1]]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_short_pair_is_the_tokenizers_own_encoding(family):
    example = labelled("Who?", "The queen lays eggs.", "queen")
    (window,) = windows_of([example], family)
    assert window.input_ids.tolist() == tokenizer(family).encode(example.question, example.context).ids


@pytest.mark.parametrize("family", FAMILIES)
def test_every_word_is_labelled_exactly_wherever_it_lies(family):
    """That takes in character 0, leading whitespace, and both borders of every window."""
    for lead in ("", " \n "):
        words = ["water", "queen", "rent", "the", "Tenant", "flowers"] * 20
        context, starts = lead + " ".join(words), np.cumsum([len(lead)] + [len(word) + 1 for word in words])
        examples = [
            labelled("Who?", context, w)._replace(answers=(Span(w, int(s)),))
            for w, s in zip(words, starts, strict=False)
        ]
        windows = windows_of(examples, family)
        assert {window.example for window in windows if window.start} == set(range(len(words)))
        for window in windows:
            answer = examples[window.example].answers[0]
            if window.start:
                assert label_text(window, context) == answer.text
                assert window.offsets[window.start - window.context_start, 0] == answer.start
            else:
                seen = window.offsets[window.offsets[:, 0] < window.offsets[:, 1]]
                assert window.end == 0
                assert answer.start < seen[0, 0] or answer.end > seen[-1, 1]


@given(st.integers(1, 200), st.integers(1, 40))
def test_windows_tile_the_passage_with_the_overlap(passage_tokens, question_tokens):
    windows = windows_of([labelled("the " * question_tokens, "water " * passage_tokens)])
    ends = [window.first_token + len(window.offsets) for window in windows]
    assert [window.first_token for window in windows] == [0] + [end - SMALL.overlap for end in ends[:-1]]
    assert ends[-1] == passage_tokens
    assert len(set(ends)) == len(ends)
    assert all(len(window.input_ids) == SMALL.length for window in windows[:-1])
    assert windows[0].question_end - windows[0].question_start == min(question_tokens, SMALL.question_length)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "answer", ["café", unicodedata.normalize("NFD", "café"), unicodedata.normalize("NFD", "한국"), "👩‍👩‍👧", "東京"]
)
def test_offsets_survive_marks_jamo_and_emoji(family, answer):
    context = f"😀 e\u0301 the {answer} water"
    (window,) = windows_of(
        [labelled("Who?", context, answer)], family, WindowSettings(length=99, overlap=0, question_length=9)
    )
    assert label_text(window, context) == answer


def test_cutting_in_groups_changes_nothing(monkeypatch):
    whole = windows_of(sample("news"))
    monkeypatch.setattr("qa.text.cut.CHARACTERS_AT_ONCE", 1)
    assert [window[:-2] for window in windows_of(sample("news"))] == [window[:-2] for window in whole]
    assert windows_of([]) == []


def test_special_tokens_in_a_passage_stay_text():
    (window,) = windows_of([labelled("Who?", "the [SEP] water")])
    assert window.input_ids.tolist().count(tokenizer().token_to_id("[SEP]")) == 2


def test_parquet_round_trip(tmp_path):
    windows = windows_of(sample("news")) * 30
    write_windows(windows, tmp_path / "w.parquet")
    for read, written in zip(stream_windows(tmp_path / "w.parquet"), windows, strict=True):
        assert all(np.array_equal(a, b) for a, b in zip(read, written, strict=True))


@pytest.mark.parametrize("zipped", [False, True])
def test_glove_with_spaces_in_tokens(tmp_path, zipped):
    (path := tmp_path / "glove.txt").write_text(
        ", 1 2\n. . . 3 4\nat name@x.com 5 6\nat 7 8\n. 9 10\nunused 0 0\nn't 1 1\n"
    )
    if zipped:
        with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
            archive.write(path, "glove.txt")
        path = tmp_path / "glove.zip"
    example = labelled("Where?", " Isn't it at home, then.", "home")
    build_vocabulary([example], path, tmp_path / "words")
    words = Tokenizer.from_file(str(tmp_path / "words/tokenizer.json"))
    vectors = load_file(tmp_path / "words/vectors.safetensors")["vectors"]
    found = {word: vectors[index].tolist() for word, index in words.get_vocab().items()}
    assert found == {"[UNK]": [0, 0], ",": [1, 2], "at": [7, 8], ".": [9, 10], "n't": [1, 1]}
    (window,) = Cutter(words, WindowSettings(length=None, overlap=0, question_length=9)).cut([example])
    assert label_text(window, example.context) == "home"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("at 9:30, for $1,500.25.", ["at", "9:30", "for", "1,500.25"]),
        ("Ada's well-known don’t snake_case", ["Ada", "s", "well", "known", "don’t", "snake_case"]),
        ("नमस्ते cafe\u0301 서울에서 مرحبا", ["नमस्ते", "cafe\u0301", "서울에서", "مرحبا"]),
        ("于1990年在NASA。ไทย", ["于", "1990", "年", "在", "NASA", "ไ", "ท", "ย"]),
    ],
)
def test_any_piece_of_a_word_widens_to_all_of_it(text, words):
    wide, counts = whole_words(np.array([(i, i + 1) for i in range(len(text))]), text)
    assert [text[start:end] for start, end in dict.fromkeys(map(tuple, wide[counts > 0]))] == words


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_wrapped_line_ends_no_sentence(newline):
    text = "Terms\n\nDr. Lind pays the\nrent on the first\nof May. It is high.".replace("\n", newline)
    start, end = sentence_around(text, text.index("rent"), text.index("rent") + 4)
    assert " ".join(text[start:end].split()) == "Dr. Lind pays the rent on the first of May."
