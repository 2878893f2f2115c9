"""Score a model during training, with fixed decoder settings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from qa.config.published import LONGEST_ANSWER
from qa.data.example import Example
from qa.evaluate.metrics import grade, has_unanswerable
from qa.inference.answers import Decoder
from qa.inference.backends.pytorch import predict
from qa.models.base import QAModel
from qa.text.window import Window, by_question

# The decoder's and scorer's code are left out of a model's key, so that work on them retrains nothing.
# Raise this when a change to either could make another checkpoint win.
SELECTION_VERSION = 1
SAMPLES = 3


@dataclass
class Validation:
    sets: Sequence[tuple[Sequence[Example], Sequence[Window]]]
    allow_null: bool

    def __call__(self, model: QAModel, poll: Callable[[], None]) -> tuple[dict[str, float], list[tuple[str, str, str]]]:
        """Pooled scores, and a few answers to read. `poll` may raise, to stop early."""
        decoder = Decoder("best", LONGEST_ANSWER, 0.0, 1.0, self.allow_null)
        grades, samples = [], []
        for examples, windows in self.sets:
            rules = has_unanswerable(examples)
            for number, scored in enumerate(by_question(predict(model, _polling(windows, poll)))):
                example = examples[scored[0].window.example]
                text = decoder.decode(scored, example.context)[0].text
                grades.append(grade(text, example.references, rules))
                if number < SAMPLES:
                    samples.append((example.question, " | ".join(example.references), text))
        figures = {
            "val_f1": 100 * sum(g.f1 for g in grades) / len(grades),
            "val_exact_match": 100 * sum(g.exact_match for g in grades) / len(grades),
        }
        return figures, samples


def _polling(windows: Iterable[Window], poll: Callable[[], None]) -> Iterator[Window]:
    for window in windows:
        poll()
        yield window
