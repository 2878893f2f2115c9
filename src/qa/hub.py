"""Find a pretrained model, on the Hugging Face Hub or in a folder, and say exactly which it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

lazy from safetensors import SafetensorError

from qa.errors import UserError
from qa.files import digest_path

_FILES = ["*.json", "*.txt", "*.model"]
# In order of preference. A pickle is only ever read with torch's `weights_only`, which runs none of its code.
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]


class Pretrained(NamedTuple):
    name: str
    version: str  # The Hub commit, or a digest of the folder.

    def folder(self) -> Path:
        """Needs no network once `fetch` has run."""
        if Path(self.name).is_dir():
            return Path(self.name)
        try:
            return _snapshot(self.name, self.version, offline=True)
        except UserError:
            return _snapshot(self.name, self.version, offline=False)


def fetch(name: str, revision: str | None = None) -> Pretrained:
    if is_folder := Path(name).is_dir():
        folder = Path(name)
    elif name.startswith((".", "/", "~", "results/")) or name.count("/") > 1:
        raise UserError(f"{name}: there is no such folder.")
    else:
        folder = _snapshot(name, revision, offline=False)
    require_weights(folder, name)
    return Pretrained(name, digest_path(folder) if is_folder else folder.name)


def locate(model: str | Path, revision: str | None = None) -> Path:
    return Path(model) if Path(model).is_dir() else fetch(str(model), revision).folder()


def require_weights(folder: Path, name: str) -> None:
    if not _has_weights(folder):
        raise UserError(f"{name} has no weights: neither model.safetensors nor pytorch_model.bin.")


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Put transformers' failures to load a folder in plain words."""
    quiet_transformers()
    try:
        yield
    except UnpicklingError:
        raise UserError(
            f"{folder}: its pickled weights are damaged, are older than torch 1.6, or hold more than tensors. "
            "Loading them could run code, so they were not loaded."
        ) from None
    except (OSError, ValueError, RuntimeError, EOFError, SafetensorError) as error:
        cause = str(error).partition("\n")[0] or "its weights are cut short."
        raise UserError(f"{folder}: not a model that can be loaded: {cause}") from None


def quiet_transformers() -> None:
    """Its load reports call a fresh answer head a problem; this project checks the weights itself."""
    from transformers.utils import logging

    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        logging.set_verbosity_error()
    logging.disable_progress_bar()


def _snapshot(name: str, revision: str | None, offline: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Delayed(tqdm):
        """Shows nothing for a model that is cached already."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"delay": 2})

        def refresh(self, *arguments: Any, **options: Any) -> None:
            if not self.disable and self.format_dict["elapsed"] >= self.delay:
                super().refresh(*arguments, **options)

    options: dict[str, Any] = {"ignore_patterns": "*/*", "local_files_only": offline, "tqdm_class": Delayed}
    try:
        for weights in _WEIGHTS:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=[*_FILES, weights], **options))
            if _has_weights(folder):
                break
        return folder
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(
            f"'{name}' is not a folder here, and could not be fetched from huggingface.co: {cause}"
        ) from None
