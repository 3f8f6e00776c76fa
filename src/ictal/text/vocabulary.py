"""Counting terms, and the rule that a model learns no term that only one patient's texts contain."""

from collections.abc import Iterable, Sequence
from itertools import chain, count, repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ictal.nodes import Transformer
from ictal.text.cleaning import BREAK, words_of

FEWEST_PATIENTS = 2


def texts_of(x: Any) -> list[str]:
    """The texts in a model's input: a table's ``text`` column, or any sequence of strings."""
    texts = x["text"] if isinstance(x, pd.DataFrame) else x
    return texts.tolist() if hasattr(texts, "tolist") else list(texts)


def count_terms(documents: Sequence[Sequence[str]], terms: Sequence[str] | None = None) -> tuple[csr_array, list[str]]:
    """Counts of shape (documents, terms), and the terms: those given, or else all, in alphabetical order."""
    flat = list(chain.from_iterable(documents))
    terms = sorted(set(flat)) if terms is None else list(terms)
    places = dict(zip(terms, count()))
    columns = np.fromiter(map(places.get, flat, repeat(-1)), np.int32, len(flat))
    rows = np.repeat(np.arange(len(documents), dtype=np.int32), [len(document) for document in documents])
    known = columns >= 0
    return csr_array((np.ones(known.sum()), (rows[known], columns[known])), (len(documents), len(terms))), terms


def by_patient(counts: csr_array, patients: Any) -> csr_array:
    """Sum each patient's rows. Without ``patients``, every row is one."""
    if patients is None:
        return counts
    codes, names = pd.factorize(np.asarray(patients))
    return csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), (len(names), len(codes))) @ counts


def holders(counts: csr_array, patients: Any = None) -> np.ndarray:
    """For each term, the number of patients whose texts contain it."""
    return np.bincount(by_patient(counts, patients).indices, minlength=counts.shape[1])


def shared_terms(documents: Sequence[Sequence[str]], patients: Any) -> tuple[csr_array, list[str]]:
    """Like ``count_terms``, for the terms that enough patients share."""
    counts, terms = count_terms(documents)
    kept = np.flatnonzero(holders(counts, patients) >= FEWEST_PATIENTS)
    return counts[:, kept], [terms[index] for index in kept]


def shared_words(texts: Iterable[str], patients: Any) -> list[str]:
    return shared_terms([words_of(text) for text in texts], patients)[1]


def pack_terms(terms: Iterable[str]) -> str:
    """Terms as one string, which is saved and opened far faster than a list, and is smaller than an array."""
    return "".join(f"{term}\n" for term in terms)


class SharedWords(Transformer):
    """Deletes the words that fewer than two training patients have, so that no later step can learn them."""

    kind = "shared_words"
    saved = ("words_",)

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        self.words_ = pack_terms(shared_words(texts_of(x), groups))
        return self

    def transform(self, x: Any) -> Any:
        known = {BREAK, *self.words_.splitlines()}
        texts = [" ".join(filter(known.__contains__, text.split())) for text in texts_of(x)]
        return x.assign(text=texts) if isinstance(x, pd.DataFrame) else texts
