"""Sample translations with torch, thousands at a time.

`generate` would keep every finished row in the batch, encode a sentence once for each sample, and take a softmax
over the whole vocabulary.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from qa.files import read_json
from qa.hardware import pick_dtype
from qa.hub import loading

TORCH_FOLDER = "torch"
MEMORY_SHARE = 0.5
# Dropping finished rows copies the cache, so it waits until the rest are this share of the batch.
LIVE_SHARE = 0.75


class GpuSampler:
    def __init__(
        self,
        folder: Path,
        device: torch.device,
        longest_output: Callable[[int], int],
        memory: int,
        temperature: float = 1.0,
    ) -> None:
        """`memory` is the device's, in bytes."""
        self.device, self.longest_output, self.temperature = device, longest_output, temperature
        # Never fp16, in which flan-t5 overflows.
        dtype = pick_dtype("auto", device)
        with loading(folder):
            self.model = AutoModelForSeq2SeqLM.from_pretrained(folder / TORCH_FOLDER, dtype=dtype).to(device).eval()
        self.room = MEMORY_SHARE * (memory - self.model.get_memory_footprint())
        self.tokens: list[str] = read_json(folder / "shared_vocabulary.json")
        self.ids = {token: number for number, token in enumerate(self.tokens)}

    def __call__(
        self, sources: Sequence[list[str]], prefix: list[str], count: int, top_k: int, seed: int
    ) -> list[list[list[str]]]:
        """For each source, shortest first, `count` outputs. Each begins with `prefix`."""
        dice = torch.Generator(self.device).manual_seed(seed)
        outputs: list[list[str]] = []
        while sources:
            size = max(self._rows_that_fit(len(sources[-1])) // count, 1)
            sources, batch = sources[:-size], sources[-size:]
            sampled = self._sample(list(map(self._ids, batch)), self._ids(prefix), count, top_k, dice)
            outputs[:0] = ([*prefix, *(self.tokens[i] for i in row if i >= 0)] for row in sampled.tolist())
        return [outputs[first : first + count] for first in range(0, len(outputs), count)]

    def _ids(self, tokens: list[str]) -> Tensor:
        return torch.tensor([self.ids.get(token, self.ids["<unk>"]) for token in tokens], dtype=torch.long)

    def _rows_that_fit(self, length: int) -> int:
        config = self.model.config
        keys_and_values = 2 * config.num_hidden_layers * config.hidden_size * (length + self.longest_output(length))
        each = self.model.dtype.itemsize * (keys_and_values + 2 * config.vocab_size)
        return int(self.room / each)

    @torch.inference_mode()
    # Not cuDNN, which would plan anew for every length.
    @sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.MATH])
    def _sample(self, sources: list[Tensor], prefix: Tensor, count: int, top_k: int, dice: torch.Generator) -> Tensor:
        """(sources * count, steps) token ids, with -1 after each row's end."""
        config = self.model.config
        ids = pad_sequence(sources, batch_first=True, padding_value=-1).to(self.device)
        encoded = self.model.get_encoder()(ids.clamp(min=0), attention_mask=ids >= 0).last_hidden_state
        limits = torch.tensor(
            [self.longest_output(len(source)) - len(prefix) for source in sources], device=self.device
        )
        encoded, mask, limits = (own.repeat_interleave(count, dim=0) for own in (encoded, ids >= 0, limits))
        output = ids.new_full((len(limits), int(limits.max())), -1)
        rows, live = torch.arange(len(limits), device=self.device), limits > 0
        start = torch.cat([prefix.new_tensor([config.decoder_start_token_id]), prefix])
        last, cache = start.to(self.device).expand(len(rows), -1), None
        for step in range(output.shape[1]):
            result = self.model(
                encoder_outputs=(encoded,),
                attention_mask=mask,
                decoder_input_ids=last,
                cache=cache,
                use_cache=True,
            )
            cache, (logits, choices) = result.past_key_values, result.logits[:, -1].topk(min(top_k, config.vocab_size))
            last = choices.gather(
                1, torch.multinomial((logits.float() / self.temperature).softmax(dim=1), 1, generator=dice)
            )
            output[rows, step] = torch.where(live, last[:, 0], -1)
            live &= (last[:, 0] != config.eos_token_id) & (step + 1 < limits)
            if not len(kept := live.nonzero()[:, 0]):
                break
            if len(kept) < LIVE_SHARE * len(rows):
                cache.batch_select_indices(kept)
                rows, live, last, limits, encoded, mask = (
                    own[kept] for own in (rows, live, last, limits, encoded, mask)
                )
        return output[:, : step + 1]
