"""Triage, and how networks are trained."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ictal.settings.base import Group


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class ScreeningSettings(Group):
    wanted_sensitivity: float = Field(
        0.95, ge=0, lt=1, description="Share of abnormal recordings that triage must keep for review; 0 for no triage."
    )
    init: str | None = Field(None, description="An earlier run of `screen`, whose network is fine-tuned.")
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(_lower)] = Field(
        "auto", description="Where networks run; `auto` takes a CUDA card if there is one."
    )
    epochs: int = Field(35, ge=1, le=10_000, description="Most epochs in each of a network's two phases.")
    patience: int = Field(
        5, ge=1, le=10_000, description="Epochs without a better validation result that end the first phase."
    )
    crop_s: float | None = Field(
        None,
        ge=1,
        le=600,
        description="Length of training crops: 15 for `deep` and `hybrid`, else 5; 60 in the preset.",
    )
    batch_size: int | None = Field(
        None, ge=2, le=4096, description="Crops in a training step; by default 32, in the preset 64."
    )
    learning_rate: float | None = Field(
        None, gt=0, le=1, description="Adam's step size for networks: 0.003; 0.001 in fine-tuning and in the preset."
    )

    @model_validator(mode="after")
    def _only_screen_fine_tunes(self) -> Self:
        if self.init and (task := getattr(self, "task", None)) and task.strip().lower() != "screen":
            raise ValueError(f"--init fine-tunes the networks of the task screen, and {task} has none. Leave it out")
        return self
