"""A translation model on this machine: through CTranslate2 on a CPU, and through torch on a GPU."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
lazy import ctranslate2

from qa.augment.translator import Translator
from qa.config.schema import Translation
from qa.files import read_json
from qa.hardware import gpu_memory, may_have_gpu, pick_device
lazy from qa.augment.gpu_sampler import GpuSampler

END = "</s>"
_SPECIAL = re.compile(r"▁?(</?s>|<(pad|unk|extra_id_\d+)>|__\w+__|madeupword\d+)")
MAX_SOURCE_TOKENS = 128
CPU_BATCH = 48
TEMPERATURE = 0.6  # Of sampling. At 1, more of what differs is a changed fact.
GPU_CHUNK = 8192  # A GPU takes little longer over a token for each of thousands of sentences than for one.
# T5's vocabulary has Latin letters only, so it can know no other languages.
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


class T5Text:
    """T5 is told the languages in words."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # A passage's own "</s>" is text.
        self.languages = set(T5_LANGUAGES)

    def cues(self, source: str, target: str) -> tuple[list[str], list[str]]:
        """The tokens that start the input, and the output."""
        return self.split(f"Translate {T5_LANGUAGES[source]} to {T5_LANGUAGES[target]}:"), []

    def split(self, text: str) -> list[str]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).tokens)

    def join(self, tokens: list[str]) -> str:
        return str(self.tokenizer.decode([i for i in map(self.tokenizer.token_to_id, tokens) if i is not None]))


class M2M100Text:
    """M2M100 has a token for each language."""

    def __init__(self, folder: Path) -> None:
        self.pieces = SentencePieceProcessor(model_file=str(folder / "sentencepiece.bpe.model"))
        tokens = read_json(folder / "shared_vocabulary.json")
        self.languages = {token[2:-2] for token in tokens if token.startswith("__") and token.endswith("__")}

    def cues(self, source: str, target: str) -> tuple[list[str], list[str]]:
        return [f"__{source}__"], [f"__{target}__"]

    def split(self, text: str) -> list[str]:
        return list(self.pieces.encode(text, out_type=str))

    def join(self, tokens: list[str]) -> str:
        return str(self.pieces.decode(tokens))


class CpuSampler:
    """CTranslate2, in int8. On a GPU it would need a cuBLAS that torch does not bring."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.model = ctranslate2.Translator(str(folder), device="cpu", compute_type="auto", intra_threads=threads)

    def __call__(
        self, sources: Sequence[list[str]], prefix: list[str], count: int, top_k: int, seed: int
    ) -> Iterator[list[list[str]]]:
        """For each source, shortest first, `count` outputs. Each begins with `prefix`."""
        ctranslate2.set_random_seed(seed)
        size = -(-CPU_BATCH // count)
        for first in range(0, len(sources), size):
            batch = sources[first : first + size]
            results = self.model.translate_batch(
                batch,
                target_prefix=[prefix] * len(batch) if prefix else None,
                beam_size=1,
                sampling_topk=top_k,
                sampling_temperature=TEMPERATURE,
                num_hypotheses=count,
                max_input_length=0,
                max_decoding_length=_longest_output(len(batch[-1])),
                return_end_token=True,
            )
            yield from (result.hypotheses for result in results)


def _longest_output(source_tokens: int) -> int:
    return 3 * source_tokens + 16


class LocalTranslator(Translator):
    def __init__(self, settings: Translation, folder: Path, threads: int) -> None:
        super().__init__(settings, folder, threads)
        self.text = T5Text(folder) if read_json(folder / "family.json")["family"] == "t5" else M2M100Text(folder)
        self.deterministic = settings.top_k == 1
        self.sampler: CpuSampler | GpuSampler
        if may_have_gpu() and (device := pick_device()).type == "cuda":
            self.sampler, self.chunk = (
                GpuSampler(folder, device, _longest_output, gpu_memory(device), TEMPERATURE),
                GPU_CHUNK,
            )
        else:
            self.sampler = CpuSampler(folder, threads)

    def knows(self, language: str) -> bool:
        return language in self.text.languages

    def fits(self, sentence: str) -> bool:
        return len(self.text.split(sentence)) <= MAX_SOURCE_TOKENS

    def translate(self, sentences: Sequence[str], source: str, target: str, seed: int) -> list[str]:
        distinct = list(dict.fromkeys(sentences))
        best = dict(zip(distinct, self._decode(distinct, source, target, seed, 1, top_k=1)[0], strict=True))
        return [best[sentence] for sentence in sentences]

    def samples(self, sentences: Sequence[str], source: str, target: str, seed: int, count: int) -> list[list[str]]:
        return self._decode(sentences, source, target, seed, count, self.settings.top_k)

    def _decode(
        self, sentences: Sequence[str], source: str, target: str, seed: int, count: int, top_k: int
    ) -> list[list[str]]:
        """Each sentence is encoded once, and decoded `count` times."""
        lead, prefix = self.text.cues(source, target)
        tokens = [[*lead, *self.text.split(sentence), END] for sentence in sentences]
        order = sorted(range(len(tokens)), key=lambda i: len(tokens[i]))
        dice, translations = random.Random(seed), [[""] * len(tokens) for _ in range(count)]
        sampled = self.sampler([tokens[i] for i in order], prefix, count, top_k, seed)
        for i, outputs in zip(order, sampled, strict=True):
            # They may come best first, which would give the last repeat every sentence's worst.
            for repeat, output in zip(translations, dice.sample(outputs, count), strict=True):
                # With no end token, the model ran into the length limit and the sentence is cut short.
                if output[-1:] == [END]:
                    repeat[i] = self.text.join([own for own in output if not _SPECIAL.fullmatch(own)]).strip()
        return translations
