"""Check a reader's arguments, and lay them over what its model was saved with."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from qa.config.load import default_experiment, validate
from qa.config.schema import ANSWER_TOKENS, AnswerTokens, DecoderSettings, Method, Rule, Settings, WindowSettings
from qa.errors import UserError
from qa.inference.answers import Decoder
from qa.inference.card import saved_decoder


def _no_truth(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {value}")
    return value


_Number = BeforeValidator(_no_truth)
Positive = Annotated[int, Field(gt=0), _Number]


class Options(Settings):
    """The arguments of `Reader.load`, so that a fault in one is reported under its own name."""

    model_config = ConfigDict(coerce_numbers_to_str=False)

    model: Annotated[str, Field(min_length=1), BeforeValidator(lambda own: str(own) if isinstance(own, Path) else own)]
    decode: Method | None
    rule: Rule | None
    allow_null: Annotated[bool, Field(strict=True)] | None
    threshold: Annotated[float, _Number] | None
    min_accuracy: Annotated[float, Field(gt=0, lt=1)] | None
    max_answer_tokens: Annotated[AnswerTokens, _Number] | None
    window: Positive | None
    overlap: Annotated[int, Field(ge=0), _Number] | None
    precision: Literal["auto", "bf16", "fp32"]
    revision: str | None
    head: str | None

    def windows(self, card: dict[str, Any], longest: int | None) -> WindowSettings:
        saved = card.get("windows") or default_experiment().windows.model_dump()
        if longest and (self.window or 0) > longest:
            raise UserError(f"window: {self.window} is too long; this model reads at most {longest} tokens.")
        if longest and saved["length"] > longest:
            saved = {key: size * longest // saved["length"] for key, size in saved.items()}
        return validate(WindowSettings, saved | _given(length=self.window, overlap=self.overlap), "window and overlap")

    def decoder(self, card: dict[str, Any], allow_null: bool, rule: str | None = None) -> Decoder:
        """`rule` is the one to follow if the user has named none; without it, the model's own."""
        saved = saved_decoder(card) if "decoder" in card else None
        own: dict[str, Any] = {
            key: getattr(saved or default_experiment().decoder, key) for key in DecoderSettings.model_fields
        }
        given = _given(method=self.decode, threshold=self.threshold, max_answer_tokens=self.max_answer_tokens)
        decoder = Decoder(**own | given | _given(rule=self.rule), allow_null=allow_null)
        # What was fitted for one decoder says nothing about another.
        if saved and decoder == replace(saved, calibration=None):
            decoder = saved
        decoder = replace(decoder, rule=self.rule or rule or (saved.rule if saved else "practical"))
        if decoder.practical != bool(saved and saved.practical) and not self.max_answer_tokens:
            decoder = replace(
                decoder, max_answer_tokens=ANSWER_TOKENS["practical" if decoder.practical else "published"]
            )
        if self.min_accuracy is None:
            return decoder
        if decoder.calibration is None:
            raise UserError(
                "min_accuracy: this model's scores were fitted with other decoding options; leave those out."
                if saved and saved.calibration
                else "min_accuracy: this model's scores were never fitted to labelled questions. Run it in a study "
                "that has a validation split (`epochs: 0` leaves it unchanged), and use the model that this delivers."
            )
        return replace(decoder, min_score=decoder.calibration.trade(self.min_accuracy).score)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
