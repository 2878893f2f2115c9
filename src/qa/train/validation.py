"""Score a model during training, with fixed decoder settings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from qa.config.published import LONGEST_ANSWER
from qa.data.example import Example
from qa.evaluate.metrics import grade, has_unanswerable
from qa.inference.answers import Decoder
from qa.inference.backends.pytorch import predict
from qa.inference.helpers import starmap
from qa.models.base import QAModel
from qa.text.window import Window
from qa.train.team import ALONE, Team

# The decoder's and scorer's code are left out of a model's key, so that work on them retrains nothing.
# Raise this when a change to either could make another checkpoint win.
SELECTION_VERSION = 1
SAMPLES = 3


class _Question(NamedTuple):
    example: Example
    windows: list[Window]
    squad2_rules: bool
    shown: bool


class Validation:
    def __init__(
        self, sets: Sequence[tuple[Sequence[Example], Sequence[Window]]], allow_null: bool, team: Team = ALONE
    ) -> None:
        """Each worker of `team` answers its share of the questions."""
        self.decoder, self.team = Decoder("best", LONGEST_ANSWER, 0.0, 1.0, allow_null), team
        self.questions: list[_Question] = []
        for examples, windows in sets:
            rules = has_unanswerable(examples)
            asked = [(examples[row], list(own)) for row, own in groupby(windows, lambda window: window.example)]
            self.questions += [_Question(*own, rules, n < SAMPLES) for n, own in enumerate(team.share(asked))]

    def __call__(self, model: QAModel, poll: Callable[[], None]) -> tuple[dict[str, float], list[tuple[str, str, str]]]:
        """Pooled scores, and a few answers to read. `poll` may raise, to stop early."""
        scored = predict(model, _polling((window for own in self.questions for window in own.windows), poll))
        to_decode = ((list(islice(scored, len(own.windows))), own.example.context) for own in self.questions)
        grades, samples = [], []
        for question, (answer,) in zip(self.questions, starmap(self.decoder.decode, to_decode), strict=True):
            example = question.example
            grades.append(grade(answer.text, example.references, question.squad2_rules))
            if question.shown:
                samples.append((example.question, " | ".join(example.references), answer.text))
        sums = [sum(g.f1 for g in grades), sum(g.exact_match for g in grades), len(grades)]
        f1, exact_match, count = self.team.totals(sums)
        return {"val_f1": 100 * f1 / count, "val_exact_match": 100 * exact_match / count}, samples


def _polling(windows: Iterable[Window], poll: Callable[[], None]) -> Iterator[Window]:
    for window in windows:
        poll()
        yield window
