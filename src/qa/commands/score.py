import logging
from argparse import Namespace

from qa.commands.output import print_json
from qa.data.check import require_distinct_ids
from qa.data.predictions import read_predictions
from qa.data.read import Use, read_examples
from qa.errors import UserError, quote
from qa.score import score_sets

log = logging.getLogger(__name__)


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
