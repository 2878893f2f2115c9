"""Answer questions from Python, with a trained model or one from the Hub."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
lazy import torch

from qa.config import registry
from qa.config.load import validate
from qa.config.schema import Settings
from qa.data.example import Example
from qa.data.read import check_texts
from qa.errors import UserError
from qa.hub import locate, require_weights
from qa.inference.abstention import can_abstain
from qa.inference.answers import Answer, Decoder
from qa.inference.backend import Backend, open_backend
from qa.inference.card import CARD, may_answer_null, read_card
from qa.inference.excerpts import Collection, Found, Reading
from qa.inference.helpers import starmap
from qa.inference.options import Options, Positive
from qa.text.cut import Cutter
from qa.text.tokenizer import pretrained_tokenizer
from qa.text.window import Scored, by_question

PASSAGES = 8  # Read for a question: about four windows' worth.
STOCK: dict[str, Any] = {
    "shape": {"architecture": "transformer", "head": "linear"}
}  # The card of a model from elsewhere.


class _Counts(Settings):
    top_k: Positive
    passages: Positive | None = None


class Reader:
    """Finds answers to questions in passages of any length, and in documents.

    >>> reader = Reader.load("distilbert/distilbert-base-cased-distilled-squad")
    >>> reader.answer("Where is the key?", "The key is under the mat.")[0].text
    'under the mat'
    """

    def __init__(self, backend: Backend, cutter: Cutter, decoder: Decoder, search_decoder: Decoder) -> None:
        self.predict, self.longest = backend
        self.cutter, self.decoder, self.search_decoder = cutter, decoder, search_decoder

    @classmethod
    def load(
        cls,
        model: str | Path,
        *,
        decode: str | None = None,
        rule: str | None = None,
        allow_null: bool | None = None,
        threshold: float | None = None,
        min_accuracy: float | None = None,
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
            rule: published or practical. Documents, and models from elsewhere, get the practical one.
            allow_null: whether "no answer" is an answer; by default, if the model was taught to give it.
            threshold: how far null must lead the best span to win.
            min_accuracy: answer only when so sure that this share of the answers given is right.
            max_answer_tokens: the longest answer.
            window, overlap: tokens in a window, and shared by two neighbours.
            precision: auto, bf16 or fp32.
            revision: a Hub commit, branch or tag.
            head: the `module:Class` of a head from outside this package, which is then imported.

        What is left as None is as the model was saved, or else the project's default.
        """
        given = locals()
        options = validate(Options, {name: given[name] for name in Options.model_fields}, "")
        if head:
            registry.load(registry.HEADS.get(head, head))
        folder = locate(model, revision)
        if (folder / CARD).exists():
            card, tokenizer = read_card(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
        else:
            require_weights(folder, str(model))
            card, tokenizer = STOCK, pretrained_tokenizer(folder, str(model)).backend_tokenizer
        backend = open_backend(folder, card, device, precision)
        cutter = Cutter(tokenizer, options.windows(card, backend.longest))
        if allow_null is None and card is STOCK:
            allow_null = can_abstain(backend.predict, cutter)
            cutter.counts.clear()
        elif allow_null is None:
            allow_null = may_answer_null(card, card.get("decoder", {}).get("allow_null"))
        return cls(backend, cutter, options.decoder(card, allow_null), options.decoder(card, allow_null, "practical"))

    def answer(self, question: str, context: str, top_k: int = 1) -> list[Answer]:
        """The `top_k` best answers, best first. They neither overlap nor repeat."""
        return self.answer_many([(question, context)], top_k)[0]

    def answer_many(self, pairs: Iterable[tuple[str, str]], top_k: int = 1) -> list[list[Answer]]:
        """`answer` for each (question, context) pair, in order, and faster than one by one."""
        return list(self.stream(pairs, top_k))

    def stream(self, pairs: Iterable[tuple[str, str]], top_k: int = 1) -> Iterator[list[Answer]]:
        """Like `answer_many`, but lazy."""
        top_k = validate(_Counts, {"top_k": top_k}, "").top_k
        to_read, to_decode = tee(_example(number, pair) for number, pair in enumerate(pairs, 1))
        asked = zip(to_decode, self._read(to_read), strict=True)
        yield from starmap(self.decoder.decode, ((scored, example.context, top_k) for example, scored in asked))

    def search(
        self, question: str, documents: Collection, top_k: int = 1, *, passages: int | None = None
    ) -> list[Found]:
        """The `top_k` best answers in `qa.Documents`, from reading only the best-ranked `passages`."""
        return next(self.search_each([(question, documents)], top_k, passages=passages))

    def search_each(
        self, pairs: Iterable[tuple[str, Collection]], top_k: int = 1, *, passages: int | None = None
    ) -> Iterator[list[Found]]:
        """`search` for each (question, documents) pair: lazy, in order, and faster than one by one."""
        counts = validate(_Counts, {"top_k": top_k, "passages": passages}, "")
        to_read, to_decode = tee(
            (question, _reading(question, own, counts.passages or PASSAGES)) for question, own in pairs
        )
        scored = self._read(Example("", question, text) for question, reading in to_read for text in reading.texts)
        for _, reading in to_decode:
            joined = reading.join(list(islice(scored, len(reading.texts))))
            yield list(map(reading.locate, self.search_decoder.decode(joined, reading.context, counts.top_k)))

    def _read(self, examples: Iterable[Example]) -> Iterator[list[Scored]]:
        return by_question(self.predict(self.cutter.cut(examples)))


def _reading(question: Any, documents: Any, passages: int) -> Reading:
    if not isinstance(question, str):
        raise UserError("question: expected a string.")
    if not isinstance(documents, Collection):
        raise UserError("documents: expected what `Documents.read` returns. To ask about a string, use `answer`.")
    check_texts(question, "any")
    return Reading(documents.excerpts(question, passages))


def _example(number: int, pair: tuple[str, str]) -> Example:
    if not isinstance(pair, tuple | list) or len(pair) != 2 or not all(isinstance(text, str) for text in pair):
        raise UserError(f"question {number}: expected a question and a context, both strings.")
    try:
        check_texts(*pair)
    except UserError as error:
        raise UserError(f"question {number}: {error}") from None
    return Example(str(number), *pair)
