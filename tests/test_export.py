"""`qa export`, and answering from what it writes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from studies import Study
from tiny import FAMILIES, sample

from qa import Reader, UserError
from qa.export import run
from qa.export.convert import SCHEMES, convert
from qa.inference.backends import exported as back_end
from qa.inference.backends.exported import Runner
from qa.inference.backends.library import openvino
from qa.paths import ROOT, SAMPLE

OLD = Path(__file__).with_name("release_0_1") / "results/models"
PAIRS = [(example.question, example.context) for example in sample("leases")[::3]]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def exported(encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert run.export(str(encoders("bert")), folder, [], max_loss=100)["scheme"] == "int8"
    return folder


def logits(reader):
    return np.concatenate([own.scores for own in reader.predict(reader.cutter.cut(sample("leases")[::3]))])


@pytest.mark.parametrize("family", [*FAMILIES, "deberta-v2"])
def test_the_graph_gives_torchs_logits(encoders, family):
    reader = Reader.load(encoders(family), precision="fp32", window=96, overlap=8)
    exact = logits(reader)
    reader.predict = Runner(convert(encoders(family), reader.longest))
    np.testing.assert_allclose(logits(reader), exact, atol=1e-3)


@pytest.mark.parametrize("family", [*FAMILIES, "deberta-v2"])
def test_int8_layers_run_as_convolutions_where_products_are_slow(encoders, family, monkeypatch):
    reader = Reader.load(encoders(family), precision="fp32", window=96, overlap=8)
    exact, windows = logits(reader), list(reader.cutter.cut(sample("leases")[::6]))
    graph, errors = SCHEMES["int8"](convert(encoders(family), reader.longest), windows), {}
    for slow in (True, False):
        monkeypatch.setattr(back_end, "multiplies_slowly", lambda slow=slow: slow)
        reader.predict = Runner(graph)
        kernels = reader.predict.compiled.get_runtime_model().get_ops()
        assert ("Convolution" in {own.get_rt_info()["layerType"].astype(str) for own in kernels}) == slow
        errors[slow] = np.abs(logits(reader) - exact).mean()
    assert errors[True] < 1.25 * errors[False] < 0.25 * exact.std()


def test_int8_is_near_the_model_and_smaller(exported, encoders):
    exact, rough = (logits(Reader.load(folder, precision="fp32")) for folder in (encoders("bert"), exported))
    assert np.corrcoef(exact.ravel(), rough.ravel())[0, 1] > 0.99
    assert (exported / "model.bin").stat().st_size < 0.4 * (encoders("bert") / "model.safetensors").stat().st_size


def test_a_scheme_that_loses_too_much_is_passed_over(tmp_path, monkeypatch, qa):
    def upside_down(graph, _):
        return openvino.Model([openvino.opset13.negative(graph.results[0].input_value(0))], graph.get_parameters())

    asked = tmp_path / "asked.jsonl"
    reader = Reader.load(OLD / "baseline", precision="fp32")
    answers = [own[0].text for own in reader.answer_many(PAIRS)]
    rows = [{"question": q, "context": c, "answer": a} for (q, c), a in zip(PAIRS, answers, strict=True)]
    asked.write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setattr(run, "FEWEST_LABELS", 1)
    monkeypatch.setattr(run, "SCHEMES", {"bad": upside_down})
    status, _, error = qa("export", OLD / "baseline", tmp_path / "out", "--data", asked)
    assert (status, "nothing was written" in error, (tmp_path / "out").exists()) == (1, True, False)

    run.SCHEMES["fp32"] = lambda graph, _: graph
    check = json.loads(qa("export", OLD / "baseline", tmp_path / "out", "--data", asked)[1])
    assert [check[key] for key in ("scheme", "changed", "f1")] == ["fp32", 0, 100]
    copy = Reader.load(tmp_path / "out")
    assert (copy.decoder, [own[0].text for own in copy.answer_many(PAIRS)]) == (reader.decoder, answers)


def test_answering_needs_only_the_small_install(exported, tmp_path):
    (tmp_path / "lease.md").write_text(PAIRS[0][1])
    (tmp_path / "questions.txt").write_text(PAIRS[0][0])
    commands = [
        ["ask", PAIRS[0][0], tmp_path / "lease.md"],
        ["predict", SAMPLE / "data/tickets.csv"],
        ["extract", tmp_path / "questions.txt", tmp_path / "lease.md", "--output", tmp_path / "answers.xlsx"],
    ]
    script = f"""
import sys
from importlib.metadata import packages_distributions
from qa.cli import main
assert not any(main([*words, "--model", {str(exported)!r}]) for words in {[list(map(str, own)) for own in commands]})
assert not sys.modules["openvino_telemetry"]
print(*(own for name, owners in packages_distributions().items() if sys.modules.get(name) for own in owners))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    loaded = set(output.splitlines()[-1].lower().split())
    assert {"openvino", "tokenizers"} <= loaded & set((ROOT / "envs/serve.txt").read_text().split())
    assert not loaded & {"torch", "transformers", "snakemake", "nncf", "pandas", "pyarrow", "safetensors"}


def test_ctrl_c_works_after_readers_are_dropped(exported):
    script = f"""
import gc, signal
from qa import Reader
readers = [Reader.load({str(exported)!r}) for _ in range(2)]
while readers:
    del readers[0]
    gc.collect()
signal.signal(signal.SIGINT, lambda *_: print("caught"))
signal.raise_signal(signal.SIGINT)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "caught\n"


def test_another_export_in_the_same_folder_is_not_served_from_the_cache(exported, encoders, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "model")
    first = logits(Reader.load(folder))
    np.testing.assert_array_equal(logits(Reader.load(folder)), first)
    (folder / "model.bin").write_bytes((exported / "model.bin").read_bytes()[:99])
    with pytest.raises(UserError, match="damaged"):
        Reader.load(folder)


@pytest.mark.parametrize(("name", "kind"), [("pointer", "'pointer'"), ("mixed", "'mixture'"), (None, "'openvino'")])
def test_other_models_are_refused(exported, qa, tmp_path, name, kind):
    assert f"can be exported, and this is {kind}" in qa("export", OLD / name if name else exported, tmp_path / "out")[2]


def test_a_folder_of_other_things_is_left_alone(qa):
    assert "neither empty nor an earlier export" in qa("export", OLD / "baseline", OLD / "pointer")[2]


def test_the_workflow_exports_again_when_the_model_changes(encoders, tmp_path):
    study = Study.create(tmp_path, encoders())
    study.run(target := "results/exported/baseline")
    assert Reader.load(tmp_path / target).decoder == Reader.load(tmp_path / "results/models/baseline").decoder
    assert not study.pending(target)
    study.set("experiments/baseline/learning_rate", 0.01)
    assert {"train baseline", "export baseline"} <= study.pending(target)
