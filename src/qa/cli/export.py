"""Write a small, fast copy of a model, which answers on a CPU without torch; prints what its check found."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from qa.cli.options import FORMATS
from qa.cli.output import print_json
from qa.export import MAX_LOSS
lazy from qa.data.read import Use, read_examples
lazy from qa.export.run import export
lazy from qa.hardware import collect_less, keep_freed_memory


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a folder, such as results/models/best, or a Hub name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", nargs="+", default=[], metavar="FILE", help=f"questions to check it on: {FORMATS}")
    parser.add_argument(
        "--max-loss", type=float, default=MAX_LOSS, metavar="F1", help="the most F1 to lose; default: %(default)s"
    )
    parser.add_argument("--revision", help="a Hub commit, branch or tag")


def run(arguments: Namespace) -> None:
    keep_freed_memory()
    collect_less()
    examples = [example for path in arguments.data for example in read_examples(path, Use.SCORE)]
    print_json(export(arguments.model, arguments.folder, examples, arguments.max_loss, arguments.revision))
