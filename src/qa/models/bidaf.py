"""Word-level BiDAF (Seo et al. 2017), as the course's starter code builds it."""

import warnings
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from qa.models.base import NEVER, Output, QAModel
from qa.models.batch import Batch
from qa.models.dropout import Dropout

HIDDEN = 100
DROPOUT = 0.2
LEARNED_WIDTH = 300
WEIGHTS_FILE = "model.safetensors"

# The averaged weights are not in cuDNN's one block. Copying them there costs next to nothing.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


class BiLSTM(nn.Module):
    """Each direction is its own LSTM over padded rows, which keeps torch's fused kernels in use."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(inputs, hidden, batch_first=True) for _ in range(2))
        self.dropout = Dropout(DROPOUT)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        # Reversing only the real tokens leaves padding last, where it cannot reach them.
        steps = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
        back = _pick(self.back(_pick(values, mirror))[0], mirror)
        output: Tensor = self.dropout(torch.cat([self.ahead(values)[0], back], dim=2))
        return output


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.gate = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, values: Tensor) -> Tensor:
        return torch.lerp(values, self.transform(values).relu(), self.gate(values).sigmoid())


class AttentionFlow(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.empty(3, width))  # For c, q and c * q.
        nn.init.uniform_(self.weights, -((6 / (width + 1)) ** 0.5), (6 / (width + 1)) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(()))
        self.dropout = Dropout(DROPOUT)

    def forward(self, context: Tensor, question: Tensor, in_context: Tensor, in_question: Tensor) -> Tensor:
        c, q = self.dropout(context), self.dropout(question)
        for_c, for_q, for_both = self.weights
        similarity = (c @ for_c)[:, :, None] + (q @ for_q)[:, None] + (c * for_both) @ q.mT + self.bias
        rows = similarity.masked_fill(~in_question[:, None], NEVER).softmax(dim=2)
        columns = similarity.masked_fill(~in_context[:, :, None], NEVER).softmax(dim=1)
        to_question, to_context = rows @ question, rows @ (columns.mT @ context)
        return torch.cat([context, to_question, context * to_question, context * to_context], dim=2)


class BiDAF(QAModel):
    architecture = "bidaf"
    loss_scale = 2.0  # It sums the two cross-entropies.
    pads = True

    def __init__(self, vectors: Tensor, frozen: bool, hidden: int = HIDDEN) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(vectors, freeze=frozen)
        self.embed = nn.Sequential(
            Dropout(DROPOUT),
            nn.Linear(vectors.shape[1], hidden, bias=False),
            Highway(hidden),
            Highway(hidden),
        )
        self.encode = BiLSTM(hidden, hidden)
        self.attend = AttentionFlow(2 * hidden)
        self.model = nn.ModuleList([BiLSTM(8 * hidden, hidden), BiLSTM(2 * hidden, hidden)])
        self.model_end = BiLSTM(2 * hidden, hidden)
        self.start, self.end = nn.Linear(10 * hidden, 1), nn.Linear(10 * hidden, 1)

    @classmethod
    def fresh(cls, vocabulary: Path) -> Self:
        if (vectors := vocabulary / "vectors.safetensors").exists():
            return cls(load_file(vectors)["vectors"], frozen=True)
        words = Tokenizer.from_file(str(vocabulary / "tokenizer.json")).get_vocab_size()
        # GloVe's entries have about this spread.
        return cls(0.4 * torch.randn(words, LEARNED_WIDTH), frozen=False)

    @classmethod
    def read(cls, folder: Path, shape: dict[str, Any]) -> Self:
        weights = load_file(folder / WEIGHTS_FILE)
        model = cls(weights["words.weight"], shape["frozen"], shape["hidden"])
        model.load_state_dict(weights)
        return model

    def write(self, folder: Path) -> dict[str, Any]:
        save_file({name: value.clone() for name, value in self.state_dict().items()}, folder / WEIGHTS_FILE)
        return {"frozen": not self.words.weight.requires_grad, "hidden": self.encode.ahead.hidden_size}

    def forward(self, batch: Batch) -> Output:
        """A window is [UNK] question [UNK] context; the context's [UNK] stands for null."""
        ids, steps = batch.pad(batch.input_ids), batch.steps
        before = batch.context_start[:, None] - 1
        in_question, in_context = steps < batch.question_end[:, None], steps < batch.length[:, None] - before
        # Cut to the longest of each. LSTM time is the cost here, and is worth one wait for the device.
        in_question, in_context = (mask[:, : int(mask.sum(dim=1).max())] for mask in (in_question, in_context))
        places = (before + steps[: in_context.shape[1]]).clamp(max=len(steps) - 1)
        question = self.encode(self.embed(self.words(ids[:, : in_question.shape[1]])), in_question)
        context = self.encode(self.embed(self.words(ids.gather(1, places))), in_context)

        first = flow = self.attend(context, question, in_context, in_question)
        for layer in self.model:
            first = layer(first, in_context)
        second = self.model_end(first, in_context)
        logits = torch.cat([self.start(torch.cat([flow, first], 2)), self.end(torch.cat([flow, second], 2))], 2)

        # Back to the window's positions, with null at 0 and the question out of the running.
        scores = _pick(logits, (steps - before).clamp(0, logits.shape[1] - 1))
        return Output(scores.masked_fill(~(batch.is_context | (steps == 0))[..., None], NEVER))


def _pick(values: Tensor, index: Tensor) -> Tensor:
    """[b, i] = values[b, index[b, i]]"""
    rows = index + values.shape[1] * torch.arange(len(index), device=index.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, index.shape)
