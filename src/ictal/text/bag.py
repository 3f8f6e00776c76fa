"""The paper's bag of words: the most frequent n-grams of characters and of words."""

from typing import Any, Self

import numpy as np

from ictal.nodes import Transformer
from ictal.text.cleaning import words_of
from ictal.text.vocabulary import count_terms, pack_terms, shared_terms, texts_of

CHARACTER_SHARE = 0.2


class BagOfNgrams(Transformer):
    """Counts of ``size`` terms: 20% runs of 2 or 3 characters, and 80% runs of 1 to 4 words.

    Given ``groups``, only terms that two patients share are candidates. A tie goes by the alphabet.
    """

    kind = "bag_of_ngrams"
    saved = ("terms_",)
    size: int = 200

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        self.terms_ = []
        for documents, wanted in zip(_ngrams(texts_of(x)), _shares(self.size), strict=True):
            counts, terms = count_terms(documents) if groups is None else shared_terms(documents, groups)
            self.terms_.append(pack_terms(terms[i] for i in np.argsort(-counts.sum(axis=0), kind="stable")[:wanted]))
        return self

    def transform(self, x: Any) -> np.ndarray:
        pairs = zip(_ngrams(texts_of(x)), self.terms_, strict=True)
        return np.hstack([count_terms(documents, terms.splitlines())[0].toarray() for documents, terms in pairs])

    def columns(self, size: int) -> np.ndarray:
        """The columns that a smaller bag would have."""
        found = [terms.count("\n") for terms in self.terms_]
        characters, words = np.minimum(_shares(size), found)
        return np.concatenate([np.arange(characters), found[0] + np.arange(words)])


def _shares(size: int) -> tuple[int, int]:
    characters = round(CHARACTER_SHARE * size)
    return characters, size - characters


def _ngrams(texts: list[str]) -> tuple[list[list[str]], list[list[str]]]:
    split = [words_of(text) for text in texts]
    joined = map(" ".join, split)
    characters = [[text[i : i + n] for n in (2, 3) for i in range(len(text) - n + 1)] for text in joined]
    return characters, [[" ".join(w[i : i + n]) for n in (1, 2, 3, 4) for i in range(len(w) - n + 1)] for w in split]
