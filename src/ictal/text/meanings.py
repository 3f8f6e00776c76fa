"""The paper's three checks of an embedding: similar words, analogy and the odd one out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from ictal.errors import IctalError, listed
from ictal.text.cleaning import Cleaner, sentences, words_of
from ictal.text.embedding import WordVectors


@dataclass(frozen=True, eq=False)
class Embedding:
    """Word vectors to put questions to. Words are asked for as typed, and answered as lemmas."""

    cleaner: Cleaner = field(repr=False)
    words: list[str] = field(repr=False)
    directions: np.ndarray = field(repr=False)  # (words, dimensions), each of length 1

    @classmethod
    def of(cls, vectors: WordVectors, cleaner: Cleaner) -> "Embedding":
        directions = vectors.vectors_ / np.linalg.norm(vectors.vectors_, axis=1, keepdims=True)
        return cls(cleaner, vectors.words_.splitlines(), directions)

    def __contains__(self, word: str) -> bool:
        return self.cleaner.clean(word) in self.words

    def among(self, words: Iterable[str]) -> "Embedding":
        """The embedding without any other words."""
        kept = np.flatnonzero(np.isin(self.words, list(words)))
        return Embedding(self.cleaner, [self.words[place] for place in kept], self.directions[kept])

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the angle between two words."""
        return float(self.directions[self._place(first)] @ self.directions[self._place(second)])

    def similar(self, word: str, count: int = 5) -> list[tuple[str, float]]:
        """The nearest other words, with their cosines."""
        place = self._place(word)
        return self._nearest(self.directions[place], [place], count)

    def analogy(self, a: str, a_star: str, b: str, count: int = 1) -> list[tuple[str, float]]:
        """``a`` is to ``a_star`` as ``b`` is to what? The words nearest to a* - a + b, with their cosines."""
        places = [self._place(word) for word in (a, a_star, b)]
        return self._nearest(np.array([-1, 1, 1]) @ self.directions[places], places, count)

    def odd_one_out(self, words: Sequence[str]) -> str:
        """The word that is farthest from the mean of all."""
        if isinstance(words, str) or len(words) < 3:
            raise IctalError(f"The odd one out needs a list of three words or more, not {words!r}.")
        directions = self.directions[[self._place(word) for word in words]]
        return words[int((directions @ directions.mean(axis=0)).argmin())]

    def _nearest(self, target: np.ndarray, asked: list[int], count: int) -> list[tuple[str, float]]:
        cosines = self.directions @ (target / (np.linalg.norm(target) or 1))
        ranked = (place for place in np.argsort(-cosines, kind="stable")[: count + len(asked)] if place not in asked)
        return [(self.words[place], float(cosines[place])) for place in ranked][:count]

    def _place(self, word: str) -> int:
        cleaned = self.cleaner.clean(word)
        if len(words_of(cleaned)) != 1 or cleaned not in self.words:
            near = get_close_matches(cleaned, self.words)
            hint = f" It has {listed(near)}." if near else ""
            raise IctalError(f"The embedding has no vector for {word!r}: a stop word, or too rare in the texts.{hint}")
        return self.words.index(cleaned)


def embed(
    texts: Iterable[str], language: str | Cleaner, *, notes: Iterable[str] = (), epochs: int = 300, seed: int = 0
) -> Embedding:
    """Learn the paper's embedding from descriptions as typed, and from any further clinical notes."""
    cleaner = language if isinstance(language, Cleaner) else Cleaner.of(language, "paper")
    cleaned = [cleaner.clean(text) for text in texts if isinstance(text, str)]
    extra = [cleaner.clean(sentence) for note in notes if isinstance(note, str) for sentence in sentences(note)]
    return Embedding.of(WordVectors(epochs=epochs, random_state=seed).fit(cleaned, notes=extra), cleaner)
