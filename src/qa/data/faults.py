"""What goes wrong in reading a file, in plain words."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import gzip
lazy import zipfile

from qa.errors import UserError


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before every fault met while reading it."""
    try:
        yield
    except UserError as error:
        message = str(error)
        raise UserError(message if message.startswith((f"{path},", f"{path}:")) else f"{path}: {message}") from None
    except gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error:
        raise UserError(f"{path}: the compressed file is damaged or cut short.") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}.") from None
    except RecursionError:
        raise UserError(f"{path}: the JSON is nested too deeply; the limit is about 1,000 levels.") from None
