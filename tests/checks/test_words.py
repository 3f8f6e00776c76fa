import pandas as pd
import pytest

from ictal.checks import Roles
from ictal.checks.words import give_away_words
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.descriptions import simulate_descriptions
from ictal.settings.reading import ReadingSettings


def findings(texts, **options):
    table = pd.DataFrame({"patient": range(len(texts)), "text": texts, "label": ["a", "b"] * (len(texts) // 2)})
    return give_away_words(read_cohort(table, ReadingSettings()), Roles(("label",), text="text", **options))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Stares, as before her temporal lobectomy", "lobectomy"),
        ("Typical of mTLE", "mtle"),
        ("Crisi del LOBO\nFRONTALE", "frontale"),
        ("Focolaio fronto-temporale", "fronto-temporale"),
    ],
)
def test_a_conclusion_is_flagged_by_word_and_row_without_its_text(text, word):
    (finding,) = findings(["mastica", text, "urla", "cade"])
    assert f"“{word}” (1)" in finding.message and "rows 2." in finding.message
    assert finding.serious and text not in finding.message


def test_one_conclusion_among_many_texts_is_only_a_note():
    (finding,) = findings(["temporal lobectomy"] + ["stares"] * 99)
    assert not finding.serious


def test_signs_that_sound_like_anatomy_are_not_flagged():
    texts = ["cefalea frontale", "disorientamento spazio-temporale", "tugs the ear lobe", "temporal visual field"]
    assert findings(texts) == []


def test_a_signature_that_follows_the_label_is_flagged():
    (finding,) = findings(["urla. Firmato", "urla"] * 10)
    assert "“firmato” for a" in finding.message and finding.serious


def test_plain_descriptions_raise_no_alarm(tmp_path):
    settings = ReadingSettings(label=("region", "lobe", "side"))
    assert (
        give_away_words(read_cohort(simulate_descriptions(tmp_path), settings), Roles(settings.label, text="text"))
        == []
    )
