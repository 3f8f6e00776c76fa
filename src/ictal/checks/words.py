"""Words in descriptions that give the answer away, as "temporal lobectomy" does."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from ictal.checks.columns import Roles
from ictal.cohorts import Cohort
from ictal.errors import counted, listed
from ictal.findings import Finding
from ictal.text.languages import LANGUAGES, load_language, plain

CODE = "give_away_words"
COMMON = 0.05  # from this share of the descriptions, such words can move the score
FEWEST_PATIENTS = 5  # on each side, before a word is said to separate the classes


def give_away_words(cohort: Cohort, roles: Roles) -> list[Finding]:
    """Words of anatomy and surgery, and any other word that alone all but separates the classes."""
    if roles.text is None or cohort.recordings is not None:
        return []
    texts = [plain(" ".join(str(text).split())) for text in cohort.table[roles.text].fillna("").tolist()]
    return [*_conclusions(cohort, texts, roles.language), *_separating(cohort, texts, roles.targets)]


def _conclusions(cohort: Cohort, texts: list[str], language: str | None) -> list[Finding]:
    patterns = [load_language(code).give_aways for code in ([language] if language else LANGUAGES)]
    found = [sorted({match[0] for pattern in patterns for match in pattern.finditer(text)}) for text in texts]
    rows = [line for line, words in zip(cohort.lines, found, strict=True) if words]
    if not rows:
        return []
    words = Counter(word for words in found for word in words).most_common()
    message = (
        f"Words that name a part of the brain, a lesion or an operation stand in {counted(len(rows), 'description')} "
        f"of {len(texts):,}: {listed(f'“{word}” ({n:,})' for word, n in words)}; rows {listed(rows)}. They can give "
        "the answer away, and the text of a patient who awaits a diagnosis will not have them. Delete such "
        "conclusions from the descriptions, and run the study again."
    )
    return [Finding(CODE, message, serious=len(rows) >= COMMON * len(texts))]


def _separating(cohort: Cohort, texts: list[str], targets: tuple[str, ...]) -> list[Finding]:
    from ictal.text.vocabulary import FEWEST_PATIENTS as SHARED
    from ictal.text.vocabulary import count_terms, holders

    counts, words = count_terms([re.findall(r"[^\W\d_]{2,}", text) for text in texts])
    present = counts.sign()
    known = "patient" in cohort.table and not cohort.anonymous
    patients = pd.factorize(cohort.table["patient"], use_na_sentinel=False)[0] if known else np.arange(len(texts))
    findings = []
    for target in targets:
        labels, suspects = cohort.table[target], []
        for name in sorted(labels.dropna().unique()):
            inside, outside = (np.flatnonzero(labels.notna() & side) for side in (labels == name, labels != name))
            if min(len(set(patients[inside])), len(set(patients[outside]))) >= FEWEST_PATIENTS:
                lead = present[inside].mean(axis=0) - present[outside].mean(axis=0)
                shared = holders(present[inside], patients[inside]) >= SHARED
                suspects += [f"“{words[index]}” for {name}" for index in np.flatnonzero((lead >= 0.9) & shared)]
        if suspects:
            message = (
                f"A single word all but tells `{target}`: {listed(suspects)}. Signs of a seizure are seldom so sure. "
                "If it is a conclusion, a template or a signature, delete it, and run the study again."
            )
            findings.append(Finding(CODE, message, serious=True))
    return findings
