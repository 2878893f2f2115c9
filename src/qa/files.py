"""Writing files whole or not at all, and naming them by content."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

lazy from charset_normalizer import from_bytes
lazy from safetensors import SafetensorError

from qa.errors import UserError

PathLike = str | Path
_WEIGHTS = (".safetensors", ".bin")


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Put a failed write, such as one to a full disk, in plain words."""
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise UserError(f"Could not write {path}: {error}. Free some space, and run the same command again.") from None


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_files(folder: PathLike) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder`, each whole, only if the block succeeds."""
    with TemporaryDirectory(dir=folder, prefix=".") as scratch:
        yield Path(scratch)
        for file in Path(scratch).iterdir():
            file.replace(Path(folder, file.name))


def write_json(value: Any, path: PathLike) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes())


def read_text(path: PathLike) -> str:
    try:
        return decode(Path(path).read_bytes(), path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def decode(content: bytes, path: PathLike) -> str:
    return decode_named(content, path)[0]


def decode_named(content: bytes, path: PathLike, declared: str | None = None) -> tuple[str, str]:
    """The text, and the name of the first encoding that fits. Statistics would misread short files."""
    order = ["utf_8", "utf_32", "utf_16", declared or "cp1252"]
    fits = from_bytes(content, cp_isolation=order, threshold=float("inf"), preemptive_behaviour=False)
    match = min(fits, key=lambda match: order.index(match.encoding), default=None)
    # Nearly any bytes fit cp1252, but words of accents alone are another alphabet, and the rest is UTF-8's spelling.
    foreign = rb"[\xc0-\xff]{5}|\xc3[\xa1-\xbf]|\xe2\x80[\x80-\xbf]"
    if match is None or (match.encoding == "cp1252" and re.search(foreign, content)):
        raise UserError(f"{path}: binary, or not UTF-8, UTF-16 or cp1252. Save it as UTF-8 (in Excel: 'CSV UTF-8').")
    return str(match).removeprefix("\ufeff"), match.encoding.replace("utf_", "UTF-")


def digest(value: Any) -> str:
    """A short name for any JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def digest_path(path: PathLike) -> str:
    """The sha256 of a file, or a digest of the visible files directly in a folder."""
    path = Path(path)
    if path.is_dir():
        return digest({file.name: digest_path(file) for file in _visible(path) if file.is_file()})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def link(source: PathLike, target: PathLike) -> None:
    """Give a file a second name, or copy it where the file system cannot."""
    try:
        os.link(Path(source).resolve(), target)
    except OSError:
        shutil.copyfile(source, target)


def fill_folder(source: PathLike, target: PathLike, link_weights: bool = False) -> None:
    """Copy a folder's files into another. Link weights only where no user will edit them."""
    Path(target).mkdir(parents=True, exist_ok=True)
    for item in _visible(Path(source)):
        if item.is_dir():
            fill_folder(item, Path(target, item.name), link_weights)
        else:
            (link if link_weights and item.suffix in _WEIGHTS else shutil.copyfile)(item, Path(target, item.name))


def share(folder: Path) -> None:
    """Make a new folder's files as readable as it is. safetensors writes for the owner alone."""
    for path in folder.rglob("*"):
        if path.is_file():
            path.chmod(folder.stat().st_mode & 0o666)


def _visible(folder: Path) -> list[Path]:
    return sorted(item for item in folder.iterdir() if not item.name.startswith("."))
