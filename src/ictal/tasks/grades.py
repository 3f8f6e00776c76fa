"""Surgical outcomes as people type them, read as seizure-free (SF) or not (NSF)."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from ictal.errors import IctalError, listed

FREE, NOT_FREE = "SF", "NSF"

_MISSING = re.compile(
    r"|-\d+|9|99+|nr|n ?[/.]? ?[ad]\.?|nan|null|[?.-]+|unk(nown)?|missing|pending|ltfu|lost( to follow ?up)?"
    r"|not (available|known|recorded|reported|operated|applicable)|no (resection|surgery|follow ?up|data)"
)
_FREE = re.compile(r"s|sf|((seizure|sz) ?)?free(dom)?|no seizures?|success(ful)?|good|favou?rable|remission")
_NOT_FREE = re.compile(
    r"f|nsf|no[nt]? ?(sf|((seizure|sz) ?)?free(dom)?)|fail(ure|ed)?|unsuccessful|poor|bad|unfavou?rable"
    r"|recurr(ence|ent|ed)|relapsed?|((ongoing|persistent|persisting|recurrent) )?seizures"
)
_ANSWERS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)
# What a column's name asks, where its values are yes and no or 1 and 0.
_ASKS_FREE = re.compile(r"free|\bsf\b|\bsuccess|good|\bfavou?rable|remission|(engel|ilae) ?(class )?[1i] ?a?$")
_ASKS_NOT_FREE = re.compile(r"\bnsf\b|recur|relaps|fail|poor|\bbad|unfavou?rable|unsuccess|seizures(?! outcome)")
_NEGATED = re.compile(r"\b(no[nt]?|without)(\b|seiz|recur)")
_NEUTRAL = re.compile(r"outcome|label|result|target|class")
_GRADE = re.compile(r"(engel|ilae)? ?(?:class|grade|score)? ?(iv|vi?|i{1,3}|[1-6]) ?([a-d])?")
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
_SCALES = {"engel": "Engel", "ilae": "ILAE"}
_WORST = {"Engel": 4, "ILAE": 6}


@dataclass(frozen=True)
class Grade:
    """``scale`` and ``letter`` are empty where they were not written."""

    scale: str
    number: int
    letter: str
    roman: bool = False

    @classmethod
    def parse(cls, text: str) -> "Grade | None":
        if not (found := _GRADE.fullmatch(words(text))):
            return None
        number = _ROMAN.get(found[2]) or int(found[2])
        return cls(_SCALES.get(found[1], ""), number, (found[3] or "").upper(), found[2] in _ROMAN)

    def __str__(self) -> str:
        number = list(_ROMAN)[self.number - 1].upper() if self.scale == "Engel" else self.number
        return f"{self.scale} {number}{self.letter if self.scale == 'Engel' else self.letter.lower()}"


@dataclass(frozen=True)
class Reading:
    """Each typed value's class, and the rule that gave it, in a sentence."""

    classes: dict[str, str]
    rule: str


def words(text: str) -> str:
    """Lower-case words: ``Seizure-Free``, ``seizureFree`` and ``seizure_free`` are alike."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", text).rstrip("."))
    return " ".join(
        re.sub(r"(?<=\w)[-_:.](?=[^\W\d]|\s)|(?<=[^\W\d])[-_:.](?=\d)|[()]", " ", spaced).casefold().split()
    )


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(words(text).replace("−", "-").replace("–", "-")))


def read_outcomes(values: list[str], column: str, cut: str | None, where: Callable[[str], str]) -> Reading:
    """Read a column's distinct values, none of them missing. ``where(value)`` names its file and row."""
    name = words(column)
    named = next((scale for key, scale in _SCALES.items() if key in name), "")
    yes_is_free = _yes_is_free(name)
    flags = yes_is_free is not None and not cut and {*values} <= {"0", "1"}
    answers = _ANSWERS | ({"1": True, "0": False} if flags else {})
    classes, grades = {}, {}
    for value in values:
        said = words(value)
        if said in answers:
            if yes_is_free is None and not _NEUTRAL.search(name):
                raise IctalError(
                    f"{where(value)}: `{column}` is {value!r}, which is ambiguous: the column's name does not say "
                    "whether yes is seizure-free. Say so with --classes SF=yes,NSF=no or --classes SF=no,NSF=yes."
                )
            classes[value] = FREE if answers[said] == (yes_is_free is not False) else NOT_FREE
        elif _FREE.fullmatch(said) or _NOT_FREE.fullmatch(said):
            classes[value] = FREE if _FREE.fullmatch(said) else NOT_FREE
        elif grade := Grade.parse(value):
            grades[value] = grade
        elif said == "0":
            raise _ambiguous(where("1" if "1" in values else value), column, values)
        else:
            raise IctalError(
                f"{where(value)}: `{column}` is {value!r}, which is no outcome that Ictal knows. Write SF or NSF, an "
                "Engel or ILAE class, or n/a; or say what the values mean, as in --classes SF=A+B,NSF=rest."
            )
    limit = _cut(cut)
    if not grades:
        if limit:
            raise IctalError(
                f"--outcome-cut is {cut!r}, but `{column}` holds no grades ({listed(values)}). Name the column of "
                "Engel or ILAE classes with --label COL, or leave the cut out."
            )
        return Reading(classes, "")
    scale = _scale(grades, named, limit, column, where)
    limit, rule = _limit(grades, scale, limit)
    for value, grade in grades.items():
        if grade.number > _WORST[scale] or (
            scale == "ILAE" and grade.letter and (grade.number, grade.letter) != (1, "A")
        ):
            raise IctalError(f"{where(value)}: `{column}` is {value!r}, which is no {scale} class. Correct it.")
        if limit.letter and not grade.letter and grade.number == limit.number and scale == "Engel":
            whole = Grade(scale, limit.number, "")
            raise IctalError(
                f"{where(value)}: `{column}` is {value!r}, which is ambiguous: only subclasses up to {limit} count "
                f"as seizure-free. Add the letter, or count the whole class with --outcome-cut '{whole}'."
            )
        within = (grade.number, grade.letter or "D") <= (limit.number, limit.letter or "D")
        classes[value] = FREE if within else NOT_FREE
    return Reading(classes, rule)


def _yes_is_free(name: str) -> bool | None:
    free, not_free = bool(_ASKS_FREE.search(name)), bool(_ASKS_NOT_FREE.search(name))
    if free == not_free and "free" not in name:  # `relapse_free` asks about freedom
        return None
    return free != bool(_NEGATED.search(name))


def _cut(text: str | None) -> Grade | None:
    if text is None:
        return None
    if (grade := Grade.parse(text)) is None:
        raise IctalError(
            f"--outcome-cut is {text!r}. Give the worst seizure-free class, such as 'Engel IB' or 'ILAE 2'."
        )
    return grade


def _scale(grades: dict[str, Grade], named: str, limit: Grade | None, column: str, where: Callable[[str], str]) -> str:
    """What the values or the column's name say; else the cut; else Engel, if they are spelled as only Engel's are."""
    written = {grade.scale: value for value, grade in grades.items() if grade.scale}
    stated = {*written, named, limit.scale if limit else ""} - {""}
    first = min(grades, key=lambda value: grades[value].number)
    if len(stated) > 1:
        raise IctalError(
            f"{where(written.get('ILAE', first))}: `{column}`, its values and any --outcome-cut do not agree on "
            "whether the scale is Engel or ILAE. Use one scale throughout."
        )
    if stated:
        return stated.pop()
    spelled = [*grades.values(), *([limit] if limit else [])]
    if not any(grade.roman or grade.letter for grade in spelled):
        raise _ambiguous(where(first), column, list(grades))
    return "ILAE" if max(grade.number for grade in spelled) > _WORST["Engel"] else "Engel"


def _limit(grades: dict[str, Grade], scale: str, asked: Grade | None) -> tuple[Grade, str]:
    if asked:
        limit = Grade(scale, asked.number, asked.letter)
        return limit, f"Seizure-free means {limit} or better."
    if scale == "ILAE":
        return Grade(scale, 1, ""), "Seizure-free means ILAE 1: no seizures and no auras."
    if any(grade.letter for grade in grades.values()):
        return Grade(scale, 1, "A"), "Seizure-free means Engel IA: no seizures since surgery. IB to ID do not count."
    return Grade(scale, 1, ""), "Seizure-free means Engel I. No subclasses are given, so this includes IB to ID."


def _ambiguous(where: str, column: str, values: list[str]) -> IctalError:
    numbers = sorted(values)
    free, other = ("1", "0") if "0" in values else (numbers[0], "rest")
    scales = "" if "0" in values else "name the scale with --outcome-cut 'Engel I' or --outcome-cut 'ILAE 1', or "
    return IctalError(
        f"{where}: `{column}` holds bare numbers ({listed(numbers)}), and 1 is ambiguous: it may mean seizure-free, "
        f"a recurrence, Engel I or ILAE 1. To go on, {scales}say which is seizure-free, as in "
        f"--classes SF={free},NSF={other}."
    )
