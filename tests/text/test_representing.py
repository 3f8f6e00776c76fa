import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from ictal import IctalError
from ictal.text import BagOfNgrams, PhraseFeatures, WordVectors, embed
from ictal.text.vocabulary import SharedWords

TEXTS = ["gira capo destro", "gira occhi destro , zanzibar urla", "zanzibar urla forte", "urla forte , gira capo"]
PATIENTS = ["a", "b", "b", "c"]


@pytest.mark.parametrize(
    "step", [PhraseFeatures(), BagOfNgrams(2000), WordVectors(epochs=1), SharedWords()], ids=lambda s: type(s).__name__
)
def test_nothing_of_one_patients_word_is_learned(step):
    def learned(groups):
        fitted = vars(step.fit(TEXTS, groups=groups))
        return str([fitted.get("terms_"), fitted.get("words_")])

    assert "urla" in learned(PATIENTS)
    assert not any(part in learned(PATIENTS) for part in ("za", "nz", "zi", "ib", "ba"))
    assert "zanzibar" in learned(["a", "b", "c", "d"])


def test_notes_count_as_their_patients_texts():
    x = pd.DataFrame({"text": TEXTS, "notes": ["febbre rossi\nrossi", "febbre", "febbre", ""]})
    words = WordVectors(epochs=1).fit(x, groups=PATIENTS).words_.split()
    assert "febbre" in words and "rossi" not in words


def test_phrase_rows_have_unit_length_and_forgive_a_misspelling():
    features = PhraseFeatures().fit(TEXTS)
    right, slip, negated, empty = features.transform(["destro", "destrro", "no_destro", ""]).toarray()
    assert np.linalg.norm(right) == pytest.approx(1)
    assert right @ slip > 0.3
    assert not negated.any() and not empty.any()
    assert (features.transform(TEXTS) != PhraseFeatures().fit_transform(TEXTS)).nnz == 0


def test_pairs_keep_order_and_stay_within_a_clause():
    terms = PhraseFeatures().fit(["distonia arto superiore destro , urla"] * 2).terms_[0].splitlines()
    assert "distonia destro" in terms
    assert "destro distonia" not in terms and "destro urla" not in terms


@pytest.fixture(scope="module")
def prose():
    rng = np.random.default_rng(0)
    topics = [["braccio", "gamba", "mano", "polso", "gomito"], ["paura", "ansia", "gioia", "rabbia", "angoscia"]]
    filler = ["".join(rng.choice(list("bcdfgklmp"), 6)) for _ in range(40)]
    return [" ".join([*rng.choice(topics[n % 2], 6), *rng.choice(filler, 2)]) for n in range(400)]


@pytest.mark.parametrize("size", [100, 200, 300])
def test_the_bag_counts_the_commonest_ngrams_twenty_to_eighty(prose, size):
    ours = BagOfNgrams(size).fit_transform(prose)
    characters = CountVectorizer(analyzer="char", ngram_range=(2, 3), max_features=size // 5).fit_transform(prose)
    words = CountVectorizer(ngram_range=(1, 4), max_features=size * 4 // 5).fit_transform(prose)
    assert ours.sum(axis=0).tolist() == [n for x in (characters, words) for n in sorted(x.toarray().sum(axis=0))[::-1]]
    largest = BagOfNgrams(300).fit(prose)
    assert np.array_equal(largest.transform(prose)[:, largest.columns(size)], ours)


@pytest.mark.parametrize("weighting", ["mean", "tfidf"])
def test_a_text_is_the_weighted_mean_of_its_words(prose, weighting):
    ours = WordVectors(weighting, epochs=2).fit(prose)
    weights = TfidfVectorizer(vocabulary=ours.words_.split(), use_idf=weighting == "tfidf", norm="l1")
    assert ours.transform(prose) == pytest.approx(weights.fit_transform(prose) @ ours.vectors_)
    assert not ours.transform(["sconosciuto"]).any()


def test_vectors_are_the_same_in_another_process(prose):
    script = (
        "import sys; from ictal.text import WordVectors; "
        "print(WordVectors(epochs=2).fit(sys.stdin.read().splitlines()).vectors_.tobytes().hex())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "4242"}
    other = subprocess.check_output([sys.executable, "-c", script], input="\n".join(prose), text=True, env=environment)
    assert other.strip() == WordVectors(epochs=2).fit(prose).vectors_.tobytes().hex()


def test_the_three_checks_find_the_topics_and_agree_with_gensim(prose):
    ours = embed(prose, "it", epochs=60)
    theirs = KeyedVectors(100)
    theirs.add_vectors(ours.words, ours.directions)
    assert {word for word, _ in ours.similar("Braccia", 4)} == {"gamba", "mano", "polso", "gomito"}
    assert ours.odd_one_out(["mani", "paura", "gamba", "polso"]) == "paura"
    assert ours.similarity("mano", "paura") == pytest.approx(theirs.similarity("mano", "paura"), abs=1e-5)
    expected = theirs.most_similar(["paura", "gamba"], ["mano"], topn=3)
    assert dict(ours.analogy("mano", "paura", "gamba", 3)) == pytest.approx(dict(expected), abs=1e-5)
    with pytest.raises(IctalError, match=r"no vector for 'gomitto'.*gomito"):
        ours.similar("gomitto")
