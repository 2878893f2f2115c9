"""Answer questions from Python, with a trained model or one from the Hub."""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from qa.config import registry
from qa.config.load import default_study, validate
from qa.config.schema import DecoderSettings, WindowSettings
from qa.data.example import Example
from qa.data.read import check_texts
from qa.errors import UserError
from qa.hardware import pick_device
from qa.hub import fetch, require_weights
from qa.inference.answers import Answer, Decoder
from qa.inference.backends.helpers import starmap
from qa.inference.backends.pytorch import predict, prepare
from qa.inference.card import CARD, read_card
from qa.models.base import QAModel
from qa.models.storage import read_weights
from qa.text.cut import Cutter
from qa.text.tokenizer import pretrained_tokenizer
from qa.text.window import by_question


class Reader:
    """Finds answers to questions in passages of any length.

    >>> reader = Reader.load("distilbert/distilbert-base-cased-distilled-squad")
    >>> reader.answer("Where is the key?", "The key is under the mat.")[0].text
    'under the mat'
    """

    def __init__(self, model: QAModel, cutter: Cutter, decoder: Decoder) -> None:
        self.model, self.cutter, self.decoder = model, cutter, decoder

    @classmethod
    def load(
        cls,
        model: str | Path,
        *,
        decode: str | None = None,
        allow_null: bool | None = None,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        window: int | None = None,
        overlap: int | None = None,
        precision: str = "auto",
        device: str | torch.device | None = None,
        revision: str | None = None,
        head: str | None = None,
    ) -> Reader:
        """Load a folder under results/models, any transformers folder, or a Hub model.

        Args:
            decode: best, consensus, course or expected-f1.
            allow_null: whether "no answer" is an answer. A model trained here knows; others may not.
            threshold: how far null must lead the best span to win.
            max_answer_tokens: the longest answer.
            window, overlap: tokens in a window, and shared by two neighbours.
            precision: auto, bf16 or fp32.
            revision: a Hub commit, branch or tag.
            head: the `module:Class` of a head from outside this package, which is then imported.

        What is left as None is as the model was saved, or else the project's default.
        """
        if precision not in ("auto", "bf16", "fp32"):
            raise UserError(f"precision: '{precision}' is not known. Choose from: auto, bf16, fp32.")
        if head:
            registry.load(registry.HEADS.get(head, head))
        folder = Path(model) if Path(model).is_dir() else fetch(str(model), revision).folder()
        defaults = default_study().defaults
        decoding = defaults.decoder.model_dump() | {"allow_null": False}
        if (folder / CARD).exists():
            card = read_card(folder)
            network = read_weights(folder, card["shape"])
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            windows, decoding = card["windows"], decoding | card.get("decoder", {"allow_null": card["knows_null"]})
        else:
            require_weights(folder, str(model))
            network = read_weights(folder, {"architecture": "transformer", "head": "linear"})
            tokenizer = pretrained_tokenizer(folder, str(model)).backend_tokenizer
            windows = defaults.windows.model_dump()

        decoding |= _given(
            method=decode, threshold=threshold, max_answer_tokens=max_answer_tokens, allow_null=allow_null
        )
        may_be_null = bool(decoding.pop("allow_null"))
        decoder = Decoder(**validate(DecoderSettings, decoding, "decoder").model_dump(), allow_null=may_be_null)
        cutter = Cutter(tokenizer, validate(WindowSettings, windows | _given(length=window, overlap=overlap), "window"))
        return cls(prepare(network, torch.device(device) if device else pick_device(), precision), cutter, decoder)

    def answer(self, question: str, context: str, top_k: int = 1) -> list[Answer]:
        """The `top_k` best answers, best first, each with a different text."""
        return self.answer_many([(question, context)], top_k)[0]

    def answer_many(self, pairs: Iterable[tuple[str, str]], top_k: int = 1) -> list[list[Answer]]:
        """`answer` for each (question, context) pair, in order, and faster than one by one."""
        return list(self.stream(pairs, top_k))

    def stream(self, pairs: Iterable[tuple[str, str]], top_k: int = 1) -> Iterator[list[Answer]]:
        """Like `answer_many`, but lazy."""
        if top_k < 1:
            raise UserError(f"top_k is {top_k}; it must be at least 1.")
        to_cut, to_decode = tee(_example(number, pair) for number, pair in enumerate(pairs, 1))
        asked = zip(to_decode, by_question(predict(self.model, self.cutter.cut(to_cut))), strict=True)
        yield from starmap(self.decoder.decode, ((scored, example.context, top_k) for example, scored in asked))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _example(number: int, pair: tuple[str, str]) -> Example:
    if not isinstance(pair, tuple | list) or len(pair) != 2 or not all(isinstance(text, str) for text in pair):
        raise UserError(f"question {number}: expected a question and a context, both strings.")
    try:
        check_texts(*pair)
    except UserError as error:
        raise UserError(f"question {number}: {error}") from None
    return Example(str(number), *pair)
