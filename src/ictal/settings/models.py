"""Settings of the models. Each model is handed the one group that it names."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ictal.settings.base import Group


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class FitSettings(Group):
    inner_folds: int = Field(3, ge=2, le=100, description="Folds for choices made inside a training fold.")
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of every random choice.")


class TuningSettings(FitSettings):
    trials: int | None = Field(
        None, ge=0, le=10_000, description="Settings tried when a model is tuned; 0 turns tuning off."
    )


class MlpSettings(FitSettings):
    mlp_layers: tuple[Annotated[int, Field(ge=1, le=1000)], ...] = Field(
        (32,), max_length=10, description="Units in each hidden layer of the model `mlp`."
    )


class DeviceSettings(FitSettings):
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(_lower)] = Field(
        "auto", description="Where networks and TabPFN run; `auto` takes a CUDA card if there is one."
    )
    cluster: str | None = Field(None, description="Address of a Dask scheduler to run on.")


class NetworkSettings(DeviceSettings):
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


class TabPfnSettings(DeviceSettings):
    tabpfn_weights: str | None = Field(
        None, description="A TabPFN checkpoint file; by default the v2 weights, fetched once from Hugging Face."
    )
    tabpfn_rows: int | None = Field(
        None, ge=10, description="The most training rows that TabPFN sees: 1,000 on a processor, 10,000 on a card."
    )
    tabpfn_features: int | None = Field(
        None, ge=1, description="The most features that TabPFN sees: 100 on a processor, 500 on a card."
    )


class BagSettings(FitSettings):
    bag_features: tuple[Annotated[int, Field(ge=5, le=2000)], ...] = Field(
        (100, 200, 300), min_length=1, description="Sizes of the bag of n-grams, among which inner folds choose."
    )


class Word2VecSettings(FitSettings):
    notes: str | None = Field(
        None,
        description="Further clinical notes for word2vec: a table with the patient and text columns, or a folder "
        "of text files named after the patients.",
    )
    word2vec_epochs: int = Field(300, ge=1, le=10_000, description="Passes of word2vec over the texts.")
