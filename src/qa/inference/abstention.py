"""Find out whether a published model was taught to say "no answer". Nothing in its files says."""

from qa.config.published import LONGEST_ANSWER
from qa.data.example import Example
from qa.inference.answers import Decoder
from qa.inference.backend import Predict
from qa.text.cut import Cutter
from qa.text.window import by_question

# A passage, a question that it answers, and one that it only seems to: a model that never learnt to abstain guesses.
PROBES = [
    ("Mara Lind opened the shop in 1998.", "Who opened the shop?", "Who closed the school?"),
    ("The red train leaves Oslo at noon.", "When does the train leave?", "When does the blue ship arrive?"),
    ("The farm keeps forty sheep.", "How many sheep does the farm keep?", "How many horses does the zoo keep?"),
]


def can_abstain(predict: Predict, cutter: Cutter) -> bool:
    """Whether it answers most of the fair questions, and declines most of the others."""
    examples = [Example("", question, passage) for passage, *questions in PROBES for question in questions]
    decoder = Decoder("best", LONGEST_ANSWER, 0.0, 1.0, allow_null=True)
    scored = by_question(predict(cutter.cut(examples)))
    declined = [not decoder.decode(own, e.context)[0].text for e, own in zip(examples, scored, strict=True)]
    return sum(declined[::2]) < len(PROBES) / 2 < sum(declined[1::2])
