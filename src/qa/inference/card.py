"""qa.json: what a saved model is, how it was made, and how to decode its scores."""

from pathlib import Path
from typing import Any

from qa.errors import UserError
from qa.files import PathLike, read_json, write_json
lazy from qa.inference.answers import Decoder
lazy from qa.inference.confidence import Calibration

CARD = "qa.json"
FORMAT, EXPORTED_FORMAT = 1, 2


def write_card(card: dict[str, Any], folder: PathLike) -> None:
    write_json({"format": FORMAT} | card, Path(folder, CARD))


def read_card(folder: PathLike) -> dict[str, Any]:
    path = Path(folder, CARD)
    try:
        card: dict[str, Any] = read_json(path)
        newer = card["format"] > EXPORTED_FORMAT
    except ValueError, KeyError, TypeError:
        raise UserError(f"{path} is damaged.") from None
    if newer:
        raise UserError(f"{folder} was saved by a newer robust-qa (format {card['format']}). Upgrade to read it.")
    return card


def may_answer_null(card: dict[str, Any], allow_null: bool | None = None) -> bool:
    """Unless the user says, a model may if it was taught to: here, or before it was published."""
    return (card["knows_null"] or card.get("published_with_null", False)) if allow_null is None else allow_null


def saved_decoder(card: dict[str, Any]) -> Decoder:
    """That of a delivered model."""
    fitted = card.get("calibration")
    return Decoder(**card["decoder"], calibration=Calibration(**fitted) if fitted else None)
