"""What is known of each language, read from the files in ``data``, and which language some texts are in."""

import csv
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ictal.errors import choose

LANGUAGES = ("it", "en")
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Language:
    """The fields are explained in ``data/it.toml``."""

    name: str
    markers: frozenset[str]
    stop_words: tuple[str, ...]
    paper_stop_words: tuple[str, ...]
    negations: tuple[str, ...]
    conjunctions: tuple[str, ...]
    sides: tuple[str, ...]
    analogy: tuple[str, ...]
    odd_one_out: tuple[str, ...]
    back_reference: re.Pattern[str]
    give_aways: re.Pattern[str]
    abbreviations: dict[str, str]
    lemmas: dict[str, str]


@cache
def load_language(code: str) -> Language:
    choose("language", code, dict.fromkeys(LANGUAGES))
    found = tomllib.loads(_read(f"{code}.toml"))
    return Language(
        name=found["name"],
        markers=frozenset(found["markers"].split()),
        stop_words=tuple(plain(found["stop_words"]).split()),
        paper_stop_words=tuple(plain(found["paper_stop_words"]).split()),
        negations=tuple(found["negations"].split()),  # with their accents: "né" negates, "ne" does not
        conjunctions=tuple(plain(found["conjunctions"]).split()),
        sides=tuple(found["sides"].split()),
        analogy=tuple(found["analogy"].split()),
        odd_one_out=tuple(found["odd_one_out"].split()),
        back_reference=re.compile(found["back_reference"]),
        give_aways=re.compile(rf"\b(?:{'|'.join(found['give_aways'])})\b"),
        abbreviations=_pairs(f"{code}_abbreviations.csv"),
        lemmas=_pairs(f"{code}_lemmas.csv"),
    )


def plain(text: str) -> str:
    """Lower case and no accents, so that 'Déjà' and 'deja' are one word."""
    return text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower()


def evident_language(texts: Iterable[str]) -> str | None:
    """The language whose markers make up 3% of the words, and ten times the other's; None if there is none."""
    words = re.findall(r"[^\W\d_]+", " ".join(texts).lower())
    counts = {code: sum(map(load_language(code).markers.__contains__, words)) for code in LANGUAGES}
    best = max(counts, key=counts.__getitem__)
    rivals = sum(counts.values()) - counts[best]
    return best if counts[best] >= max(0.03 * len(words), 10 * rivals, 5) else None


def _pairs(name: str) -> dict[str, str]:
    return dict(list(csv.reader(_read(name).splitlines()))[1:])


def _read(name: str) -> str:
    return (files("ictal.text") / "data" / name).read_text("utf-8")
