"""Get a pretrained encoder's tokenizer in the one form that the rest of the project reads."""

from pathlib import Path
from typing import Any

from qa.errors import UserError
from qa.hub import quiet_transformers


def pretrained_tokenizer(folder: Path, name: str) -> Any:
    """A transformers tokenizer; its `backend_tokenizer` is what `save_pretrained` puts in tokenizer.json."""
    quiet_transformers()
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"{name}: its tokenizer cannot be loaded: {str(error).splitlines()[0]}") from None
    # With no vocabulary file, transformers builds a tokenizer of special tokens alone.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"{name} has no tokenizer that gives character offsets (a tokenizer.json).")
    return tokenizer
