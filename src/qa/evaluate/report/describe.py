"""Say what an experiment is, in a sentence made from its settings. Backticks mark code."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

DECODING = {
    "consensus": "answers with the span that its likeliest spans agree on",
    "course": "picks answers as the course's code did",
    "expected_f1": "answers with the span of highest expected F1",
}


class Facts(NamedTuple):
    name: str
    path: str  # Of the delivered model.
    weights: str  # The run that trains it.
    settings: dict[str, Any]
    trained_on: list[str]
    paraphrased: list[str]


def describe(experiments: Sequence[Facts]) -> dict[str, str]:
    """Where several would get the same sentence, each also gets the settings that tell them apart."""
    plain, sentences = {own.name: _sentence(own) for own in experiments}, {}
    for own in experiments:
        twins = [other.settings for other in experiments if plain[other.name] == plain[own.name]]
        apart = {key: value for key, value in own.settings.items() if any(twin[key] != value for twin in twins)}
        settings = listed(f"`{key}: {json.dumps(value)}`" for key, value in apart.items())
        sentences[own.name] = plain[own.name] + (f", with {settings}." if apart else ".")
    return sentences


def listed(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def named(names: Iterable[str]) -> str:
    """As code, since a name such as `best` reads as a word otherwise."""
    return listed(f"`{name}`" for name in names)


def _sentence(facts: Facts) -> str:
    own, decoder = facts.settings, facts.settings["decoder"]
    start = f"The weights of `{facts.weights}`" if facts.weights != facts.name else _start(own) + _training(facts)
    habits = [
        DECODING.get(decoder["method"]),
        decoder["temperature"] == "fit" and "has its probabilities fitted on validation questions",
        decoder["threshold"] == "tune" and "learns from validation questions when to give no answer",
    ]
    return start + (f"; it {listed(filter(None, habits))}" if any(habits) else "")


def _start(own: dict[str, Any]) -> str:
    if own["start_from"]:
        return f"The model of `{own['start_from']}`"
    if own["experts"]:
        return f"A mixture of {named(own['experts'])}, with a gate that weighs them for each question"
    if own["ensemble"]:
        return f"The averaged scores of {named(own['ensemble'])}"
    if own["soup"]:
        return f"The averaged weights of {named(own['soup'])}"
    if own["architecture"] == "bidaf":
        return "BiDAF, a small recurrent network"
    head = "" if own["head"] == "linear" else f" with a `{own['head']}` answer layer"
    return f"`{own['encoder']}`{head}"


def _training(facts: Facts) -> str:
    own = facts.settings
    if not facts.trained_on:
        return ", with no further training"
    text = f", trained {'further ' * bool(own['start_from'])}on {listed(facts.trained_on)}"
    if own["train_on_val"]:
        text += ", validation questions included"
    if facts.paraphrased:
        copies = "plain copies" if own["repeat_originals"] else "reworded copies (paraphrases)"
        text += f", plus {copies} of {'them' if facts.paraphrased == facts.trained_on else listed(facts.paraphrased)}"
    if own["adversary"]:
        alike = "all sets" if len(facts.trained_on) > 1 else "originals and copies"
        text += f", with an adversary (weight {own['adversary']['weight']:g}) that pushes it to treat {alike} alike"
    return text
