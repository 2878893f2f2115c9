"""The `qa` command. Each subcommand is a module, with its help as its docstring, `add_arguments` and `run`.

All are imported for `--help`, so each imports lazily what it runs.
"""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from qa import __version__
from qa.errors import UserError

COMMANDS = ("init", "check", "predict", "ask", "extract", "score", "export", "prune")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="qa", description="Extractive question answering. Train with snakemake.")
    root.add_argument("--version", action="version", version=__version__)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"qa.cli.{name}")
        module.add_arguments(own := commands.add_parser(name, help=module.__doc__, description=module.__doc__))
        own.set_defaults(run=module.run)
    return root


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    log = logging.getLogger("qa")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"Error: this needs {error.name}, which is not installed. Install robust-qa whole.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
