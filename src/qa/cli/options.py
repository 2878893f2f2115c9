"""Arguments that several commands share."""

import logging
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from qa.config.registry import DECODERS
lazy from qa.hardware import collect_less, keep_freed_memory
lazy from qa.inference.options import Options
lazy from qa.inference.reader import Reader

FORMATS = "SQuAD or MRQA JSON, flat JSON or JSONL, CSV, TSV, xlsx or Parquet"
MODEL = "deepset/tinyroberta-squad2"
log = logging.getLogger(__name__)


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", default=MODEL, help=f"a folder, such as results/models/best, or a Hub name; default: {MODEL}"
    )
    parser.add_argument("--decode", help=f"{', '.join(DECODERS)}; default: the model's own")
    parser.add_argument("--rule", help="published or practical; default: the model's own, but practical for documents")
    parser.add_argument(
        "--allow-null",
        action=BooleanOptionalAction,
        help="let the model say that there is no answer; default: if it was taught to",
    )
    parser.add_argument("--threshold", type=float, help="how far null must lead the best span to win")
    parser.add_argument(
        "--min-accuracy", type=float, metavar="SHARE", help="answer only when this share is right, such as 0.9"
    )
    parser.add_argument("--max-answer-tokens", type=int, metavar="N")
    parser.add_argument("--precision", choices=["auto", "bf16", "fp32"], default="auto")
    parser.add_argument("--revision", help="a Hub commit, branch or tag")
    parser.add_argument("--head", metavar="MODULE:CLASS", help="import this head, for a model that has your own")


def add_top_k(parser: ArgumentParser) -> None:
    parser.add_argument("--top-k", type=int, default=1, metavar="K", help="give this many answers")


def add_search_arguments(parser: ArgumentParser, paths: str) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=paths)
    parser.add_argument("--passages", type=int, metavar="N", help="read this many for a question; more take longer")


def load_reader(arguments: Namespace) -> Reader:
    keep_freed_memory()
    collect_less()
    reader = Reader.load(**{name: value for name, value in vars(arguments).items() if name in Options.model_fields})
    if arguments.min_accuracy and (fitted := reader.decoder.calibration):
        trade = fitted.trade(arguments.min_accuracy)
        log.info(
            "Answering only at a probability of %.2f or more. That answers %.0f%% of the %d validation questions.",
            trade.score,
            100 * trade.answered,
            fitted.questions,
        )
    return reader
