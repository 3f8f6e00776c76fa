"""How surgical outcomes are read, which EEG is used, and the size of the network ``mlp``."""

from typing import Annotated

from pydantic import Field

from ictal.settings.base import Group


class OutcomeSettings(Group):
    outcome_cut: str | None = Field(
        None,
        description="The worst grade that counts as seizure-free, such as `Engel I` or `ILAE 2`; by default Engel IA "
        "or ILAE 1. It also names the scale of bare numbers.",
    )
    excerpt_s: float = Field(
        60, ge=1, le=3600, description="Seconds of each recording that `outcome` uses, where the cohort gives no end."
    )
    mlp_layers: tuple[Annotated[int, Field(ge=1, le=1000)], ...] = Field(
        (32,), max_length=10, description="Units in each hidden layer of the model `mlp`."
    )
