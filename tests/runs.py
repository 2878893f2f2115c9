"""Whole training runs on tiny models, with no workflow around them."""

from dataclasses import replace

import torch
from safetensors.torch import load_file
from tiny import SMALL, sample, settings
from tokenizers import Tokenizer

from qa.config.schema import Training
from qa.data.parquet import write_examples
from qa.files import read_json, write_json
from qa.text.cut import Cutter
from qa.text.parquet import write_windows
from qa.text.words import build_vocabulary
from qa.train.assignment import Assignment, PartFiles
from qa.train.run import train

SETS = ("recipes", "tickets", "leases")


class Runs:
    def __init__(self, folder, encoder=None):
        """With no encoder, the runs are BiDAF's."""
        self.folder, self.tokenizer = folder, folder / "tokenizer"
        if encoder:
            write_json({"name": str(encoder), "version": ""}, self.tokenizer / "source.json")
            (self.tokenizer / "tokenizer.json").write_bytes((encoder / "tokenizer.json").read_bytes())
        else:
            build_vocabulary([example for name in SETS for example in sample(name)], None, self.tokenizer)
        self.parts = [self._part(name, "train", sample(name)[:14]) for name in SETS]
        self.val = [self._part("search", "val", sample("search")[:15])]

    def _part(self, name, split, examples):
        part = PartFiles(name, split, None, *(str(self.folder / f"{name}.{kind}") for kind in ("examples", "windows")))
        write_examples(examples, part.examples)
        cutter = Cutter(Tokenizer.from_file(str(self.tokenizer / "tokenizer.json")), SMALL)
        write_windows(cutter.cut(examples), part.windows)
        return part

    def assignment(self, origin="encoder", parents=(), **changes):
        # A large epsilon, or Adam would blow rounding errors up into whole steps.
        own = settings(**{"windows": SMALL, "learning_rate": 1e-3, "epsilon": 1e-3, "evaluate_every": 4} | changes)
        own = Training(**own.model_dump(include=set(Training.model_fields)))
        held_out, select = (self.parts, []) if own.cross_validation else ([], self.val)
        parts = [] if origin in ("ensemble", "soup") else self.parts
        return Assignment(own, 7, origin, self.tokenizer, list(parents), parts, select, held_out, 99, None)

    def train(self, name, assignment, **fields):
        """Returns the model's folder. A second call under one name resumes the first."""
        for folder in (work := self.folder / f"{name}.work", target := self.folder / name):
            folder.mkdir(exist_ok=True)
        train(replace(assignment, **fields), work, target)
        return target


def saved_weights(folder):
    return {str(file.relative_to(folder)): load_file(file) for file in folder.rglob("*.safetensors")}


def assert_alike(first, second, tolerance):
    """Their weights and their curves."""
    torch.testing.assert_close(saved_weights(first), saved_weights(second), atol=tolerance, rtol=0)
    first, second = (read_json(folder / "training.json") for folder in (first, second))
    for key in ("steps", "best_step", "curve", "evaluations", "cross_validation"):
        torch.testing.assert_close(first.get(key), second.get(key), atol=10 * tolerance, rtol=0)


def switch_off_dropout(patch):
    patch.setattr(torch.nn.Dropout, "p", property(lambda _: 0.0, lambda *_: None), raising=False)
