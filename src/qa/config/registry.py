"""The names that a config may use, and the code behind each.

Code is named, not imported: planning stays quick, and a change to one head reruns only that head.
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from qa.errors import UserError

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
DECODERS = {
    "best": "qa.inference.decoders.highest:Highest",
    "consensus": "qa.inference.decoders.consensus:Consensus",
    "course": "qa.inference.decoders.course:Course",
    "expected_f1": "qa.inference.decoders.expected_f1:ExpectedF1",
}
ADVERSARY = "qa.models.adversary:Adversary"
TRANSLATORS = {
    "local": "qa.augment.local:LocalTranslator",
    "google": "qa.augment.google:GoogleTranslator",
}


def allow_modules_in(study: Path) -> None:
    """A head or translator may lie beside config.yaml. Last on the path, it can hide no library."""
    sys.path.append(str(study.resolve()))


def module_of(reference: str) -> str:
    return reference.partition(":")[0]


def load(reference: str) -> Any:
    """Import what a `module:name` reference points to."""
    module, _, name = reference.partition(":")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise UserError(f"'{reference}' cannot be imported: {error}. Is its folder on PYTHONPATH?") from None


def head_class(name: str) -> Any:
    """A model's folder also names its head, so this imports nothing from outside the package."""
    if name in HEADS:
        return load(HEADS[name])
    module, _, own = name.partition(":")
    # Not getattr, which a module may answer by importing another.
    if module not in sys.modules or (found := vars(sys.modules[module]).get(own)) is None:
        raise UserError(
            f"this model has the head '{name}', whose code is not loaded. If you trust it, import {module} first, "
            f"or name it: --head {name}, or head='{name}' in Python."
        )
    return found
