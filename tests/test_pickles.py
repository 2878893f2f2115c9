"""Encoders that are published only as pytorch_model.bin."""

import shutil
from fnmatch import fnmatch
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from qa import Reader
from qa.errors import UserError
from qa.hub import fetch

ASKED = ("When did the canal open?", "It opened in 1869, after ten years of digging.")


class Payload:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def pickled(encoders, tmp_path):
    def make(zipped=True, **extra):
        folder = shutil.copytree(encoders("deberta-v2"), tmp_path / "model")
        weights = load_file(folder / "model.safetensors") | extra
        torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
        (folder / "model.safetensors").unlink()
        return folder

    return make


def test_pickled_tensors_answer_as_safetensors_do(pickled, encoders):
    assert Reader.load(pickled()).answer(*ASKED) == Reader.load(encoders("deberta-v2")).answer(*ASKED)


@pytest.mark.parametrize("zipped", [True, False])
def test_code_in_a_pickle_is_not_run(pickled, tmp_path, monkeypatch, zipped):
    folder = pickled(zipped, extra=Payload(mark := tmp_path / "ran"))
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(UserError, match="could run code"):
        Reader.load(folder)
    assert not mark.exists()
    torch.load(folder / "pytorch_model.bin", weights_only=False)
    assert mark.exists()


@pytest.mark.parametrize("size", [0, 500])
def test_a_pickle_that_is_cut_short_is_a_plain_error(pickled, size):
    file = pickled() / "pytorch_model.bin"
    file.write_bytes(file.read_bytes()[:size])
    with pytest.raises(UserError, match=r"not a model that can be loaded|are damaged"):
        Reader.load(file.parent)


@pytest.mark.parametrize("published", [["pytorch_model.bin"], ["model.safetensors", "pytorch_model.bin"]])
def test_a_pickle_is_downloaded_only_where_there_is_nothing_else(tmp_path, monkeypatch, published):
    def download(name, allow_patterns, **_):
        for file in ["config.json", "training_args.bin", *published]:
            if any(fnmatch(file, pattern) for pattern in allow_patterns):
                (tmp_path / file).touch()
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert {file.name for file in fetch("some/encoder").folder().iterdir()} == {"config.json", published[0]}
