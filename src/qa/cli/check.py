"""Say what was read from files, and what is wrong with them."""

from argparse import ArgumentParser, Namespace
from typing import Any

from qa.cli.options import FORMATS
from qa.cli.output import print_json
from qa.config.published import LONGEST_ANSWER
from qa.errors import quote
lazy from qa.data.check import contradictions, describe, overlaps
lazy from qa.data.read import Reading, Use, read_file

STOPS = {"ASK": "any use", "SCORE": "scoring and training", "TRAIN": "training"}
CONTRADICTIONS_SHOWN = 20  # Public sets have thousands; --json lists them all.
SHARED = (
    "{files[0]} and {files[1]} share {passages} passages, {questions} questions on them, {ids} ids, "
    "and {answers} pairs of question and answer on any passage."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=FORMATS)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> None:
    """Print the findings, then fail if there are problems."""
    readings = {path: read_file(path) for path in arguments.files}
    files = {path: _findings(reading) for path, reading in readings.items()}
    shared = overlaps({path: reading.examples for path, reading in readings.items()})
    ok = not any(reading.problems for reading in readings.values())
    if arguments.json:
        totals = {key: sum(own[key] for own in files.values()) for key in ("questions", "unanswerable")}
        print_json(
            {"ok": ok, **totals, "files": [{"file": path} | own for path, own in files.items()], "shared": shared}
        )
    else:
        for path, findings in files.items():
            print("\n  ".join([f"{path}", *_lines(findings)]))
        for pair in shared:
            print(SHARED.format(**pair))
    for reading in readings.values():
        reading.require(Use.TRAIN)


def _findings(reading: Reading) -> dict[str, Any]:
    problems = [{"place": p.place, "cause": p.cause, "stops": STOPS[p.spoils.name]} for p in reading.problems]
    contradicted = [
        {
            "question": pair[0].question,
            "places": [reading.places[example.id] for example in pair],
            "answers": [example.references[0] if example.references else "" for example in pair],
        }
        for pair in contradictions(reading.examples)
    ]
    return describe(reading.examples) | {
        "encoding": reading.encoding,
        "documents": [str(path) for path in reading.documents],
        "notes": +reading.notes,
        "contradictions": contradicted,
        "problems": problems,
    }


def _lines(findings: dict[str, Any]) -> list[str]:
    labels = f"{findings['unanswerable']} unanswerable" if findings["labelled"] else "no answers (unlabelled)"
    lines = [f"{findings['questions']} questions on {findings['passages']} passages; {labels}"]
    if findings["encoding"]:
        lines.append(f"encoding: {findings['encoding']}")
    lines += [
        f"{kind} length: median {own['median']:g} words, longest {own['longest']}"
        for kind, own in findings["words"].items()
        if own
    ]
    counts = findings["notes"] | {
        "documents read": len(findings["documents"]),
        "questions that repeat another on the same passage": findings["repeated_questions"],
        f"answers over {LONGEST_ANSWER} words, too long to be predicted whole": findings["answers_too_long"],
        "questions with contradictory answers": findings["contradicted_questions"],
    }
    lines += [f"{count} {what}" for what, count in counts.items() if count]
    lines += [_contradiction(**own) for own in findings["contradictions"][:CONTRADICTIONS_SHOWN]]
    return lines + (["{place}: {cause} (stops {stops})".format(**p) for p in findings["problems"]] or ["no problems"])


def _contradiction(question: str, places: list[str], answers: list[str]) -> str:
    said = (f"{quote(text) if text else 'no answer'} in {place}" for place, text in zip(places, answers, strict=True))
    return f"  {quote(question)} has {', but '.join(said)}"
