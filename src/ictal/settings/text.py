"""Settings of studies on seizure descriptions."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ictal.settings.base import Group

_LANGUAGES = {"italian": "it", "italiano": "it", "english": "en", "inglese": "en"}


def _language_code(value: Any) -> Any:
    return _LANGUAGES.get(code := value.strip().lower(), code) if isinstance(value, str) else value


class TextSettings(Group):
    text: str | None = Field(None, description="The column of seizure descriptions; by default `text`.")
    language: Annotated[Literal["it", "en"] | None, BeforeValidator(_language_code)] = Field(
        None,
        description="The descriptions' language, `it` or `en`. If it is not plain from the texts, it is asked for.",
    )
    abbreviations: str | None = Field(
        None, description="A table with the columns `abbreviation` and `meaning`, laid over the built-in one."
    )
    lemmas: str | None = Field(
        None, description="A table with the columns `word` and `lemma`, laid over the built-in one."
    )
    notes: str | None = Field(
        None,
        description="Further clinical notes for word2vec: a table with the patient and text columns, or a folder "
        "of text files named after the patients.",
    )
    bag_features: tuple[Annotated[int, Field(ge=5, le=2000)], ...] = Field(
        (100, 200, 300), min_length=1, description="Sizes of the bag of n-grams, among which inner folds choose."
    )
    word2vec_epochs: int = Field(300, ge=1, le=10_000, description="Passes of word2vec over the texts.")
    paper_min_words: int = Field(
        20, ge=0, description="The `localize` preset leaves out shorter descriptions; 0 keeps them."
    )
    paper_folds: int = Field(10, ge=2, le=100, description="Outer and inner folds of the `localize` preset.")
    paper_seeds: int = Field(3, ge=1, le=100, description="Times the `localize` preset shuffles its folds.")
