"""The paper's word2vec embedding, its two ways of representing a text, and its three checks."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.errors import IctalError, require
from ictal.nodes import Transformer
from ictal.text.cleaning import words_of
from ictal.text.vocabulary import count_terms, pack_terms, shared_words, texts_of

DIMENSIONS = 100


class WordVectors(Transformer):
    """Represents a cleaned text by the mean of its words' vectors, ``weighting`` them alike or by ``tfidf``.

    The vectors are learned from the texts and, if the input is a table with that column, from its ``notes``.
    Given ``groups``, words that only one patient has get no vector.
    """

    kind = "word_vectors"
    saved = ("weighting", "words_", "vectors_", "idf_")
    weighting: str = "mean"
    epochs: int = 300
    random_state: int = 0

    def fit(self, x: Any, y: Any = None, groups: Any = None, notes: Sequence[str] = ()) -> Self:
        texts = texts_of(x)
        owners = list(range(len(texts)) if groups is None else groups)
        has_notes = isinstance(x, pd.DataFrame) and "notes" in x
        patient_notes = dict.fromkeys(zip(x["notes"], owners, strict=True)) if has_notes else {}
        documents = [*texts, *(note for note, _ in patient_notes), *notes]
        sentences = [words_of(line) for document in documents for line in document.splitlines()]
        if groups is not None:
            owners += [owner for _, owner in patient_notes]
            shared = set(shared_words(documents[: len(owners)], owners))
            sentences = [[word for word in sentence if word in shared] for sentence in sentences]
        corpus = pack_terms(map(" ".join, filter(None, sentences)))
        words, self.vectors_ = _word2vec(corpus, self.epochs, self.random_state)
        self.words_ = pack_terms(words)
        counts = count_terms([words_of(text) for text in texts], words)[0]
        self.idf_ = 1 + np.log((1 + len(texts)) / (1 + np.bincount(counts.indices, minlength=len(words))))
        return self

    def transform(self, x: Any) -> np.ndarray:
        counts = count_terms([words_of(text) for text in texts_of(x)], self.words_.splitlines())[0]
        if self.weighting == "tfidf":
            counts.data *= self.idf_[counts.indices]
        return (counts @ self.vectors_.astype(float)) / np.maximum(counts.sum(axis=1), 1)[:, None]


@lru_cache(maxsize=32)  # eight of the paper's twelve models learn the same vectors in each fold
def _word2vec(corpus: str, epochs: int, seed: int) -> tuple[list[str], np.ndarray]:
    require("gensim", "text", "word2vec")
    from gensim.models import Word2Vec

    sentences = [line.split() for line in corpus.splitlines()]
    # With one worker, and its start drawn from the seed, gensim gives the same vectors in every process.
    model = Word2Vec(vector_size=DIMENSIONS, window=3, min_count=2, negative=10, epochs=epochs, workers=1, seed=seed)
    model.build_vocab(sentences)
    if not len(model.wv):
        raise IctalError("No word occurs often enough for word2vec. Give more descriptions, or use the default model.")
    model.train(sentences, total_examples=len(sentences), epochs=epochs)
    return list(model.wv.index_to_key), model.wv.vectors
