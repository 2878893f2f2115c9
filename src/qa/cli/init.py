"""Write a study that is ready to run."""

import json
import re
import shlex
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from qa.cli.options import FORMATS
from qa.errors import UserError
from qa.paths import SAMPLE
lazy from qa.config.load import default_study
lazy from qa.config.schema import Split
lazy from qa.data.read import Use, read_examples
lazy from qa.data.split import split_by_passage
lazy from qa.evaluate.metrics import has_unanswerable

SNAKEFILE = '''"""Runs the installed robust-qa workflow on the config.yaml beside it."""

from qa.paths import SNAKEFILE


include: str(SNAKEFILE)


rule study:
    default_target: True
    input:
        rules.all.input,
'''
OWN_CONFIG = """\
# Laid over robust-qa's own config.yaml, which has every default.
data:
  out_of_domain:
    - name: {name}
      file: {file}
      split: {{train: {share}}}    # the rest is the test split; no passage is in both
{limits}
experiments:
  # The model as it is published. deepset/roberta-base-squad2 is twice the size.
  baseline: {{encoder: deepset/tinyroberta-squad2, epochs: 0, allow_null: {allow_null}}}
  # `aug` and `dat_aug` extend this, which would otherwise inherit the baseline's 0 epochs.
  originals: {{epochs: 2}}

# For `aug` and `dat_aug`: a translator that a laptop can run.
augment: {{model: google/flan-t5-base, pivots: [de, fr], repeats: 1}}

report:
  # `best` is that model, tuned on your training questions by the recommended recipe.
  experiments: [baseline, best]
"""
TRAIN_SHARE = 0.6
# Passage text, counted once per question, that a laptop gets through in minutes.
CHARACTERS = {"train": 400_000, "test": 2_000_000}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder")
    parser.add_argument("--data", metavar="FILE", help=f"your labelled questions, in place of the sample: {FORMATS}")


def run(arguments: Namespace) -> None:
    folder = Path(arguments.folder)
    for name in ("config.yaml", "Snakefile"):
        if (folder / name).exists():
            raise UserError(f"{folder / name} exists already. Choose another folder.")
    if arguments.data:
        source = Path(arguments.data)
        copies, config, target = {source: Path("data", source.name)}, _own_config(source), "results/report.html"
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


def _own_config(source: Path) -> str:
    examples = read_examples(source, Use.TRAIN)
    if not examples[0].labelled:
        raise UserError(f"{source} has no answers to train on. A table needs a column named 'answer'.")
    try:
        parts = split_by_passage(examples, Split(train=TRAIN_SHARE), default_study().data_seed)
    except UserError:
        raise UserError(
            f"{source} has one passage, and testing needs one that training has not seen. "
            "Give each question the paragraph that answers it, not the whole document."
        ) from None
    limits = ""
    for split, budget in CHARACTERS.items():
        fitting = max(30, len(parts[split]) * budget // sum(len(example.context) for example in parts[split]))
        if fitting < len(parts[split]):
            limits += f"      max_{split}: {fitting}    # of {len(parts[split])}, to finish in minutes\n"
            print(f"To finish in minutes, max_{split} takes {fitting} of the {len(parts[split])} {split} questions.")
    name = re.sub(r"[^A-Za-z0-9]+", "_", source.name.partition(".")[0]).strip("_") or "questions"
    return OWN_CONFIG.format(
        name=json.dumps(name),
        file=json.dumps(f"data/{source.name}", ensure_ascii=False),
        share=TRAIN_SHARE,
        limits=limits,
        allow_null=json.dumps(has_unanswerable(examples)),
    )
