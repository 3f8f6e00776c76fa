import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictal import IctalError
from ictal.text import Cleaner
from ictal.text.cleaning import words_of
from ictal.text.languages import evident_language

ITALIAN, ENGLISH = Cleaner.of("it"), Cleaner.of("en")
both_styles = pytest.mark.parametrize("cleaner", [ITALIAN, Cleaner.of("it", "lemmas")], ids=["words", "lemmas"])


@both_styles
def test_a_negated_word_is_not_the_word(cleaner):
    assert set(cleaner.clean("non risponde").split()).isdisjoint(cleaner.clean("risponde").split())


@pytest.mark.parametrize(
    ("cleaner", "typed", "cleaned"),
    [
        (ITALIAN, "non risponde e mastica", "non no_risponde mastica"),
        (ITALIAN, "senza clonie, mastica", "senza no_clonia , mastica"),
        (ITALIAN, "ne parla", "parla"),
        (ENGLISH, "doesn’t respond but stares", "not no_respond stares"),
        (ENGLISH, "w/o aura", "without no_aura"),
    ],
)
def test_a_negation_ends_with_its_clause(cleaner, typed, cleaned):
    assert cleaner.clean(typed) == cleaned


@both_styles
def test_sides_merge_within_and_differ_between(cleaner):
    assert {cleaner.clean(word) for word in ("dx", "DX.", "destro", "Destra")} == {"destro"}
    assert {cleaner.clean(word) for word in ("sx", "sn", "sinistro", "sinistra")} == {"sinistro"}


def test_words_of_order_and_place_survive():
    for word in ("prima", "dopo", "poi", "sopra", "sotto", "verso", "entrambi", "piedi"):
        assert ITALIAN.clean(word) == word
    for word in ("before", "after", "then", "left", "right", "both", "up", "down"):
        assert ENGLISH.clean(word) == word


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("solleva gli aass", "solleva gli arti superiori"),
        ("solleva gli AA.SS.", "solleva gli arti superiori"),
        ("pz ad aoo", "paziente ad occhi aperti"),
        ("clonie all'AS dx", "clonie all’arto superiore destro"),
        ("estende AI", "estende arto inferiore"),
        ("clonie all'ai", "clonie arto inferiore"),
        ("clonie ai sx", "clonie arto inferiore sinistro"),
        ("clonie ai piedi", "clonie piedi"),
        ("CLONIE AI PIEDI", "clonie piedi"),
        ("Ai richiami sorride", "richiami sorride"),
        ("arto sup. dx", "arto superiore destro"),
        ("gira a dx.Si alza", "gira a destra, si alza"),
        ("alle 12:30:05 del 3/4/2020 su F7-T3 Cz B'3-4 grida", "grida"),
        ("rigidita' e deja vu", "Rigidità e déjà-vu"),
        ("gira il\r\ncapo_x000D_\n lentamente", "gira il capo lentamente"),
        (unicodedata.normalize("NFD", "rigidità"), "rigidità"),
    ],
)
def test_ways_of_typing_one_thing_are_cleaned_alike(typed, meant):
    assert ITALIAN.clean(typed) == ITALIAN.clean(meant) != ""


def test_overrides_correct_the_lemmatiser():
    assert Cleaner.of("it", "lemmas").clean("muove arti mani volto") == "muovere arto mano volto"


def test_the_paper_deletes_brackets_and_negations_and_the_default_does_not():
    typed = "Non risponde (forse [dopo] dorme), poi mastica."
    assert Cleaner.of("it", "paper").clean(typed) == "rispondere masticare"
    assert ITALIAN.clean(typed) == "non no_risponde , forse , dopo , dorme , poi mastica"


def test_a_centre_adds_changes_and_withdraws_entries():
    own = Cleaner.of("it", abbreviations={"MMSS.": "Mani", "as": "assenza", "dx": ""}, lemmas={"Urlo": "grido"})
    assert own.clean("mmss AS dx urlo sx") == "mani assenza dx grido sinistro"
    assert Cleaner(**own.model_dump(mode="json")).clean("mmss urlo") == "mani grido"


def test_a_list_saved_with_decomposed_accents_means_the_same():
    assert Cleaner.of("it", abbreviations={"djv": unicodedata.normalize("NFD", "déjà vu")}).clean("djv") == "deja vu"


def test_an_entry_that_could_never_match_is_refused():
    with pytest.raises(IctalError, match="'arto sup' is not a single word"):
        Cleaner.of("it", abbreviations={"arto sup": "braccio"})


@pytest.mark.parametrize(
    ("cleaner", "typed", "refers"),
    [
        (ITALIAN, "Crisi simile alle precedenti, compresi gli automatismi della mano destra.", True),
        (ITALIAN, "Ore 12. Episodio sovrapponibile alla crisi n. 2", True),
        (ITALIAN, "Crisi analoga alla precedente. Questa volta però cade e ha clonie alla mano destra.", False),
        (ITALIAN, "Sente come una scossa.", False),
        (ENGLISH, "Similar to the previous seizure.", True),
        (ENGLISH, "Feels as if falling.", False),
    ],
)
def test_a_text_that_only_refers_back_is_known(cleaner, typed, refers):
    assert cleaner.only_refers_back(typed) is refers


def test_length_counts_expanded_words_and_no_numbers():
    assert ITALIAN.length("Alle 12:30 muove gli aass.") == 5


_PIECES = ["non", "senza", "e", "AI", "all'", "dx", "capo", "gira", "12", ".", ",", "(", ")", "\n", "è", "mano", "a.s"]


@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=4), max_size=40).map(" ".join))
def test_phrases_hold_every_cleaned_word_once_and_in_order(typed):
    cleaned = words_of(ITALIAN.clean(typed))
    phrases = ITALIAN.phrases(typed)
    assert [word for phrase in phrases for word in phrase.cleaned.split()] == cleaned
    assert not any(phrase.cleaned.startswith("no_") for phrase in phrases)
    assert not any(letter.isdigit() for word in cleaned for letter in word)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Il paziente gira il capo a destra e poi non risponde", "it"),
        ("The patient turns his head to the right", "en"),
        ("El paciente gira la cabeza a la derecha y no responde al observador con una palabra", None),
        ("Il tourne la tête à droite, non sans une plainte", None),
        ("Il paziente gira il capo a destra. The patient turns his head", None),
        ("aura", None),
    ],
)
def test_a_language_is_named_only_when_it_is_plain(text, language):
    assert evident_language([text] * 10) == language
