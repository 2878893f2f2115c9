"""Write a study that is ready to run."""

import json
import logging
import math
import os
import re
import shlex
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from qa.cli.options import FORMATS
from qa.errors import UserError
from qa.paths import SAMPLE
lazy from qa.data.example import fingerprint
lazy from qa.data.read import Use, read_file

SNAKEFILE = '''"""Runs the installed robust-qa workflow on the config.yaml beside it."""

from qa.paths import SNAKEFILE


include: str(SNAKEFILE)


rule study:
    default_target: True
    input:
        rules.all.input,
'''
OWN_SET = """\
    - name: {name}
      train: {file}
      folds: {folds}    # each fold is scored by a model trained on the others; the delivered one learns them all
"""
OWN_CONFIG = """\
# Laid over robust-qa's defaults and the papers' experiments; see docs/configuration.md.
data:
  out_of_domain:
{sets}
experiments:
  # The model as it is published, decoded as `best` is. deepset/roberta-base-squad2 is twice the size.
  baseline: {{encoder: deepset/tinyroberta-squad2, epochs: 0, decoder: {{method: consensus, rule: practical}}}}
  # `aug` and `dat_aug` extend this, which would otherwise inherit the baseline's 0 epochs.
  originals: {{epochs: 2}}

# For `aug` and `dat_aug`: a translator that a laptop can run.
augment: {{model: google/flan-t5-base, pivots: [de, fr], repeats: 1}}

report:
  # `best` is that model, tuned on your questions by the recommended recipe.
  experiments: [baseline, best]
  splits: [test]
"""
# Each fold costs about one training, so more text gets fewer. In characters, of which a question counts only so many.
FOLDS, CHARACTERS_A_QUESTION = {5: 60_000, 3: 1_000_000, 2: math.inf}, 4000
log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder")
    parser.add_argument(
        "--data",
        action="append",
        type=Path,
        default=[],
        metavar="FILE",
        help=f"your labelled questions, in place of the sample; may be repeated: {FORMATS}",
    )


def run(arguments: Namespace) -> None:
    folder = Path(arguments.folder)
    for name in ("config.yaml", "Snakefile"):
        if (folder / name).exists():
            raise UserError(f"{folder / name} exists already. Choose another folder.")
    if arguments.data:
        (config, copies), target = _own_study(arguments.data, folder), "results/report.html"
    else:
        copies = {file: file.relative_to(SAMPLE) for file in sorted(SAMPLE.glob("data/*"))}
        config, target = (SAMPLE / "config.yaml").read_text(encoding="utf-8"), "results/test/dat_aug.json"
    for source, copy in copies.items():
        if (folder / copy).exists() and (folder / copy).read_bytes() != source.read_bytes():
            raise UserError(f"{folder / copy} exists already, with other contents. Choose another folder.")

    (folder / "data").mkdir(parents=True, exist_ok=True)
    for source, copy in copies.items():
        if not (folder / copy).exists():
            shutil.copyfile(source, folder / copy)
    (folder / "config.yaml").write_text(config, encoding="utf-8")
    (folder / "Snakefile").write_text(SNAKEFILE, encoding="utf-8")
    print(f"The study is ready. Run:\n\n  cd {shlex.quote(str(folder))}\n  snakemake {target} --cores 2")


def _own_study(sources: list[Path], folder: Path) -> tuple[str, dict[Path, Path]]:
    """The config, and the files to copy into the study."""
    readings = [read_file(source) for source in sources]
    size = sum(min(len(e.context), CHARACTERS_A_QUESTION) for own in readings for e in own.require(Use.TRAIN))
    sets, copies = {}, {}
    for source, reading in zip(sources, readings, strict=True):
        if not reading.examples[0].labelled:
            raise UserError(f"{source} has no answers to train on. A table needs a column named 'answer'.")
        if (name := re.sub(r"[^A-Za-z0-9]+", "_", source.name.partition(".")[0]).strip("_") or "questions") in sets:
            raise UserError(f"two of the files would both be the set '{name}'. Rename one.")
        # A sheet finds its documents from where it lies.
        if reading.documents:
            place = Path(os.path.relpath(source.absolute().parent.resolve() / source.name, folder.resolve()))
        else:
            place = copies[source] = Path("data", source.name)
        units = max(len({fingerprint(getattr(e, key)) for e in reading.examples}) for key in ("context", "question"))
        folds = min(units, next(count for count, most in FOLDS.items() if size <= most))
        values = {"name": name, "file": place.as_posix(), "folds": folds if folds > 1 else None}
        sets[name] = OWN_SET.format(**{key: json.dumps(value, ensure_ascii=False) for key, value in values.items()})
        log.info("The study reads its %d labels from %s.", len(reading.examples), os.path.normpath(folder / place))
    return OWN_CONFIG.format(sets="".join(sets.values())), copies
