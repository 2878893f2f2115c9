"""Fetch a data file and check its sha256."""

from pathlib import Path

import pooch

from qa.errors import UserError
from qa.files import digest_path
from qa.progress import progress

TIMEOUT_SECONDS = 60


def download(url: str, sha256: str, target: Path) -> None:
    """Leave the checked file at `target`, or nothing. A right file that is already there is kept."""
    if target.exists():
        if digest_path(target) != sha256:
            raise UserError(f"{target} is not the file at {url}: its sha256 differs. Replace or delete it.")
        return
    try:
        # pooch fills in the total.
        with progress("downloading", 1, "bytes") as bar:
            fetcher = pooch.HTTPDownloader(progressbar=bar, timeout=TIMEOUT_SECONDS, chunk_size=1 << 20)
            pooch.retrieve(url, f"sha256:{sha256}", fname=target.name, path=target.parent, downloader=fetcher)
    except OSError as error:
        raise UserError(
            f"Could not download {url} ({type(error).__name__}). Run the command again, or fetch that file "
            f"elsewhere and put it at {target.resolve()}. `make demo` runs a small study that needs no data sets."
        ) from None
    except ValueError:
        raise UserError(f"{url} does not have the sha256 that the config gives. Nothing was kept.") from None
