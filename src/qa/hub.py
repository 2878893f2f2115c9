"""Find a pretrained model, on the Hugging Face Hub or in a folder, and say exactly which it is."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from qa.errors import UserError
from qa.files import digest_path

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]
# The default translator is published only as a pickle. torch reads it with weights_only=True.
PICKLED = {"facebook/m2m100_418M": "pytorch_model.bin"}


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
    if is_folder or name not in PICKLED:
        require_safetensors(folder, name)
    return Pretrained(name, digest_path(folder) if is_folder else folder.name)


def require_safetensors(folder: Path, name: str) -> None:
    if not any((folder / file).exists() for file in ("model.safetensors", "model.safetensors.index.json")):
        raise UserError(
            f"{name} has no weights in safetensors. Pickled weights (.bin, .pt) can run code when loaded, so "
            "they are refused; if you trust them, load the model yourself and call save_pretrained()."
        )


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

    patterns = _FILES + ([PICKLED[name]] if name in PICKLED else [])
    try:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=patterns,
                ignore_patterns="*/*",
                local_files_only=offline,
                tqdm_class=Delayed,
            )
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(
            f"'{name}' is not a folder here, and could not be fetched from huggingface.co: {cause}"
        ) from None
