"""The names that a config may use, and the code behind each.

Code is named, not imported: planning stays quick, and a change to one head reruns only that head.
"""

from importlib import import_module
from typing import Any

HEADS = {
    "linear": "qa.models.heads.linear:LinearHead",
    "pointer": "qa.models.heads.pointer:PointerHead",
    "dynamic_decoder": "qa.models.heads.dynamic_decoder:DynamicDecoderHead",
    "chunk_ranker": "qa.models.heads.chunk_ranker:ChunkRankerHead",
    "chunk_ranker_softmax": "qa.models.heads.chunk_ranker_softmax:ChunkRankerSoftmaxHead",
}
ARCHITECTURES = {
    "transformer": "qa.models.transformer:TransformerModel",
    "bidaf": "qa.models.bidaf:BiDAF",
    "mixture": "qa.models.mixture:Mixture",
}
ADVERSARY = "qa.models.adversary:Adversary"
TRANSLATORS = {
    "local": "qa.augment.local:LocalTranslator",
    "google": "qa.augment.google:GoogleTranslator",
}


def module_of(reference: str) -> str:
    return reference.partition(":")[0]


def load(reference: str) -> Any:
    """Import what a `module:name` reference points to."""
    return getattr(import_module(module_of(reference)), reference.partition(":")[2])
