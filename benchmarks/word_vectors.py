"""Write vectors in GloVe's format for the words of some questions, from a pretrained encoder's own table."""

import argparse
from pathlib import Path

import torch
from tokenizers import Regex, pre_tokenizers
from transformers import AutoModel, AutoTokenizer

from qa.data.read import Use, read_examples
from qa.text.words import WORD

WIDTH, SPREAD = 300, 0.4  # As GloVe's.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("questions")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    split = pre_tokenizers.Split(Regex(WORD), behavior="removed", invert=True).pre_tokenize_str
    texts = {text for e in read_examples(options.questions, Use.ASK) for text in (e.question, e.context)}
    words = sorted({word for text in texts for word, _ in split(text)})
    pieces = AutoTokenizer.from_pretrained(options.encoder)(words, add_special_tokens=False).input_ids
    table = AutoModel.from_pretrained(options.encoder, dtype=torch.float32).get_input_embeddings().weight.detach()
    vectors = torch.stack([table[own or [0]].mean(dim=0) for own in pieces])
    # The leading principal components, each at the same spread.
    vectors = torch.linalg.svd(vectors - vectors.mean(dim=0), full_matrices=False).U[:, :WIDTH]
    rows = zip(words, (SPREAD * vectors / vectors.std()).tolist(), strict=True)
    options.output.write_text("".join(f"{word} {' '.join(f'{x:.3f}' for x in row)}\n" for word, row in rows))


if __name__ == "__main__":
    main()
