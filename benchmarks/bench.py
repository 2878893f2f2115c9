"""What the benchmarks share: questions of any number, a study around them, and a timed process."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from qa.data.example import Example
from qa.data.read import Use, read_examples
from qa.data.split import sample
from qa.paths import SAMPLE, SNAKEFILE

PRETRAINED = "distilbert/distilbert-base-uncased"
# A small process of its own, since a child's peak memory starts at its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Bench:
    def __init__(self, folder: Path, examples: list[Example], options: argparse.Namespace) -> None:
        self.folder, self.examples, self.options = folder, examples, options

    def copies(self, count: int) -> list[Example]:
        """Each copy of the data gets passages of its own, so they repeat only as often as they do there."""
        return [
            example._replace(context=f"{example.context} {i // len(self.examples)}")
            for i, example in enumerate(islice(cycle(self.examples), count))
        ]

    def questions(self, count: int) -> list[Example]:
        return list(islice(cycle(sample(self.examples, count, 0)), count))

    def write(self, name: str, examples: list[Example]) -> Path:
        rows = [
            {
                "id": f"{name}{i}",
                "question": e.question,
                "context": e.context,
                "answers": [a._asdict() for a in e.answers],
            }
            for i, e in enumerate(examples)
        ]
        (path := self.folder / f"{name}.json").write_text(json.dumps(rows))
        return path

    def study(self, sets: dict[str, list[Example]], **config: Any) -> None:
        data = [{"name": name, "train": str(self.write(name, examples))} for name, examples in sets.items()]
        self.configure(data={"in_domain": data}, **config)

    def configure(self, **config: Any) -> None:
        (self.folder / "config.yaml").write_text(json.dumps(config))

    def snakemake(self, *arguments: str) -> Timing:
        return self.time(
            "-m", "snakemake", "-s", SNAKEFILE, "-d", self.folder, *arguments, "--cores", self.options.cores
        )

    def time(self, *arguments: object) -> Timing:
        threads = {f"{name}_NUM_THREADS": str(self.options.cores) for name in ("OMP", "RAYON")}
        command = [sys.executable, "-S", "-c", STOPWATCH, sys.executable, *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads)
        if process.returncode:
            sys.exit(process.stderr)
        seconds, kilobytes = map(float, process.stderr.split()[-2:])
        return Timing(seconds, kilobytes / 1024, process.stdout)


def command_line(description: str | None, parts: tuple[str, ...]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="*", help="labelled questions; default: the sample's, repeated")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    return parser


def run_parts(kind: type[Bench], options: argparse.Namespace) -> None:
    """Each part is a method of `kind`, and gets an empty folder."""
    examples = [e for path in options.data or sorted(SAMPLE.glob("data/*")) for e in read_examples(path, Use.TRAIN)]
    for part in options.only:
        with tempfile.TemporaryDirectory() as folder:
            getattr(kind(Path(folder), examples, options), part)()
