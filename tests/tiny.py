"""Tiny models and examples that need no download."""

from collections import Counter
from functools import cache

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from qa.config.load import default_experiment
from qa.config.schema import Experiment, WindowSettings
from qa.data.example import Example, Span
from qa.data.read import Use, read_examples
from qa.models.batch import Batch
from qa.paths import SAMPLE
from qa.text.cut import Cutter
from qa.train.batches import TrainingSet

CPU = torch.device("cpu")
FAMILIES = ["distilbert", "bert", "roberta", "xlm-roberta", "modernbert"]
SMALL = WindowSettings(length=48, overlap=12, question_length=16)


@cache
def sample(name):
    return read_examples(next(SAMPLE.glob(f"data/{name}.*")), Use.TRAIN)


def labelled(question, context, answer=None, id="q"):
    answers = (Span(answer, context.index(answer)),) if answer else ()
    return Example(id, question, context, answers, tuple(span.text for span in answers), True)


def settings(**changes):
    return Experiment(**default_experiment().model_dump() | {"precision": "fp32"} | changes)


@cache
def _tokenizer(family):
    texts = sorted({t for file in SAMPLE.glob("data/*") for e in sample(file.stem) for t in (e.question, e.context)})
    bert_like = family in ("distilbert", "bert", "modernbert", "albert", "deberta-v2")
    specials = (
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"] if bert_like else ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    )
    if family in ("roberta", "modernbert", "longformer"):
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=1500, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator(texts, trainer)
    else:
        split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str
        counts = Counter(word for text in texts for word, _ in split(text.lower() if bert_like else text))
        words, letters = sorted(w for w, n in counts.items() if n > 1), sorted({c for word in counts for c in word})
        if bert_like:
            pieces = dict.fromkeys([*specials, *words, *letters, *(f"##{c}" for c in letters)])
            tokenizer = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="[UNK]"))
            tokenizer.normalizer = normalizers.BertNormalizer()
            tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
            tokenizer.add_special_tokens(specials)
        else:
            pieces = dict.fromkeys([*specials, "▁", *(f"▁{word}" for word in words), *letters])
            tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
            tokenizer.normalizer = normalizers.NFKC()
            tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    if bert_like:
        tokenizer.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 2), ("[SEP]", 3)]
        )
    else:
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return tokenizer.to_str()


def tokenizer(family="distilbert"):
    return Tokenizer.from_str(_tokenizer(family))


def save_encoder(family, folder):
    own = tokenizer(family)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.1}
    sizes |= {"hidden_dim": 64} if family == "distilbert" else {"intermediate_size": 64}
    extra = {
        "roberta": {"type_vocab_size": 1, "max_position_embeddings": 514},
        "xlm-roberta": {"type_vocab_size": 1, "max_position_embeddings": 514},
        "longformer": {"type_vocab_size": 1, "max_position_embeddings": 514, "attention_window": 8},
        "deberta-v2": {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]},
        "modernbert": {
            "local_attention": 8,
            "pad_token_id": 0,
            "bos_token_id": 2,
            "eos_token_id": 3,
            "cls_token_id": 2,
            "sep_token_id": 3,
        },
    }.get(family, {})
    config = transformers.AutoConfig.for_model(family, vocab_size=own.get_vocab_size(), **sizes, **extra)
    with torch.random.fork_rng(devices=[]):  # Built on first use, which must not disturb that test's seed.
        torch.default_generator.manual_seed(0)
        transformers.AutoModelForQuestionAnswering.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=own).save_pretrained(folder)
    return folder


def windows_of(examples, family="distilbert", sizes=SMALL):
    return list(Cutter(tokenizer(family), sizes).cut(examples))


def batch_of(examples, family="distilbert"):
    windows = windows_of(examples, family)
    return windows, Batch.pack(windows, CPU)


def training_set(windows, domains=None):
    zeros = np.zeros(len(windows), np.int64)
    return TrainingSet(windows, zeros if domains is None else np.array(domains), zeros > 0, zeros)


def stock_logits(stock, own_tokenizer, example):
    """(tokens, 2) from the stock model, on the tokenizer's own encoding of the pair."""
    encoding = own_tokenizer.encode(example.question, example.context)
    inputs = {"input_ids": torch.tensor([encoding.ids])}
    if getattr(stock.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = torch.tensor([encoding.type_ids])
    with torch.no_grad():
        output = stock(**inputs)
    return torch.stack([output.start_logits[0], output.end_logits[0]], dim=1).numpy()
