"""Save and load any model's weights."""

from pathlib import Path
from typing import Any

from qa.config import registry
from qa.files import writing
from qa.models.base import QAModel


def write_weights(model: QAModel, folder: Path) -> dict[str, Any]:
    """Returns the model's shape, which goes on its card."""
    with writing(folder):
        folder.mkdir(exist_ok=True)
        return {"architecture": model.architecture} | model.write(folder)


def read_weights(folder: Path, shape: dict[str, Any]) -> QAModel:
    model: QAModel = registry.load(registry.ARCHITECTURES[shape["architecture"]]).read(folder, shape)
    return model
