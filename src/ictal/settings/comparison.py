"""TabPFN, and the comparison of models that is the preset of ``classify``."""

from pydantic import Field

from ictal.settings.base import Group, Names


class ComparisonSettings(Group):
    tabpfn_weights: str | None = Field(
        None, description="A TabPFN checkpoint file; by default the v2 weights, fetched once from Hugging Face."
    )
    tabpfn_rows: int | None = Field(
        None, ge=10, description="The most training rows that TabPFN sees: 1,000 on a processor, 10,000 on a card."
    )
    tabpfn_features: int | None = Field(
        None, ge=1, description="The most features that TabPFN sees: 100 on a processor, 500 on a card."
    )
    paper_models: Names | None = Field(
        None, description="classify preset: the models to compare; by default the paper's five."
    )
    paper_search_rows: int = Field(
        2000, ge=0, description="classify preset: the most training rows that a search's fit uses; 0 for all."
    )
    paper_search_columns: int = Field(
        256, ge=0, description="classify preset: the most columns, evenly spaced, that a search uses; 0 for all."
    )
