"""Tokenize each passage once, and cut it into overlapping windows for each of its questions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count

import numpy as np
import regex
from tokenizers import Encoding, Tokenizer

from qa.config.schema import WindowSettings
from qa.data.example import UNPLACED, Example
from qa.errors import UserError
from qa.text.window import Ints, Window

CHARACTERS_AT_ONCE = 1_000_000
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
_JOINS = regex.compile(r"[\p{M}\u200d\u1160-\u11ff\p{Emoji_Modifier}\p{Regional_Indicator}]")


class Cutter:
    def __init__(self, tokenizer: Tokenizer, settings: WindowSettings) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A passage that mentions "[SEP]" or "<s>" is still only text.
        tokenizer.encode_special_tokens = True
        self.tokenizer, self.settings = tokenizer, settings
        self.counts: Counter[str] = Counter()
        # The tokenizer's own template shows which special tokens go where.
        probe = tokenizer.encode("a", "b")
        question, context = ([i for i, s in enumerate(probe.sequence_ids) if s == side] for side in (0, 1))
        if not question or not context or not 0 < question[0] < context[0]:
            raise UserError("this tokenizer does not put a [CLS] token before the question, so it is not supported.")
        ids = np.array(probe.ids, np.int32)
        self.prefix, self.suffix = ids[: question[0]], ids[context[-1] + 1 :]
        self.middle = ids[question[-1] + 1 : context[0]]
        self.segment: int = probe.type_ids[context[0]]

    def cut(self, examples: Iterable[Example]) -> Iterator[Window]:
        """Every example gets at least one window, in order. Lazy, so memory does not grow with their number."""
        rows, groups = count(), _groups(examples)
        encoded = self._encode(next(groups))
        # The tokenizer frees the interpreter, so it works on the next group while this one is cut.
        with ThreadPoolExecutor(1) as pool:
            for group in groups:
                following = pool.submit(self._encode, group)
                yield from self._cut_group(rows, *encoded)
                encoded = following.result()
        yield from self._cut_group(rows, *encoded)

    def _cut_group(
        self, rows: Iterator[int], group: list[Example], contexts: dict[str, Encoding], questions: list[Encoding]
    ) -> Iterator[Window]:
        passages = {text: (np.array(own.ids, np.int32), _offsets(own, text)) for text, own in contexts.items()}
        for example, question in zip(group, questions, strict=True):
            windows = self._windows(next(rows), example, question.ids, *passages[example.context])
            self.counts["questions"] += 1
            self.counts["windows"] += len(windows)
            yield from windows

    def _encode(self, group: list[Example]) -> tuple[list[Example], dict[str, Encoding], list[Encoding]]:
        contexts = list(dict.fromkeys(example.context for example in group))
        encoded = self.tokenizer.encode_batch(list(map(_valid, contexts)), add_special_tokens=False)
        texts = [_valid(" ".join(example.question.split()).replace(" ?", "?")) for example in group]
        questions = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return group, dict(zip(contexts, encoded, strict=True)), questions

    def _windows(self, row: int, example: Example, question: list[int], ids: Ints, offsets: Ints) -> list[Window]:
        self.counts["questions cut short"] += len(question) > self.settings.question_length
        asked = np.array(question[: self.settings.question_length], np.int32)
        head = np.concatenate([self.prefix, asked, self.middle])
        length, overlap = self.settings.length, self.settings.overlap
        room = len(ids) + overlap + 1 if length is None else length - len(head) - len(self.suffix)
        label = _label(example, offsets)
        windows = []
        for first in range(0, max(len(ids) - overlap, 1), room - overlap):
            last = min(first + room, len(ids))
            start = end = 0
            if label and first <= label[0] and label[1] < last:
                start, end = (token - first + len(head) for token in label)
            windows.append(
                Window(
                    example=row,
                    question_start=len(self.prefix),
                    question_end=len(self.prefix) + len(asked),
                    context_start=len(head),
                    context_end=len(head) + last - first,
                    first_token=first,
                    segment=self.segment,
                    start=start,
                    end=end,
                    input_ids=np.concatenate([head, ids[first:last], self.suffix]),
                    offsets=offsets[first:last],
                )
            )
        self.counts["questions with several windows"] += len(windows) > 1
        self.counts["answers in no window"] += bool(example.references) and not any(w.start for w in windows)
        return windows


def _groups(examples: Iterable[Example]) -> Iterator[list[Example]]:
    group: list[Example] = []
    size = 0
    for example in examples:
        new_passage = not group or example.context != group[-1].context
        if new_passage and size > CHARACTERS_AT_ONCE:
            yield group
            group, size = [], 0
        group.append(example)
        size += len(example.question) + new_passage * len(example.context)
    yield group


def _valid(text: str) -> str:
    """No-break spaces and halves of surrogate pairs each become one other character, so offsets hold."""
    return text if text.isascii() else text.replace("\u00a0", " ").encode(errors="replace").decode()


def _label(example: Example, offsets: Ints) -> tuple[int, int] | None:
    """The smallest span of tokens that covers the first answer."""
    if not example.answers or (answer := example.answers[0]).start == UNPLACED:
        return None
    starts, ends = offsets[:, 0], offsets[:, 1]
    inside = ((ends > answer.start) & (starts < answer.end) & (starts < ends)).nonzero()[0]
    return (int(inside[0]), int(inside[-1])) if len(inside) else None


def _offsets(encoding: Encoding, context: str) -> Ints:
    """Each token's characters, without the space that some tokenizers include, and never half a letter."""
    offsets = np.fromiter(chain.from_iterable(encoding.offsets), np.int32, 2 * len(encoding)).reshape(-1, 2)
    codes = np.frombuffer(context.encode("utf-32-le", "surrogatepass"), np.uint32)
    visible = np.flatnonzero(~_IS_SPACE.take(codes, mode="clip"))
    first, last = np.searchsorted(visible, offsets.T)
    real = first < last
    offsets[real, 0], offsets[real, 1] = visible[first[real]], visible[last[real] - 1] + 1
    offsets[~real, 0] = offsets[~real, 1]
    if not context.isascii() and _JOINS.search(context):
        # Accents, jamo and joined emoji are several code points; an answer takes all or none.
        starts, ends = np.arange(len(context) + 1), np.arange(len(context) + 1)
        for cluster in regex.finditer(r"\X", context):
            if len(cluster[0]) > 1 and not cluster[0][0].isspace():
                inside = slice(cluster.start() + 1, cluster.end())
                starts[inside], ends[inside] = cluster.span()
        offsets[real, 0], offsets[real, 1] = starts[offsets[real, 0]], ends[offsets[real, 1]]
    return offsets
