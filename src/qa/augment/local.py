"""A translation model on this machine, sampled through CTranslate2."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2

from qa.augment.translator import Translator
from qa.config.schema import Translation
from qa.errors import UserError
from qa.files import read_json, write_json
from qa.hub import quiet_transformers

MAX_SOURCE_TOKENS = 128
CPU_BATCH, GPU_BATCH = 48, 256
# T5 is told the language in words. Its vocabulary has Latin letters only, so it knows no others.
T5_LANGUAGES = {
    "da": "Danish",
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "id": "Indonesian",
    "it": "Italian",
    "nl": "Dutch",
    "pt": "Portuguese",
    "ro": "Romanian",
    "sv": "Swedish",
}


class _Converter(ctranslate2.converters.TransformersConverter):
    def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
        tokenizer = super().load_tokenizer(*arguments, **options)
        if hasattr(tokenizer, "lang_token_to_id"):
            # The converter looks for M2M100's language tokens where transformers 5 no longer lists them.
            tokenizer.get_vocab = lambda: tokenizer.encoder | tokenizer.lang_token_to_id
        return tokenizer


def convert(source: Path, name: str, target: Path) -> None:
    """Write a transformers model, with its tokenizer, in CTranslate2's int8 format."""
    quiet_transformers()
    from transformers import AutoTokenizer

    family = read_json(source / "config.json").get("model_type")
    if family not in ("t5", "m2m_100"):
        raise UserError(f"augment.model: {name} is a '{family}' model; the local translator runs M2M100 and T5.")
    _Converter(str(source)).convert(str(target), quantization="int8", force=True)
    AutoTokenizer.from_pretrained(source, trust_remote_code=False).save_pretrained(target)
    write_json({"family": family}, target / "family.json")


class LocalTranslator(Translator):
    def __init__(self, settings: Translation, folder: Path, threads: int) -> None:
        super().__init__(settings, folder, threads)
        quiet_transformers()
        from transformers import AutoTokenizer, M2M100Tokenizer

        self.prompted = read_json(folder / "family.json")["family"] == "t5"
        self.tokenizer = (AutoTokenizer if self.prompted else M2M100Tokenizer).from_pretrained(folder)
        self.deterministic = settings.top_k == 1
        on_gpu = ctranslate2.get_cuda_device_count() > 0
        self.batch_size = GPU_BATCH if on_gpu else CPU_BATCH
        self.model = ctranslate2.Translator(
            str(folder), device="cuda" if on_gpu else "cpu", compute_type="auto", intra_threads=threads
        )

    def knows(self, language: str) -> bool:
        return language in (T5_LANGUAGES if self.prompted else self.tokenizer.lang_code_to_token)

    def fits(self, sentence: str) -> bool:
        return len(self.tokenizer.tokenize(sentence)) <= MAX_SOURCE_TOKENS

    def translate(self, sentences: Sequence[str], source: str, target: str, seed: int) -> list[str]:
        if self.prompted:
            lead, prefix = self.tokenizer.tokenize(f"Translate {T5_LANGUAGES[source]} to {T5_LANGUAGES[target]}:"), []
        else:
            lead, prefix = [self.tokenizer.get_lang_token(source)], [self.tokenizer.get_lang_token(target)]
        tokens = [[*lead, *self.tokenizer.tokenize(sentence), self.tokenizer.eos_token] for sentence in sentences]
        order = sorted(range(len(tokens)), key=lambda i: len(tokens[i]))
        ctranslate2.set_random_seed(seed)
        translations = [""] * len(tokens)
        for first in range(0, len(order), self.batch_size):
            batch = order[first : first + self.batch_size]
            results = self.model.translate_batch(
                [tokens[i] for i in batch],
                target_prefix=[prefix] * len(batch) if prefix else None,
                beam_size=1,
                sampling_topk=self.settings.top_k,
                max_input_length=0,
                max_decoding_length=3 * len(tokens[batch[-1]]) + 16,
                return_end_token=True,
            )
            for i, result in zip(batch, results, strict=True):
                # With no end token, the model ran into the length limit and the sentence is cut short.
                if (output := result.hypotheses[0])[-1:] == [self.tokenizer.eos_token]:
                    ids = self.tokenizer.convert_tokens_to_ids(output[len(prefix) :])
                    translations[i] = self.tokenizer.decode(ids, skip_special_tokens=True).strip()
        return translations
