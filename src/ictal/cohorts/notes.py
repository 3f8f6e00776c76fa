"""What the text of a note says of a seizure.

Each word or phrase becomes a letter for its class, from the lists in ``words/``, and rules read the letters.
"""

import re
import tomllib
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from pathlib import Path

from ictal.cohorts import cells
from ictal.cohorts.tables import EVERY, read_numbered
from ictal.errors import IctalError, listed
from ictal.settings.reading import ReadingSettings


class Reading(StrEnum):
    SEIZURE = "seizure"
    START = "start"
    END = "end"
    MAYBE_START = "possible start"  # such as "onset": it counts if another note of the seizure names one
    MAYBE_END = "possible end"
    DOUBTFUL = "doubtful"
    DETECTED = "detection"  # a program's, and so doubtful
    NONE = "no seizure"
    UNCLEAR = "unclear"  # marks no time, but the file cannot be taken to have no seizures
    NOTHING = "nothing"


# fmt: off
_LETTERS = {
    "seizure": "S", "not_epileptic": "p", "denial": "n", "denied": "f", "doubt": "d", "alarm": "A", "machine": "m",
    "after": "t", "about": "a", "start": "b", "end": "e", "onset": "o", "offset": "x", "eeg": "g", "sign": "M",
    "filler": "q", "either": "v", "state": "z", "routine": "r",
}  # u is an unknown word, N a denied seizure, and a comma ends a clause
# fmt: on
_NOT_MEANT = (  # mentions that mark no seizure, and the letter that stands for each
    (r"a[qg]*S|[SA][Amo]*a", "a"),
    (r"t[qgM]*S", "u"),
    (r"n(?:[qgMSr]*v)?[qgM]*S(?:[qgMv]*S)*|S[qgM,]*f", "N"),
    (r"n[qg]*M", "r"),
)
_RULES = (  # the first that fits decides
    (r"[SNpA].*d|d.*[SNpA]|S.*N|N.*S|nq*p|S[qg]*v|v[qg]*S", Reading.DOUBTFUL),
    (r"N|S.*p|p.*S", Reading.NONE),
    (r"S.*m|m.*S", Reading.DETECTED),
    (r"A[qg]*S|S[qg]*A|n[^,]*S|S,r,$", Reading.DOUBTFUL),
    (r"[bo][qgM]*S|S[qgM,]*[bo]", Reading.START),
    (r"[ex][qgM]*,?S|S[qgM]*[ex]|S[qgM]*,g*[ex][qg,]*$", Reading.END),
    (r"[uta][^,]*S|S[ur]", Reading.DOUBTFUL),  # "family asks about seizures", "seizure video"
    (r"S", Reading.SEIZURE),
    (r"^[^M]*[ap][^M]*$|^b?a", Reading.NOTHING),
    (r"A|^[^r]*(d.*[oM]|[oM].*d)", Reading.DOUBTFUL),
    (r"^[q,]*(g[q,]*o|o[q,]*g)", Reading.START),
    (r"^[^r]*o[^r]*$", Reading.MAYBE_START),
    (r"^[^r]*x[^r]*$|^[qgM,]*e[qgM,]*$", Reading.MAYBE_END),
    (r"M", Reading.DOUBTFUL),
    (r"^[^u]*r[^u]*$", Reading.NOTHING),
)
_MOST_WORDS = 60  # a longer note is prose, of which no rule is sure
_CLAUSE_END = re.compile(r"[,;:(\[|\n]|(?:-|(?<=\w\w)\.)\s(?!\d)")


@dataclass(frozen=True)
class Vocabulary:
    """Reads notes, and counts them in ``seen``. ``words`` replace the seizure words; ``given`` are the user's."""

    words: tuple[str, ...] = ()
    given: dict[str, Reading] = field(default_factory=dict)
    seen: Counter[tuple[str, Reading]] = field(default_factory=Counter)

    def read(self, text: str, implied: bool = False) -> Reading:
        """With ``implied``, the text is the type of a row that is listed as a seizure: "focal" is then one."""
        reading = self.given.get(cells.plain(text)) or _reading(text, self.words, implied)
        return self.given.get("*", reading) if reading is Reading.UNCLEAR else reading


def vocabulary(settings: ReadingSettings) -> Vocabulary:
    given = _read_overrides(Path(settings.note_readings)) if settings.note_readings else {}
    return Vocabulary(settings.seizure_words or (), given)


def _read_overrides(path: Path) -> dict[str, Reading]:
    """The user's table of texts and their readings. Its header may be in any language, or absent."""
    table, known = read_numbered(path, EVERY), {cells.key(reading): reading for reading in Reading}
    names = [cells.find_column(table, name) for name in ("text", "reading")]
    if None in names and len(names := list(table.columns)) != 2:
        raise IctalError(f"{path} needs two columns, text and reading. It has {listed(table.columns)}.")
    rows = list(table[names].fillna("").itertuples())
    if cells.key(names[1]) in known:
        rows.insert(0, (1, *names))
    given: dict[str, Reading] = {}
    for line, text, word in rows:
        if not text or not (reading := known.get(cells.key(word).rstrip("."))):
            choices = "seizure, start, end, doubtful, no seizure or nothing"
            raise IctalError(f"{path}, row {line}: {text!r} is read as {word!r}. Give a text, and one of {choices}.")
        if (earlier := given.setdefault(cells.plain(text), reading)) is not reading:
            raise IctalError(f"{path}, row {line}: {text!r} is read as both {earlier} and {reading}. Keep one row.")
    return given


def words_of(text: str) -> tuple[str, ...]:
    """'DébutSz_12?' is ('debut', 'sz', '0', '?')."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", bare).casefold()
    return tuple(re.findall(r"[^\W\d_]+\*?|[0?¿$]|^@", re.sub(r"\d+", " 0 ", spaced)))


@lru_cache(maxsize=2**14)
def _reading(text: str, words: tuple[str, ...], implied: bool) -> Reading:
    if re.fullmatch(r"\s*(\+[\d.]+)?", text):  # some converters keep EDF+'s time stamps as notes
        return Reading.NOTHING
    usual = unicodedata.normalize("NFKC", text).replace("*", " ").replace("$", " ")
    usual = re.sub(r"(?<![\w.:,#])0(?![\w.:,])", "?", usual)  # as in "0 seizures"
    letters = "".join(_letters((*words_of(clause), "$"), words) + "," for clause in _CLAUSE_END.split(usual))
    if len(letters) > _MOST_WORDS:
        return Reading.DOUBTFUL if re.search("[SMAo]", letters) else Reading.UNCLEAR
    letters = letters.replace("z", "q" if "S" in letters else "u" if implied else "r")
    if implied and re.search("[SM]", letters) and not re.search("[nta]", letters):
        letters = letters.replace("u", "q")  # as in "tonic, with the head turned"
    if implied and re.fullmatch("[qgMdonfp,]+", letters):
        letters = "N," if "f" in letters else letters.rstrip(",") + "S,"
    for pattern, letter in _NOT_MEANT:
        letters = re.sub(pattern, letter, letters)
    if words and "S" in letters:  # in a language whose other words are not known
        letters = letters.replace("u", "q")
    return next((reading for pattern, reading in _RULES if re.search(pattern, letters)), Reading.UNCLEAR)


def _letters(clause: tuple[str, ...], words: tuple[str, ...]) -> str:
    letters, place = [], 0
    while place < len(clause) - 1:
        sizes = range(min(4, len(clause) - place), 1, -1)
        size = next((size for size in sizes if _listed(clause[place : place + size], words)), 1)
        found = _listed(clause[place : place + size], words) if size > 1 else _word(clause[place], words)
        # Initials, sides and the names of electrodes, such as LAT1, say nothing.
        short = clause[place].isascii() and len(clause[place]) <= (4 if clause[place + 1] == "0" else 2)
        letters.append(found or ("q" if short else "u"))
        place += size
    return "".join(letters)


def _listed(phrase: tuple[str, ...], words: tuple[str, ...]) -> str:
    """The letter of a phrase that is listed whole, or by the beginning of its last word."""
    *first, last = phrase
    if not (endings := _phrases(words).get(tuple(first))):
        return ""
    stems = (endings.get(f"{last[:size]}*") for size in range(min(len(last), 20), 2, -1))
    return endings.get(last) or next(filter(None, stems), "")


@lru_cache(maxsize=2**14)
def _word(word: str, words: tuple[str, ...]) -> str:
    """The letter of a word, or those of a compound such as Anfallsbeginn."""

    def letter(part: str) -> str:
        return _listed((part,), words)

    if (found := _seizure_within(words).search(word)) and word not in _phrases(words)[()]:
        ahead, behind = word[: found.start()], word[found.end() :]
        first, last = letter(ahead), letter(behind) or letter(behind.removeprefix("s"))
        if bool(ahead) == bool(first) and bool(behind.removeprefix("s")) == bool(last):
            return f"{first}S{last}"
    return letter(word) or ("M" if found and (len(found[0]) > 4 or not word.isascii()) else "")


@cache
def _seizure_within(words: tuple[str, ...]) -> re.Pattern[str]:
    single = [word for word, letter in _phrases(words)[()].items() if letter == "S"]
    return re.compile("|".join(map(re.escape, sorted(single, key=len, reverse=True))) or "$^")


@cache
def _phrases(words: tuple[str, ...]) -> dict[tuple[str, ...], dict[str, str]]:
    """Each phrase's letter, by its first words and its last. Seizure words that ``words`` replace remain as signs."""
    paths = sorted(files(__package__).joinpath("words").iterdir(), key=str)
    languages = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
    entries = [(word, "S") for word in words]
    for (name, letter), language in product(_LETTERS.items(), languages):
        entries += [(part, "M" if words and letter == "S" else letter) for part in language.get(name, "").split(",")]
    phrases: dict[tuple[str, ...], dict[str, str]] = {}
    for text, letter in entries:
        if phrase := words_of(text.strip()):
            phrases.setdefault(phrase[:-1], {}).setdefault(phrase[-1], letter)
    return phrases
