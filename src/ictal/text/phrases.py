"""The default representation: words, pairs of nearby words and parts of words, weighted by their rarity."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from ictal.nodes import Transformer
from ictal.text.cleaning import BREAK, NEGATED, words_of
from ictal.text.vocabulary import FEWEST_PATIENTS, by_patient, count_terms, holders, pack_terms, texts_of

PAIR_REACH = 3  # words; enough to join the sign and the side in "distonia arto superiore destro"
PART_LETTERS = (3, 4, 5)


class PhraseFeatures(Transformer):
    """A sparse row of length 1 per cleaned text: half for its words and pairs, half for the parts of its words.

    The parts stand in for lemmas, and forgive misspellings. A term counts once per text, with the weight
    1 + log(patients / patients who have it). Terms that only one patient has are not kept.
    """

    kind = "phrase_features"
    saved = ("terms_", "idf_")

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        self.fit_transform(x, y, groups)
        return self

    def fit_transform(self, x: Any, y: Any = None, groups: Any = None, **_: Any) -> csr_array:
        blocks, self.terms_, self.idf_ = [], [], []
        for counts, terms in _blocks(texts_of(x), None, None):
            patients = by_patient(counts, groups)
            n_holders = holders(patients)
            kept = np.flatnonzero(n_holders >= FEWEST_PATIENTS)
            blocks.append(counts[:, kept])
            self.terms_.append(pack_terms(terms[index] for index in kept))
            self.idf_.append(1 + np.log(patients.shape[0] / n_holders[kept]))
        return self._weigh(blocks)

    def transform(self, x: Any) -> csr_array:
        return self._weigh([counts for counts, _ in _blocks(texts_of(x), *map(str.splitlines, self.terms_))])

    def _weigh(self, blocks: list[csr_array]) -> csr_array:
        for block, idf in zip(blocks, self.idf_, strict=True):
            block.data *= idf[block.indices]
            rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
            block.data /= np.sqrt(len(blocks) * np.bincount(rows, block.data**2))[rows]
        return hstack(blocks, format="csr")


def _blocks(texts: list[str], terms: list[str] | None, parts: list[str] | None) -> list[tuple[csr_array, list[str]]]:
    whole, terms = count_terms([_words_and_pairs(text) for text in texts], terms)
    # Each distinct word is cut up once, however many texts hold it.
    present, words = count_terms([words_of(text) for text in texts])
    spelling, parts = count_terms([_parts(word) for word in words], parts)
    return [(whole.sign(), terms), (present.sign() @ spelling.sign(), parts)]


def _words_and_pairs(text: str) -> list[str]:
    terms = []
    for clause in text.split(BREAK):
        words = clause.split()
        terms += words
        for gap in range(1, PAIR_REACH + 1):
            terms += map(" ".join, zip(words, words[gap:], strict=False))
    return terms


def _parts(word: str) -> list[str]:
    mark = NEGATED if word.startswith(NEGATED) else ""
    padded = f"<{word.removeprefix(mark)}>"
    return [mark + padded[start : start + n] for n in PART_LETTERS for start in range(len(padded) - n + 1)]
