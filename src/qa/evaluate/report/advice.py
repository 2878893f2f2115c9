"""Say which model to use, and how sure that is. Backticks mark code."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qa.evaluate.report.collect import Contest, Entrant
from qa.evaluate.report.describe import Facts, listed, named
from qa.evaluate.report.tables import Row, difference_rows
from qa.evaluate.statistics import POWER, TOO_CLOSE

TINY = 0.5  # F1. A smaller gap is not worth labelling for.


class Advice(NamedTuple):
    headline: str
    reasons: list[str]
    is_clear: bool


def advise(contest: Contest, rows: Sequence[Row], facts: Mapping[str, Facts]) -> Advice:
    """`rows` are the differences of `contest.fair`."""
    first, entrants = contest.entrants[0], {entrant.name: entrant for entrant in contest.fair.entrants}
    if first.saw_the_questions or contest.repeated.all():
        paths = named(facts[name].path for name in entrants)
        reason = "Training asked these same questions, so they can be answered from memory. Score on new ones."
        return Advice("These scores cannot say which model to use.", [reason, f"Delivered: {paths}."], False)

    better, close = ([row for row in rows if row["verdict"] == verdict] for verdict in ("better", TOO_CLOSE))
    ahead = [row for row in close if row["f1_difference"] >= TINY]
    top = max(better or ahead, key=lambda row: row["f1_difference"], default=None)
    chosen = entrants[top["experiment"] if top else first.name]
    use = f"`{chosen.name}`, in `{facts[chosen.name].path}`"
    if top:
        gap = f"It scores {top['f1_difference']:.1f} F1 above `{first.name}`"
        gap += f" (plausibly {top['f1_difference_low']:+.1f} to {top['f1_difference_high']:+.1f})"
    if top and better:
        headline, reasons = f"Use {use}.", [f"{gap}, which is more than luck explains."]
        rivals = difference_rows(contest.fair, chosen)
        if level := [row["experiment"] for row in rivals if row["verdict"] == TOO_CLOSE]:
            reasons.append(f"Against {named(level)}, it is too close to call.")
    elif top:
        headline = f"The best guess is {use}, but its lead is too close to call."
        reasons = [f"{gap}, which could be luck.", to_settle(top)]
    elif close:
        names = named(row["experiment"] for row in close)
        headline, reasons = f"Keep {use}.", [f"Nothing was shown to beat it. Against {names}, it is too close to call."]
    else:
        worse = [row["experiment"] for row in rows if row["verdict"] == "worse"]
        reason = f"It clearly beats {named(worse)}." if worse else "No other model could be compared with it."
        headline, reasons = f"Use {use}.", [reason]

    if contest.fair is not contest:
        reasons.append(f"Questions that training also asked are left out: {contest.repeated.sum():,} of them.")
    if decodes_differently(chosen, first, facts):
        reasons.append("The two also pick answers by different decoder settings, so the gap is not training's alone.")
    if uses := chosen.result["optimistic"]:
        reasons.append(f"Its score is optimistic, because these questions also {listed(uses)}.")
    return Advice(headline, reasons, bool(better) or {row["verdict"] for row in rows} == {"worse"})


def to_settle(row: Row) -> str:
    """What it would take to call a difference that is too close."""
    more = row["more_questions"]
    if more is None:
        return "All the questions are on one passage; a verdict needs several passages, or `folds: 5`."
    if abs(row["f1_difference"]) < TINY:
        return f"The measured gap is under {TINY} F1: if that is real, it is too small to be worth more labels."
    if math.isinf(more):
        return "More questions would not settle it, because the seeds differ too much: add `seeds`."
    rounded = 10 * max(1, math.ceil(float(f"{more:.2g}") / 10))
    return f"If the gap is as measured, about {rounded:,} more labelled questions would settle it ({POWER:.0%} chance)."


def decodes_differently(entrant: Entrant, first: Entrant, facts: Mapping[str, Facts]) -> bool:
    """Whether a difference mixes that of the weights with that of the decoder."""
    return facts[entrant.name].weights != facts[first.name].weights and _decoding(entrant) != _decoding(first)


def decoder_notes(contest: Contest, facts: Mapping[str, Facts]) -> list[str]:
    first, notes = contest.entrants[0], []
    for entrant in contest.entrants:
        if decodes_differently(entrant, first, facts):
            own = {key: value for key, value in _decoding(entrant).items() if value != _decoding(first)[key]}
            settings = listed(f"`{key}: {json.dumps(value).strip('"')}`" for key, value in own.items())
            notes.append(
                f"`{entrant.name}` differs from `{first.name}` in its weights and also in its decoder ({settings}), "
                "so the difference includes the decoder's. To see training's alone, give both the same decoder."
            )
    return notes


def _decoding(entrant: Entrant) -> dict[str, object]:
    """As it was asked for, since fitted numbers always differ."""
    return entrant.result["settings"]["decoder"] | {"allow_null": entrant.result["decoder"]["allow_null"]}
