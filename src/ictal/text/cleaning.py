"""From a description as typed to the words that a model sees.

A cleaned text is one string: words joined by spaces, and clauses by `` , ``. A word that is negated carries
the prefix ``no_``, so that "non risponde" shares nothing with "risponde".
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from ictal.errors import IctalError, require
from ictal.text.languages import load_language, plain

BREAK = ","
NEGATED = "no_"
NEGATION_REACH = 3  # words
PHRASE_WORDS = 5

Style = Literal["words", "lemmas", "paper"]

_TOKEN = re.compile(
    r"""(?:([^\W\d_])\1?\.)+([^\W\d_])\2?\b(?!['’])  # a.s, aa.ii
    | [^\W\d_]/[^\W\d_]\b                # w/o
    | [^\W\d_]+n['’]t\b                  # doesn't
    | [A-Z]{1,2}['’]\d+                  # a depth electrode's contact, B'3
    | [^\W_]+(?:(?<=\d)[.,:/]\d+)*       # a word, a number, a time or a date
    | [.,;:!?()\[\]{}•]|\s[-–—]+\s|-*>   # the end of a clause""",
    re.VERBOSE,
)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-ZÀ-Ý])|\n\s*\n")
_APOSTROPHES = "'’`"


class Phrase(NamedTuple):
    """A few words of a description, as typed and as cleaned."""

    typed: str
    cleaned: str


class _Word(NamedTuple):
    text: str
    start: int
    end: int


class Cleaner(BaseModel):
    """Removes numbers, electrodes, punctuation and stop words, and expands abbreviations.

    The style ``words`` changes only the words in ``lemmas``. The style ``lemmas`` looks all others up in simplemma.
    The style ``paper`` also deletes what is in brackets, negations and words of order, and marks no clauses.
    A saved model holds these fields, so it cleans as it did in training whatever the built-in lists become.
    """

    model_config = ConfigDict(frozen=True)

    language: str
    style: Style
    abbreviations: dict[str, str]
    lemmas: dict[str, str]
    stop_words: tuple[str, ...]
    negations: tuple[str, ...]
    conjunctions: tuple[str, ...]
    sides: tuple[str, ...]

    @classmethod
    def of(
        cls,
        language: str,
        style: Style = "words",
        *,
        abbreviations: Mapping[str, str] | None = None,
        lemmas: Mapping[str, str] | None = None,
    ) -> "Cleaner":
        """The built-in lists with a centre's own laid over them. An empty meaning withdraws an entry."""
        known = load_language(language)
        return cls(
            language=language,
            style=style,
            abbreviations=_overlay(known.abbreviations, abbreviations or {}),
            lemmas=_overlay(known.lemmas, lemmas or {}),
            stop_words=known.stop_words + (known.paper_stop_words if style == "paper" else ()),
            negations=() if style == "paper" else known.negations,
            conjunctions=known.conjunctions,
            sides=known.sides,
        )

    def clean(self, text: str) -> str:
        """The words that a model sees of a description as typed."""
        joint = " " if self.style == "paper" else f" {BREAK} "
        return joint.join(" ".join([word.text for word in clause]) for clause in self._clauses(self._normalise(text)))

    def phrases(self, text: str) -> list[Phrase]:
        """The text's clauses, the long ones cut into even parts."""
        text = self._normalise(text)
        found = []
        for clause in self._clauses(text):
            parts = -(-len(clause) // PHRASE_WORDS)
            cuts = [len(clause) * part // parts for part in range(parts + 1)]
            for index in range(1, parts):  # never between a negation and what it negates
                while cuts[index] < len(clause) and clause[cuts[index]].text.startswith(NEGATED):
                    cuts[index] += 1
            for words in filter(None, map(clause.__getitem__, map(slice, cuts, cuts[1:]))):
                found.append(Phrase(text[words[0].start : words[-1].end], " ".join(word.text for word in words)))
        return found

    def length(self, text: str) -> int:
        """The number of words once abbreviations are expanded, with the stop words still in."""
        return sum(word.text != BREAK for word in self._expand(self._normalise(text)))

    def only_refers_back(self, text: str) -> bool:
        """Whether the text says that the seizure was like an earlier one, and has under five words besides."""
        pattern = load_language(self.language).back_reference
        parts = sentences(text)
        rest = [part for part in parts if not pattern.search(plain(part))]
        return len(rest) < len(parts) and self.length(" ".join(rest)) < 5

    def _normalise(self, text: str) -> str:
        # A line break is a space: a spreadsheet's cell or a text file may wrap anywhere.
        text = " ".join(unicodedata.normalize("NFKC", text.replace("_x000D_", " ")).split())
        for _ in range(3 if self.style == "paper" else 0):  # brackets within brackets
            text = _BRACKETS.sub(" ", text)
        return text

    def _expand(self, text: str) -> Iterator[_Word]:
        """Lower-case words and ``BREAK``, with the span of text that each came from."""
        tokens = list(_TOKEN.finditer(text))
        shortened = False
        for index, token in enumerate(tokens):
            typed, (start, end) = token[0], token.span()
            if typed == "." and shortened and not text[end : end + 2].strip()[:1].isupper():
                continue  # the dot of "sup. dx" ends no clause
            words, meaning = self._readings.get(typed) or self._read(typed)
            shortened = bool(meaning) and (typed.lower() not in self._stops or _abbreviates(text, tokens, index, self))
            for word in meaning if shortened else words:
                yield _Word(word, start, end)

    def _clauses(self, text: str) -> Iterator[list[_Word]]:
        clause: list[_Word] = []
        reach = 0
        for word, start, end in self._expand(text):
            if word == BREAK:
                if clause:
                    yield clause
                clause, reach = [], 0
                continue
            form, ends_negation = self._forms.get(word) or self._form(word)
            reach = 0 if ends_negation else reach
            if word in self.negations:
                clause.append(_Word(plain(word), start, end))
                reach = NEGATION_REACH
            elif form:
                clause.append(_Word(NEGATED + form if reach > 0 else form, start, end))
                reach -= 1
        if clause:
            yield clause

    def _read(self, typed: str) -> tuple[list[str], list[str]]:
        """A token's words as it stands, and its words if it is an abbreviation."""
        if not typed[0].isalnum():
            words = [BREAK]
        else:
            words = [] if any(map(str.isdigit, typed)) else re.split(r"[./'’]", typed.lower())
        meaning = re.findall(r"[^\W\d_]+", self.abbreviations.get(_key(typed), ""))
        self._readings[typed] = words, meaning
        return self._readings[typed]

    def _form(self, word: str) -> tuple[str, bool]:
        """What the model sees of a word, empty for a stop word; and whether the word ends a negation."""
        bare = plain(word)
        form = self.lemmas.get(bare)
        if form is None and self.style != "words" and bare not in self._stops:
            require("simplemma", "text", "Lemmatising for the paper's methods")
            import simplemma

            form = plain(simplemma.lemmatize(word, lang=self.language))
            form = self.lemmas.get(form, form) if form.isalpha() else bare
        form = "_".join(re.findall(r"[^\W\d_]+", plain(form or bare)))
        self._forms[word] = "" if bare in self._stops or form in self._stops else form, bare in self.conjunctions
        return self._forms[word]

    @cached_property
    def _stops(self) -> frozenset[str]:
        return frozenset(self.stop_words)

    @cached_property
    def _readings(self) -> dict[str, tuple[list[str], list[str]]]:
        return {}

    @cached_property
    def _forms(self) -> dict[str, tuple[str, bool]]:
        return {}


def sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _SENTENCE_END.split(text) if part.strip()]


def words_of(cleaned: str) -> list[str]:
    """The words of a cleaned text, without the breaks between its clauses."""
    return cleaned.replace(BREAK, "").split()


def _abbreviates(text: str, tokens: list[re.Match[str]], index: int, cleaner: Cleaner) -> bool:
    """Whether a token that could be a stop word is an abbreviation: 'AI' the lower limb, or 'ai' the preposition."""
    typed, start = tokens[index][0], tokens[index].start()
    following = _key(tokens[index + 1][0]) if index + 1 < len(tokens) else ""
    following = cleaner.abbreviations.get(following, following)
    around = [word for word in text[max(start - 30, 0) : start + 30].split() if len(word) > 4]
    return (
        (typed.isupper() and not any(word.isupper() for word in around))
        or (start > 0 and text[start - 1] in _APOSTROPHES)
        or cleaner.lemmas.get(following, following) in cleaner.sides
    )


def _key(typed: str) -> str:
    return re.sub(r"[./'’]", "", plain(typed))


def _overlay(built_in: Mapping[str, str], custom: Mapping[str, str]) -> dict[str, str]:
    merged = {}
    for typed, meaning in (*built_in.items(), *custom.items()):
        typed = unicodedata.normalize("NFKC", typed).strip().rstrip(".")
        if not (typed[:1].isalnum() and _TOKEN.fullmatch(typed)):
            raise IctalError(f"{typed!r} is not a single word, so it could never be matched. Give one word a row.")
        merged[_key(typed)] = unicodedata.normalize("NFKC", meaning).strip().lower()
    return {key: meaning for key, meaning in merged.items() if meaning}
