"""Score predictions against labelled files; prints JSON."""

import logging
from argparse import ArgumentParser, Namespace

from qa.cli.options import FORMATS
from qa.cli.output import print_json
from qa.errors import UserError, quote
lazy from qa.data.check import require_distinct_ids
lazy from qa.data.predictions import read_predictions
lazy from qa.data.read import Use, read_examples
lazy from qa.evaluate.metrics import score_sets

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gold", nargs="+", metavar="GOLD", help=FORMATS)
    parser.add_argument("predictions", metavar="PREDICTIONS", help="JSON from id to text, or CSV with Id,Predicted")


def run(arguments: Namespace) -> None:
    sets = {path: read_examples(path, Use.SCORE) for path in arguments.gold}
    for path, examples in sets.items():
        if not examples[0].labelled:
            raise UserError(f"{path} has no answers to score against.")
    require_distinct_ids(sets)
    predictions = read_predictions(arguments.predictions)
    ids = [example.id for examples in sets.values() for example in examples]
    unknown = len(predictions.keys() - ids)
    if predictions and unknown == len(predictions):
        raise UserError(
            f"{arguments.predictions}: none of its ids, such as {quote(next(iter(predictions)))}, is a gold "
            f"question's, such as {quote(ids[0])}."
        )
    result = score_sets(sets, predictions) | {"unknown_ids": unknown}
    if result["missing"]:
        log.warning("%d questions have no prediction, and score 0.", result["missing"])
    if len(sets) == 1:
        del result["sets"]
    print_json(result)
