"""The `qa` command: its arguments, and how its errors are shown."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from qa import __version__
from qa.errors import UserError

FORMATS = "SQuAD or MRQA JSON, flat JSON or JSONL, CSV, TSV, xlsx or Parquet"


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="qa", description="Extractive question answering. Train with snakemake.")
    root.add_argument("--version", action="version", version=__version__)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text)

    init = command("init", "write a study that is ready to run")
    init.add_argument("folder")
    init.add_argument("--data", metavar="FILE", help=f"your labelled questions, in place of the sample: {FORMATS}")

    check = command("check", "say what was read from files, and what is wrong with them")
    check.add_argument("files", nargs="+", metavar="FILE", help=FORMATS)
    check.add_argument("--json", action="store_true", help="print JSON")

    predict = command("predict", "answer a file of questions; prints JSON from id to text")
    predict.add_argument("file", help=FORMATS)
    predict.add_argument("--details", action="store_true", help="print each question's answers, offsets and scores")

    ask = command("ask", "answer one question about a text file")
    ask.add_argument("question")
    ask.add_argument("file", help="UTF-8 text, or - for standard input")

    for reading in (predict, ask):
        reading.add_argument("--model", required=True, help="a folder, such as results/models/best, or a Hub name")
        reading.add_argument("--top-k", type=int, default=1, metavar="K", help="give this many answers")
        reading.add_argument(
            "--decode", choices=["best", "consensus", "course", "expected-f1"], help="default: the model's own"
        )
        reading.add_argument(
            "--allow-null",
            action=argparse.BooleanOptionalAction,
            help="let the model say that there is no answer; default: if it was trained here to",
        )
        reading.add_argument("--threshold", type=float, help="how far null must lead the best span to win")
        reading.add_argument("--max-answer-tokens", type=int, metavar="N")
        reading.add_argument("--precision", choices=["auto", "bf16", "fp32"], default="auto")
        reading.add_argument("--revision", help="a Hub commit, branch or tag")

    score = command("score", "score predictions against labelled files; prints JSON")
    score.add_argument("gold", nargs="+", metavar="GOLD", help=FORMATS)
    score.add_argument("predictions", metavar="PREDICTIONS", help="JSON from id to text, or CSV with Id,Predicted")

    prune = command("prune", "list stored models and translations that no result uses")
    prune.add_argument("folder", nargs="?", default=".", help="the study; default: this folder")
    prune.add_argument("--delete", action="store_true", help="delete what is listed")
    prune.add_argument("--unfinished", action="store_true", help="include checkpoints of runs that were stopped")
    return root


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    log = logging.getLogger("qa")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        import_module(f"qa.commands.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
