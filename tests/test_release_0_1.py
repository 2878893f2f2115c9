"""A study folder that release 0.1.0 built. tests/release_0_1/README.md says how."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from studies import Study

from qa import Reader
from qa.data.read import Use, read_examples
from qa.inference.backends.pytorch import load_model, predict
from qa.text.parquet import stream_scored

OLD = Path(__file__).with_name("release_0_1")
NAMES = ["baseline", "pointer", "mixed"]


@pytest.mark.parametrize("name", NAMES)
def test_a_model_gives_the_logits_and_answers_that_it_gave(name):
    (windows,) = OLD.glob("results/windows/*/own/val.parquet")
    stored = list(stream_scored(windows, OLD / f"results/logits/val/{name}/own.parquet"))
    model = load_model(OLD / "results/models" / name).eval()
    for then, now in zip(stored, predict(model, [own.window for own in stored]), strict=True):
        np.testing.assert_allclose(now.scores, then.scores, atol=1e-4)
    reader = Reader.load(OLD / "results/models" / name, precision="fp32")
    answers = {e.id: reader.answer(e.question, e.context)[0].text for e in read_examples(OLD / "val.json", Use.ASK)}
    assert answers == Study(OLD).json(f"results/predictions/val/{name}.json")


def test_its_store_is_kept_until_the_study_is_rebuilt_to_the_same_scores(tmp_path, qa):
    old, study = Study(OLD), Study(shutil.copytree(OLD, tmp_path / "study"))
    entry = old.json("results/models/baseline/qa.json")["stored"]
    for place in (f"store/{entry}/finished", "trained/baseline"):
        shutil.copytree(OLD / "results/models/baseline", study.folder / "results" / place)
    assert qa("prune", study.folder, "--delete")[1] == "Nothing stored is unused.\n"

    study.run(target := "results/val/baseline.json")
    then, now = old.json(target), study.json(target)
    assert now.keys() >= then.keys()
    assert (now["f1"], now["course"]) == (then["f1"], then["course"])
    assert entry in qa("prune", study.folder)[1]
