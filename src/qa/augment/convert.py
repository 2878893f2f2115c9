"""Convert a transformers translation model for CTranslate2, and keep a copy for torch."""

from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters import TransformersConverter
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from qa.augment.gpu_sampler import TORCH_FOLDER
from qa.errors import UserError
from qa.files import read_json, write_json
from qa.hub import loading


class _Converter(TransformersConverter):
    def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
        tokenizer = super().load_tokenizer(*arguments, **options)
        if hasattr(tokenizer, "lang_token_to_id"):
            # The converter looks for M2M100's language tokens where transformers 5 no longer lists them.
            tokenizer.get_vocab = lambda: tokenizer.encoder | tokenizer.lang_token_to_id
        return tokenizer


def convert(source: Path, name: str, target: Path) -> None:
    """Write the model in int8 for a CPU and in bf16 for a GPU, with its tokenizer."""
    family = read_json(source / "config.json").get("model_type")
    if family not in ("t5", "m2m_100"):
        raise UserError(f"augment.model: {name} is a '{family}' model; the local translator runs M2M100 and T5.")
    with loading(source):
        _Converter(str(source)).convert(str(target), quantization="int8", force=True)
        model = AutoModelForSeq2SeqLM.from_pretrained(source, dtype=torch.bfloat16, weights_only=True)
    model.save_pretrained(target / TORCH_FOLDER)
    AutoTokenizer.from_pretrained(source, trust_remote_code=False).save_pretrained(target)
    write_json({"family": family}, target / "family.json")
