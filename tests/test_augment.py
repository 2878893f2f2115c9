import json
import re
from collections import Counter

import pytest
import sentencepiece
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tiny import labelled, sample
from translators import Shuffler

from qa.augment.convert import convert
from qa.augment.gpu_sampler import GpuSampler
from qa.augment.local import LocalTranslator
from qa.augment.relabel import Relabeller, find_answer, similarity
from qa.augment.translate import distinct_sentences, round_trips
from qa.config.schema import Translation
from qa.data.example import Span
from qa.errors import UserError
from qa.text.sentences import pieces

SETTINGS = Translation(translator="local", language="en", repeats=3, top_k=10, seed=1)
RELABELLING = {"pivot": "de", "language": "en", "candidates": 5, "min_similarity": 0.5}


def trips(examples, work, kind=Shuffler, pivot="de", **changes):
    return round_trips(
        distinct_sentences(examples, "en"), kind(SETTINGS.model_copy(update=changes), None, 1), pivot, work
    )


def relabel(examples, found):
    relabeller = Relabeller({"spares": {}} | found, **RELABELLING)
    return list(relabeller(examples)), Counter(relabeller.counts)


def test_similarity_by_hand():
    # " n", "ht", "t " are shared, of six 2-grams each.
    assert similarity("Night", "nacht") == 2 * 3 / 12


def test_relabelling_by_hand():
    span, score = find_answer(
        "Department of Pre-Professional Studies", "All of the Departments of Preparatory Studies, too.", 5
    )
    assert (span, 0.5 < score < 1) == (Span("Departments of Preparatory Studies", 11), True)
    assert find_answer("fox", "a fox, a fox", 5) == (Span("fox", 2), 1)


def test_sentences_that_the_answer_crosses_are_merged():
    example = labelled("q", " Dr. Fox came. He sat down.\n\nHe left.  ", "came. He")
    assert [example.context[a:b] for a, b in pieces(example, "en")] == ["Dr. Fox came. He sat down.", "He left."]


@given(st.text(min_size=1), st.data())
def test_sentences_cover_any_passage(text, data):
    context = f"{text}. Then {text}"
    start = data.draw(st.sampled_from([i for i, c in enumerate(context) if not c.isspace()]))
    example = labelled("q", context)._replace(answers=(Span(context[start], start),))
    assert "".join("".join(context[a:b] for a, b in pieces(example, "en")).split()) == "".join(context.split())


def test_only_the_answers_own_sentence_is_searched_and_everything_is_counted():
    context = "A fox ran.  It met a fox."
    example = labelled("q", context, "fox")._replace(answers=(Span("fox", 21),))
    repeats = [["A fox fled.", "It saw two foxes."], ["A fox ran.", ""], ["A fox ran.", "It met a dog."]]
    found = {"sentences": ["A fox ran.", "It met a fox."], "repeats": [*repeats, repeats[0]]}
    (kept, plain), counts = relabel([example], found)
    assert (kept.example.context, kept.example.answers) == ("A fox fled.  It saw two foxes.", (Span("foxes", 24),))
    assert +counts == {"kept": 2, "duplicate": 2, "answer_sentence_reworded": 1, "answer_sentence_left_as_written": 1}
    assert (plain.example.context, plain.example.answers) == ("A fox fled.  It met a fox.", (Span("fox", 22),))


@pytest.mark.parametrize(
    ("answer", "label", "kept"),
    [
        ("sand", "and", False),
        ("five", "file", False),
        ("eight minutes", "10 minutes", False),
        ("1,900 euros", "1,990 euros", False),
        ("forty tall ships", "fifty tall ships", False),
        ("not allowed inside", "allowed inside", False),
        ("Mary Jones", "Mary", False),
        ("red wagon", "red wagons", True),
        ("1,900 euros", "1,900 Euros", True),
        ("Department of Pre-Professional Studies", "Departments of Preparatory Studies", True),
    ],
)
def test_a_label_must_still_be_the_answer(answer, label, kept):
    sentence, trip = f"That day we all spoke about {answer} again.", f"That day we all talked about {label} again."
    example = labelled("q", f"The long day began. {sentence}", answer)
    found = {"sentences": ["The long day began.", sentence], "repeats": [["The long day started.", trip]]}
    (made,), _ = relabel([example], found)
    assert made.example.context == f"The long day started. {trip if kept else sentence}"
    assert made.example.references == (label if kept else answer,)


def test_a_spare_stands_in_and_unfaithful_sentences_stay():
    first, second = "It rained for 12 days.", "The barn held sand."
    found = {"sentences": [first, second], "repeats": [["It rained for 20 days.", "The barn held and."]]}
    example = labelled("q", f"{first} {second}", "sand")
    assert relabel([example], found)[1]["dropped"] == 1
    (made,), counts = relabel([example], found | {"spares": {second: ["A shed had sand.", "The barn kept sand."]}})
    assert made.example.context == f"{first} The barn kept sand."
    assert counts["unfaithful_sentences_left_as_written"] == 1


def test_markup_is_kept_and_never_translated(tmp_path):
    context = "[TLE] The old mill [PAR] It stood by the river. <P> Nobody lives there now </P> <Td colspan=2> end </Td>"
    example = labelled("q", context, "the river")
    assert list(distinct_sentences([example], "en")) == [
        "It stood by the river.",
        "Nobody lives there now",
        "The old mill",
        "end",
    ]
    crossing = labelled("q", context, "mill [PAR] It")
    assert list(distinct_sentences([crossing], "en")) == ["Nobody lives there now", "end"]
    for made in relabel([example, crossing], trips([example, crossing], tmp_path, repeats=9))[0]:
        assert re.findall(r"\[.*?]|<.*?>", made.example.context) == re.findall(r"\[.*?]|<.*?>", context)


def test_labels_lie_at_their_offsets(tmp_path):
    examples = [*sample("news"), *sample("nature")]
    kept, counts = relabel(examples, trips(examples, tmp_path))
    assert counts["kept"] + counts["duplicate"] + counts["dropped"] == 3 * len(examples)
    assert any(own.example.unanswerable for own in kept)
    assert all(own.example.context[a.start : a.end] == a.text for own in kept for a in own.example.answers)


def test_the_seed_decides_and_each_repeat_has_its_own(tmp_path):
    first, again, other = (trips(sample("news"), tmp_path / str(n), seed=seed) for n, seed in enumerate([1, 1, 2]))
    assert first == again != other
    assert len(set(map(tuple, first["repeats"]))) == 3


def test_every_repeat_of_a_sentence_is_its_own_round_trip(tmp_path):
    class Stamping(Shuffler):
        def translate(self, sentences, source, target, seed):
            return [f"{sentence} {seed}" if source == "en" else sentence for sentence in sentences]

    found = trips([*sample("news"), *sample("nature")], tmp_path, Stamping, repeats=10)
    for sentence, *own in zip(found["sentences"], *found["repeats"], strict=True):
        assert len(set(own)) == 10
        assert all(text.split()[:3] == sentence.split()[:3] for text in own)


def test_translation_resumes(tmp_path):
    class Failing(Shuffler):
        calls = 0

        def translate(self, *arguments):
            Failing.calls += 1
            if Failing.calls == 7:
                raise MemoryError
            return super().translate(*arguments)

    with pytest.raises(MemoryError):
        trips(sample("news"), tmp_path, Failing)
    assert trips(sample("news"), tmp_path, Failing) == trips(sample("news"), tmp_path / "unbroken")
    # A call there for each repeat of a chunk (1, 2, 3, and 4 spares) and one back; and two of the chunk that broke.
    assert Failing.calls == 10 + 4 + 2


def test_an_overlong_sentence_is_translated_whole_in_parts(tmp_path):
    class Exact(Shuffler):
        deterministic = True

        def translate(self, sentences, *_):
            assert all(map(self.fits, sentences))
            return [sentence[::-1] for sentence in sentences]

    sentence = ", ".join(f"word number {i}" for i in range(80))
    found = trips([labelled("q", sentence)], tmp_path, Exact)
    assert found["repeats"] == [[sentence]]
    assert found["counts"]["sentences_translated_in_parts"] == 1
    assert "repeats add nothing" in found["counts"]["note"]


@pytest.mark.parametrize(
    ("pivot", "reply", "message"),
    [
        ("xx", str, "does not know"),
        ("de", lambda _: "zzz", "share only 0%"),
        ("de", lambda _: "", "share only 0%"),
        ("de", str, "unchanged"),
    ],
)
def test_a_hopeless_pivot_is_an_error(tmp_path, pivot, reply, message):
    class Hopeless(Shuffler):
        def translate(self, sentences, *_):
            return list(map(reply, sentences))

    with pytest.raises(UserError, match=message):
        trips(sample("news"), tmp_path, Hopeless, pivot)


@pytest.fixture(scope="module")
def m2m100(tmp_path_factory):
    """A tiny M2M100, trained to give one reply per language, and its converted folder."""
    folder = tmp_path_factory.mktemp("m2m100")
    texts = iter(example.context for example in sample("news"))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_prefix=folder / "sp", vocab_size=200, minloglevel=2
    )
    model = sentencepiece.SentencePieceProcessor(model_file=str(folder / "sp.model"))
    vocabulary = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *map(model.id_to_piece, range(200))])
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(vocabulary)}))
    tokenizer = transformers.M2M100Tokenizer(str(folder / "vocab.json"), str(folder / "sp.model"))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sizes = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()}
    torch.manual_seed(0)
    config = transformers.M2M100Config(vocab_size=len(vocabulary) + 100 + 8, d_model=32, init_std=0.1, **sizes)
    stock = transformers.M2M100ForConditionalGeneration(config).eval()
    optimizer = torch.optim.Adam(stock.parameters(), 3e-3)
    for _ in range(200):
        for source, target, reply in [("en", "de", "the river"), ("en", "zh", "the county"), ("de", "en", "the water")]:
            tokenizer.src_lang, tokenizer.tgt_lang = source, target
            stock(**tokenizer("the town", text_target=reply, return_tensors="pt")).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    stock.save_pretrained(folder / "stock")
    tokenizer.save_pretrained(folder / "stock")
    convert(folder / "stock", "tiny", folder / "converted")
    return folder / "converted"


@pytest.mark.parametrize("sampler", ["cpu", "gpu"])
def test_m2m100_is_steered_by_its_language_tokens(m2m100, sampler):
    translator = LocalTranslator(SETTINGS.model_copy(update={"top_k": 1}), m2m100, 1)
    if sampler == "gpu":
        translator.sampler = GpuSampler(m2m100, torch.device("cpu"), lambda _: 20, memory=10**8)
    assert all(map(translator.knows, ["es", "de", "fr", "da", "zh", "ja", "id", "ar", "ro", "nl"]))
    assert not translator.knows("xx")
    replies = [translator.translate(["the town"], *pair, 0)[0] for pair in [("en", "de"), ("en", "zh"), ("de", "en")]]
    assert replies == ["the river", "the county", "the water"]


def test_sampling_follows_the_seed_whatever_came_before(m2m100):
    translator = LocalTranslator(SETTINGS, m2m100, 1)
    first, other, again = (translator.samples(["a flood"] * 60, "fr", "ja", seed, 1) for seed in (1, 2, 1))
    assert first == again != other
    assert LocalTranslator(SETTINGS, m2m100, threads=2).samples(["a flood"] * 60, "fr", "ja", 1, 1) == first
    assert len({translator.translate(["a flood"], "fr", "ja", seed)[0] for seed in range(9)}) == 1


def test_special_tokens_never_reach_a_paraphrase(m2m100):
    translator = LocalTranslator(SETTINGS, m2m100, 1)
    translator.sampler = lambda *_: [[["__en__", "<s>", "▁the", "__fr__", "<unk>", "<pad>", "madeupword0", "</s>"]]]
    assert translator.translate(["die"], "de", "en", 0) == ["the"]


def test_repeats_made_at_once_are_like_those_made_apart(m2m100, monkeypatch):
    translator = LocalTranslator(SETTINGS, m2m100, 1)
    # Hotter than in use, so that this tiny model's samples differ.
    monkeypatch.setattr("qa.augment.local.TEMPERATURE", 1.0)
    apart = translator.samples(["a flood"] * 600, "fr", "ja", 1, 1)[0]
    likeliest, times = Counter(apart).most_common(1)[0]
    assert 100 < times < 550
    together = translator.samples(["a flood"] * 600, "fr", "ja", 2, 3)
    assert [repeat.count(likeliest) for repeat in together] == pytest.approx([times] * 3, abs=60)
    for target, reply in [("de", "the river"), ("zh", "the county")]:
        assert all(repeat.count(reply) > 10 for repeat in translator.samples(["the town"] * 20, "en", target, 0, 3))
