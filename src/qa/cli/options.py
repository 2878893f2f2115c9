"""Arguments that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from qa.config.registry import DECODERS
lazy from qa.hardware import collect_less, keep_freed_memory
lazy from qa.inference.reader import Reader

FORMATS = "SQuAD or MRQA JSON, flat JSON or JSONL, CSV, TSV, xlsx or Parquet"


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a folder, such as results/models/best, or a Hub name")
    parser.add_argument("--top-k", type=int, default=1, metavar="K", help="give this many answers")
    parser.add_argument("--decode", help=f"{', '.join(DECODERS)}; default: the model's own")
    parser.add_argument(
        "--allow-null",
        action=BooleanOptionalAction,
        help="let the model say that there is no answer; default: if it was trained here to",
    )
    parser.add_argument("--threshold", type=float, help="how far null must lead the best span to win")
    parser.add_argument("--max-answer-tokens", type=int, metavar="N")
    parser.add_argument("--precision", choices=["auto", "bf16", "fp32"], default="auto")
    parser.add_argument("--revision", help="a Hub commit, branch or tag")
    parser.add_argument("--head", metavar="MODULE:CLASS", help="import this head, for a model that has your own")


def load_reader(arguments: Namespace) -> Reader:
    keep_freed_memory()
    collect_less()
    names = ("decode", "allow_null", "threshold", "max_answer_tokens", "precision", "revision", "head")
    return Reader.load(arguments.model, **{name: getattr(arguments, name) for name in names})
